import { rmSync } from "node:fs";
import { createServer } from "node:net";
import type { Duplex } from "node:stream";
import { SOCKET } from "../../../wire/paths.js";
import { noteInterruption } from "../begin-run.js";
import { releaseHandlers } from "../cluster/release.js";
import { workOnCluster } from "../cluster/resume.js";
import { keepingHandlers, startOnCluster } from "../cluster/serve.js";
import { WORKLOAD } from "../cluster/workload.js";
import { Session } from "../member/session.js";
import { adoptOwner, watchPrivateMounts } from "../mounted.js";
import { clearSetupStatus } from "../setup/progress.js";
import { Supervisor } from "../supervisor.js";
import { type Handlers, serveConnection } from "./http2.js";
import { memberHandlers } from "./member-handlers.js";
import { listenForCoordinator } from "./member-port.js";
import { portHandlers } from "./port-handlers.js";
import { readHandlers } from "./read-handlers.js";
import { runHandlers } from "./run-handlers.js";

/** The container's main process. It takes the controller's requests for as long as the container runs. */
export async function serve({ isCoordinator }: { isCoordinator: boolean }): Promise<void> {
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

  const supervisor = new Supervisor(WORKLOAD ? workOnCluster : undefined);
  const running = runHandlers(supervisor);
  if (WORKLOAD) await startOnCluster(supervisor, isCoordinator);
  const handlers = { ...readHandlers, ...portHandlers, ...running, ...(WORKLOAD && keepingHandlers(running)) };
  createServer((socket) => void serveWithSession(socket, handlers)).listen(SOCKET);
  if (isCoordinator) return;
  listenForCoordinator((connection) => void serveWithSession(connection, WORKLOAD ? releaseHandlers() : {}));
}

/** Whatever the coordinator has started here ends with its connection. */
async function serveWithSession(connection: Duplex, handlers: Handlers): Promise<void> {
  const session = new Session();
  await serveConnection(connection, { ...memberHandlers(session), ...handlers });
  await session.close();
}
