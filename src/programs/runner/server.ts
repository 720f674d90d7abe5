import { once } from "node:events";
import { createReadStream, existsSync, rmSync } from "node:fs";
import { createServer, type Socket } from "node:net";
import { explain, SandboxError } from "../../base/errors.js";
import { firstLine } from "../../base/lines.js";
import { journalFile, SOCKET } from "../../wire/paths.js";
import { isDelivery, type Request, requestSchema } from "../../wire/requests.js";
import { DiskFull, isOutOfSpace } from "./disk.js";
import { prepare } from "./environment.js";
import { adoptOwner, watchCovers } from "./mounted.js";
import { prove } from "./proof.js";
import { noteInterruption } from "./runs.js";
import { clearSetupStatus } from "./setup/progress.js";
import { Supervisor, warmUp } from "./supervisor.js";
import { vitals } from "./vitals.js";
import { exportWork } from "./workspace/export.js";
import { sendObjects } from "./workspace/lfs.js";
import { inventory, surveyTree, takeDelivery } from "./workspace/transfers.js";

/** The container's main process: takes the controller's requests for as long as the container runs. */
export async function serve(): Promise<void> {
  // The journal is whole at every moment, so there is nothing to wind up.
  process.on("SIGTERM", () => process.exit(0));
  rmSync(SOCKET, { force: true });
  adoptOwner();
  watchCovers((path) => {
    process.stderr.write(`${path} was replaced on the host, and is no longer the sandbox's own\n`, () =>
      process.exit(1),
    );
  });
  clearSetupStatus();
  await noteInterruption();
  const supervisor = new Supervisor();

  // Two controllers may be at work at once.
  let queue: Promise<unknown> = Promise.resolve();
  const inTurn = <T>(action: () => Promise<T>): Promise<T> => {
    const turn = queue.then(action, action);
    queue = turn;
    return turn;
  };

  async function answer(request: Request, socket: Socket): Promise<object | undefined> {
    if (request.ask === "state") return supervisor.state();
    if (request.ask === "start") return inTurn(() => supervisor.start(request.spec));
    if (request.ask === "prove") return prove(request.proof);
    if (request.ask === "vitals") return vitals(request.have);
    if (request.ask === "notify") return supervisor.notifier.probe(request.notify, request.runnerToken);
    if (request.ask === "backlog") return supervisor.inbox?.put(request) ?? { refused: "it has ended" };
    if (request.ask === "prepare") prepare(request.surroundings);
    // Each request costs the controller an exec, and these two come together.
    if (request.ask === "prepare" || request.ask === "inventory") return inTurn(inventory);
    if (request.ask === "survey") return inTurn(() => surveyTree(request));
    if (isDelivery(request)) return inTurn(() => takeDelivery(request, socket));
    if (request.ask === "stop") supervisor.stop(request.now);
    if (request.ask === "follow" && !existsSync(journalFile(request.run)))
      throw new SandboxError(`there is no run ${request.run}`);
    return {};
  }

  async function handle(socket: Socket): Promise<void> {
    // A controller that has gone needs no answer.
    socket.on("error", () => socket.destroy());
    try {
      const request = readRequest((await firstLine(socket)) ?? "");
      socket.write(`${JSON.stringify(await answer(request, socket))}\n`);
      if (request.ask === "follow") await follow(supervisor, request.run, socket);
      if (request.ask === "export") await exportWork(socket, socket);
      if (request.ask === "large-files") await sendObjects(request.oids, socket);
      socket.end();
      // The controller now needs a moment for the clone.
      if (request.ask === "prepare") void warmUp();
    } catch (error) {
      if (!socket.destroyed)
        socket.end(`${JSON.stringify({ error: explain(isOutOfSpace(error) ? new DiskFull() : error) })}\n`);
    }
    socket.resume();
  }

  createServer({ allowHalfOpen: true }, handle).listen(SOCKET);
}

/** The controller may be of a later release, and ask what this one never heard of. */
function readRequest(line: string): Request {
  const { data, error } = requestSchema.safeParse(JSON.parse(line));
  if (data) return data;
  throw new SandboxError("this sandbox's runner is of another release, and does not understand the request", {
    detail: `It stumbles over: ${error.issues.map(({ path }) => path.join(".")).join(", ")}`,
    remedy: "Once no run is going on, `sandbox up --no-loop` renews it.",
  });
}

/** Sends a journal from the file, at the reader's pace, so that a slow one holds nothing up. */
async function follow(supervisor: Supervisor, run: number, socket: Socket): Promise<void> {
  const gone = new AbortController();
  socket
    .on("end", () => gone.abort())
    .on("close", () => gone.abort())
    .resume();
  const send = async (bytes: AsyncIterable<Buffer>) => {
    for await (const chunk of bytes) {
      if (!socket.write(chunk)) await once(socket, "drain", { signal: gone.signal });
    }
  };

  const journal = supervisor.live(run);
  if (!journal) return send(createReadStream(journalFile(run)));
  for (let sent = 0; sent < journal.size || !journal.state.ending; ) {
    const { size } = journal;
    if (sent === size) await once(journal, "event", { signal: gone.signal });
    else await send(journal.read(sent, size));
    sent = size;
  }
}
