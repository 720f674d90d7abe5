import { IncomingMessage } from "node:http";
import { finished } from "node:stream/promises";
import Docker, { type DockerOptions } from "dockerode";
import { messageOf, SandboxError, UsageError } from "../../../base/errors.js";
import type { Emit } from "../../../base/progress.js";
import { isAtLeast } from "../../finding.js";
import { type Endpoint, findEndpoint, findPodmanEndpoint, findPodmanSocket } from "./endpoint.js";
import { findLogin, type Login } from "./login.js";

/** A connection to an engine that speaks Docker's API. */
export type DockerClient = {
  readonly docker: Docker;
  readonly address: string;
  /** Whether it is reached by a Unix socket, and so sees this machine's files. A TCP port may be a tunnel. */
  readonly isLocal: boolean;
  /** Where Podman differs, the calls of this folder turn to podman/. */
  readonly isPodman: boolean;
  readonly usesBuildKit: boolean;
  /** The environment of the command that connected. */
  readonly env: NodeJS.ProcessEnv;
  /** That command's progress, which hears of an image that has to be built for a read. */
  readonly emit: Emit;
  /** The user's login at a registry, which the engine needs for each pull and push. */
  login(registry: string): Promise<Login>;
};

const PING_DEADLINE_MS = 20_000;

/** Connects to the engine that the `docker` command would use, which may be Podman. */
export async function connect(
  env: NodeJS.ProcessEnv = process.env,
  emit: Emit = () => undefined,
): Promise<DockerClient> {
  const start = () =>
    findPodmanSocket(env)
      ? "Start Docker, or point DOCKER_HOST at it. To use this machine's Podman instead, pass --engine podman."
      : "Start Docker, or point DOCKER_HOST at it. To get it: https://docs.docker.com/get-started/get-docker/";
  return open("Docker", await findEndpoint(env), start, { env, emit });
}

export async function connectToPodman(env: NodeJS.ProcessEnv, emit: Emit): Promise<DockerClient> {
  const start = () =>
    "Start its socket (systemctl --user start podman.socket, or podman machine start), or point CONTAINER_HOST at it.";
  const client = await open("Podman", await findPodmanEndpoint(env), start, { env, emit });
  if (client.isPodman) return client;
  throw new UsageError(`the engine at ${client.address} is Docker, not Podman`, { remedy: start() });
}

async function open(
  name: string,
  { address, options }: Endpoint,
  howToStart: () => string,
  { env, emit }: Pick<DockerClient, "env" | "emit">,
): Promise<DockerClient> {
  const docker = newClient(options);
  const headers = await ping(docker).catch((cause: unknown) => {
    const detail = messageOf(cause);
    const remedy = remedyFor(name, detail) ?? howToStart();
    throw new SandboxError(`no ${name} engine answers at ${address}`, { cause, detail, remedy });
  });
  const podman = headers["libpod-api-version"]?.toString();
  // Until 4.7, a list of volumes had those with any of the labels asked for, so `rm` would delete those of others.
  if (podman !== undefined && !isAtLeast(podman, 4, 9)) {
    throw new SandboxError(`Podman ${podman} at ${address} is too old`, { remedy: "Install Podman 4.9 or later." });
  }
  return {
    docker,
    address,
    isLocal: address.startsWith("unix://"),
    isPodman: podman !== undefined,
    // The `docker` command chooses in the same way.
    usesBuildKit: headers["builder-version"] === "2" && !/^(0|false)$/i.test(env.DOCKER_BUILDKIT ?? ""),
    env,
    emit,
    login: (registry) => findLogin(registry, env),
  };
}

async function ping(docker: Docker): Promise<IncomingMessage["headers"]> {
  const abortSignal = AbortSignal.timeout(PING_DEADLINE_MS);
  const response = await request({ docker }, "/_ping", { abortSignal, isStream: true });
  if (!(response instanceof IncomingMessage)) throw new Error("Its answer is not HTTP.");
  await finished(response.resume());
  return response.headers;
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

function remedyFor(name: string, message: string): string | undefined {
  if (message.includes("EACCES")) {
    return name === "Podman"
      ? "Your user may not use that socket. Start your own: systemctl --user start podman.socket"
      : "Your user may not use that socket. Join the group `docker`, or use rootless Docker.";
  }
  if (/certificate|SSL|HTTPS/.test(message))
    return "Check DOCKER_TLS_VERIFY, and the certificates in DOCKER_CERT_PATH or in the context.";
  return undefined;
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

export type Call = {
  method?: "GET" | "POST" | "DELETE";
  query?: Record<string, string> | undefined;
  body?: object;
  headers?: Record<string, string>;
  /** Sent as the body, as a tar archive. */
  file?: Buffer;
  /** The result is the response itself. */
  isStream?: boolean;
  /** The result is the connection, once the engine has switched protocols. */
  hijack?: boolean;
  abortSignal?: AbortSignal;
};

/** A request for which dockerode has no call, or none that takes these options. */
export function request({ docker }: Pick<DockerClient, "docker">, path: string, call: Call): Promise<unknown> {
  const { query = {}, body = {}, ...rest } = call;
  const options = { _query: query, _body: body };
  const statusCodes = { 200: true, 204: true };
  return new Promise((resolve, reject) => {
    docker.modem.dial({ path: `${path}?`, method: "GET", options, statusCodes, ...rest }, (error, result) =>
      error ? reject(error) : resolve(result),
    );
  });
}
