import { readFile } from "node:fs/promises";
import { Duplex } from "node:stream";
import { assetPath } from "../../assets.js";
import { UsageError } from "../../base/errors.js";
import type { Member } from "../../wire/members.js";
import { NODE, RUNNER, SOCKET } from "../../wire/paths.js";
import { PROTOCOL_VERSION } from "../../wire/transport.js";
import type { RunnerConnection } from "../engine.js";
import type { Identity } from "../spec.js";
import { copyIn, hasFile } from "./client/archive.js";
import { type DockerClient, ignoreStatus } from "./client/connection.js";
import { type Container, findContainer } from "./client/containers.js";
import { startExec } from "./client/exec.js";
import { LABEL } from "./labels.js";
import { containerOf } from "./members.js";
import { runnerProgram, startReader } from "./reader.js";

const STDERR_LENGTH = 4_000;
/** Only root can write here, in every image. */
const PROGRAM_FOLDER = "/usr/local/lib";

export async function connectRunner(
  client: DockerClient,
  id: Identity,
  member: Member,
): Promise<RunnerConnection | undefined> {
  const agent = await findContainer(client, containerOf(id, member));
  if (!agent?.running) return undefined;
  if (protocolOf(agent) === 1)
    return connectTo(client, agent.name, [NODE, await copyRunner(client, agent.name), "bridge"]);
  // With -T, no variable of the image's can make Perl load anything.
  const relay = ["/usr/bin/perl", "-T", "-e", await readFile(assetPath("assets/relay.pl"), "utf8"), SOCKET];
  return connectTo(client, agent.name, relay);
}

export async function connectReader(
  client: DockerClient,
  id: Identity,
  member: Member,
): Promise<RunnerConnection | undefined> {
  const agent = await findContainer(client, containerOf(id, member));
  if (agent?.running) {
    const program = protocolOf(agent) === 1 ? await copyRunner(client, agent.name) : RUNNER;
    // The engine answers 404 or 409 where the container has stopped since.
    const connection = await ignoreStatus([404, 409], connectTo(client, agent.name, [NODE, program, "read"]));
    if (connection) return connection;
  }
  const reader = await startReader(client, id, member);
  if (!reader) return undefined;
  try {
    const program = await copyRunner(client, reader.container);
    const connection = await connectTo(client, reader.container, [NODE, program, "read"]);
    return { ...connection, close: () => connection.close().then(reader.remove) };
  } catch (error) {
    await reader.remove();
    throw error;
  }
}

function protocolOf({ labels }: Container): number {
  const version = Number(labels[LABEL.protocol] ?? 1);
  if (version <= PROTOCOL_VERSION) return version;
  throw new UsageError(`the runner of ${labels[LABEL.name]} is of a newer release of sandbox`, {
    remedy: "Use that release.",
  });
}

/** Puts this release's runner into a container, unless it is there, and returns its path. */
async function copyRunner(client: DockerClient, container: string): Promise<string> {
  const { content, hash } = await runnerProgram();
  const name = `sandbox-runner-${hash}.cjs`;
  const path = `${PROGRAM_FOLDER}/${name}`;
  if (!(await hasFile(client, container, path)))
    await copyIn(client, container, PROGRAM_FOLDER, [{ name, content, mode: 0o600 }]);
  return path;
}

async function connectTo(client: DockerClient, container: string, argv: string[]): Promise<RunnerConnection> {
  const exec = await startExec(client, container, { argv, user: "root" });
  let stderr = "";
  exec.stderr.setEncoding("utf8").on("data", (text: string) => {
    stderr = (stderr + text).slice(-STDERR_LENGTH);
  });
  const remedy = `If it or Docker was stopped, run the command again. To see its log: docker logs ${container}`;
  return {
    stream: Duplex.from({ readable: exec.stdout, writable: exec.stdin }),
    explainLoss: () => ({ detail: stderr, remedy }),
    close: async () => exec.detach(),
  };
}
