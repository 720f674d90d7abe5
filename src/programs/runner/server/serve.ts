import { rmSync } from "node:fs";
import { createServer } from "node:net";
import { SOCKET } from "../../../wire/paths.js";
import { noteInterruption } from "../begin-run.js";
import { adoptOwner, watchPrivateMounts } from "../mounted.js";
import { clearSetupStatus } from "../setup/progress.js";
import { Supervisor } from "../supervisor.js";
import { serveConnection } from "./http2.js";
import { readHandlers } from "./read-handlers.js";
import { runHandlers } from "./run-handlers.js";

/** The container's main process. It takes the controller's requests for as long as the container runs. */
export async function serve(): Promise<void> {
  // The journal is whole at every moment, so there is nothing to wind up.
  process.on("SIGTERM", () => process.exit(0));
  rmSync(SOCKET, { force: true });
  adoptOwner();
  watchPrivateMounts((path) => {
    process.stderr.write(`${path} was replaced on the host, and is no longer the sandbox's own\n`, () =>
      process.exit(1),
    );
  });
  clearSetupStatus();
  await noteInterruption();

  const handlers = { ...readHandlers, ...runHandlers(new Supervisor()) };
  createServer((socket) => void serveConnection(socket, handlers)).listen(SOCKET);
}
