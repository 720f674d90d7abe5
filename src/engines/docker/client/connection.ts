import Docker, { type DockerOptions } from "dockerode";
import * as z from "zod";
import { messageOf, SandboxError } from "../../../base/errors.js";
import type { Emit } from "../../../base/progress.js";
import type { EngineFacts } from "../../engine.js";
import { findEndpoint } from "./endpoint.js";
import { findLogin, type Login } from "./login.js";

/** A connection to a Docker engine. */
export type DockerClient = {
  readonly docker: Docker;
  readonly address: string;
  /** Whether it is reached by a Unix socket, and so sees this machine's files. A TCP port may be a tunnel. */
  readonly isLocal: boolean;
  /** The environment of the command that connected. */
  readonly env: NodeJS.ProcessEnv;
  /** That command's progress, which hears of an image that has to be built for a read. */
  readonly emit: Emit;
  /** The user's login at a registry, which the engine needs for each pull and push. */
  login(registry: string): Promise<Login>;
};

const PING_DEADLINE_MS = 20_000;

export async function connect(
  env: NodeJS.ProcessEnv = process.env,
  emit: Emit = () => undefined,
): Promise<DockerClient> {
  const { address, options } = await findEndpoint(env);
  const client: DockerClient = {
    docker: newClient(options),
    address,
    isLocal: address.startsWith("unix://"),
    env,
    emit,
    login: (registry) => findLogin(registry, env),
  };
  try {
    await request(client, "/_ping", { abortSignal: AbortSignal.timeout(PING_DEADLINE_MS) });
  } catch (cause) {
    throw new SandboxError(`no Docker engine answers at ${address}`, {
      cause,
      detail: messageOf(cause),
      remedy: remedyFor(messageOf(cause)),
    });
  }
  return client;
}

/** dockerode reads this process's DOCKER_HOST whatever it is given, and then demands files that `docker` does not. */
function newClient(options: DockerOptions): Docker {
  const { DOCKER_HOST } = process.env;
  delete process.env.DOCKER_HOST;
  try {
    return new Docker(options);
  } finally {
    if (DOCKER_HOST !== undefined) process.env.DOCKER_HOST = DOCKER_HOST;
  }
}

function remedyFor(message: string): string {
  if (message.includes("EACCES"))
    return "Your user may not use that socket. Join the group `docker`, or use rootless Docker.";
  if (/certificate|SSL|HTTPS/.test(message))
    return "Check DOCKER_TLS_VERIFY, and the certificates in DOCKER_CERT_PATH or in the context.";
  return "Start Docker, or point DOCKER_HOST at it. To get it: https://docs.docker.com/get-started/get-docker/";
}

const infoSchema = z.object({
  ServerVersion: z.string(),
  MemTotal: z.number(),
  NCPU: z.number(),
  DockerRootDir: z.string().optional(),
  Runtimes: z.record(z.string(), z.unknown()).nullish(),
  MemoryLimit: z.boolean().default(true),
  PidsLimit: z.boolean().default(true),
  CpuCfsQuota: z.boolean().default(true),
});

export async function describeEngine(client: DockerClient): Promise<EngineFacts & { dataFolder: string | undefined }> {
  const info = infoSchema.parse(await client.docker.info());
  const runtimes = Object.keys(info.Runtimes ?? {});
  return {
    version: info.ServerVersion,
    memory: info.MemTotal,
    cpus: info.NCPU,
    runtimes,
    dataFolder: info.DockerRootDir,
    canLimit: { memory: info.MemoryLimit, pids: info.PidsLimit, cpus: info.CpuCfsQuota },
  };
}

/** Whether the engine refused a call with one of these HTTP statuses. */
export function hasStatus(error: unknown, ...statuses: number[]): boolean {
  return error instanceof Error && "statusCode" in error && statuses.includes(Number(error.statusCode));
}

/** The call's result, or undefined where the engine answers with one of these statuses. */
export async function ignoreStatus<T>(statuses: number[], call: Promise<T>): Promise<T | undefined> {
  try {
    return await call;
  } catch (error) {
    if (hasStatus(error, ...statuses)) return undefined;
    throw error;
  }
}

export type Labels = Record<string, string>;

/** An undefined value matches any. */
export function labelFilter(labels: Partial<Labels>): { label: string[] } {
  return { label: Object.entries(labels).map(([key, value]) => (value === undefined ? key : `${key}=${value}`)) };
}

/** A GET for which dockerode has no call, or none that takes a query. */
export function request(
  { docker }: DockerClient,
  path: string,
  { query, abortSignal }: { query?: Record<string, string>; abortSignal?: AbortSignal },
): Promise<unknown> {
  return new Promise((resolve, reject) => {
    const options = { path: `${path}?`, options: query, method: "GET", abortSignal, statusCodes: { 200: true } };
    docker.modem.dial(options, (error, result) => (error ? reject(error) : resolve(result)));
  });
}
