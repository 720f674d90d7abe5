import { UsageError } from "../../base/errors.js";
import type { Member } from "../../wire/members.js";
import { NODE, RUNNER } from "../../wire/paths.js";
import { PROTOCOL_VERSION } from "../../wire/transport.js";
import type { RunnerConnection } from "../engine.js";
import { connectionThrough, relayCommand, runnerProgram } from "../runner-program.js";
import type { Identity } from "../spec.js";
import { copyIn, hasFile } from "./client/archive.js";
import { type DockerClient, ignoreStatus } from "./client/connection.js";
import { type Container, findContainer } from "./client/containers.js";
import { startExec } from "./client/exec.js";
import { LABEL } from "./labels.js";
import { containerOf } from "./members.js";
import { startReader } from "./reader.js";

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
  return connectTo(client, agent.name, await relayCommand());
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
  const remedy = `If it or Docker was stopped, run the command again. To see its log: docker logs ${container}`;
  return connectionThrough(await startExec(client, container, { argv, user: "root" }), remedy);
}
