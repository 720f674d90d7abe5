import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { homedir, tmpdir } from "node:os";
import { join } from "node:path";
import type { DockerOptions } from "dockerode";
import * as z from "zod";
import { messageOf, UsageError } from "../../../base/errors.js";
import { sha256 } from "../../../base/hash.js";
import type { Program } from "./ssh.js";

export type Endpoint = { address: string; options: DockerOptions };

const contextSchema = z.object({ Endpoints: z.object({ docker: z.object({ Host: z.string() }) }) });

/** Finds the engine as the `docker` command does: DOCKER_HOST, DOCKER_CONTEXT, the current context, the usual socket. */
export async function findEndpoint(env: NodeJS.ProcessEnv): Promise<Endpoint> {
  const folder = clientFolder(env);
  if (env.DOCKER_HOST) {
    return endpointAt(env.DOCKER_HOST, env, env.DOCKER_TLS_VERIFY ? env.DOCKER_CERT_PATH || folder : undefined);
  }
  const context = env.DOCKER_CONTEXT || (await readClientConfig(env)).currentContext;
  if (context && context !== "default") return contextEndpoint(folder, context, env);

  const rootless = env.XDG_RUNTIME_DIR && join(env.XDG_RUNTIME_DIR, "docker.sock");
  const usual = "/var/run/docker.sock";
  return endpointAt(`unix://${rootless && !existsSync(usual) && existsSync(rootless) ? rootless : usual}`, env);
}

/** Finds Podman: CONTAINER_HOST, DOCKER_HOST, then its usual sockets. */
export async function findPodmanEndpoint(env: NodeJS.ProcessEnv): Promise<Endpoint> {
  if (env.CONTAINER_HOST?.startsWith("ssh://")) return sshEndpoint(env.CONTAINER_HOST, env, "podman");
  if (env.CONTAINER_HOST) return endpointAt(env.CONTAINER_HOST, env);
  if (env.DOCKER_HOST) return findEndpoint(env);
  return endpointAt(`unix://${findPodmanSocket(env) ?? podmanSockets(env)[0]}`, env);
}

export function findPodmanSocket(env: NodeJS.ProcessEnv): string | undefined {
  return podmanSockets(env).find((path) => existsSync(path));
}

/** The user's own, the two of `podman machine`, and root's. */
function podmanSockets(env: NodeJS.ProcessEnv): [string, ...string[]] {
  const uid = process.getuid?.();
  const runtime = env.XDG_RUNTIME_DIR || (uid ? `/run/user/${uid}` : "/run");
  const data = env.XDG_DATA_HOME || join(env.HOME || homedir(), ".local/share");
  return [
    join(runtime, "podman/podman.sock"),
    // Only on macOS is the temporary folder the user's own. Elsewhere, anyone could put a socket there.
    ...(process.platform === "darwin" ? [join(tmpdir(), "podman/podman-machine-default-api.sock")] : []),
    join(data, "containers/podman/machine/podman.sock"),
    "/run/podman/podman.sock",
  ];
}

async function contextEndpoint(folder: string, name: string, env: NodeJS.ProcessEnv): Promise<Endpoint> {
  const id = sha256(name);
  const context = await readJson(join(folder, "contexts/meta", id, "meta.json"), contextSchema);
  if (!context) {
    throw new UsageError(`there is no Docker context "${name}"`, { remedy: "List them with: docker context ls" });
  }
  const certificates = join(folder, "contexts/tls", id, "docker");
  return endpointAt(context.Endpoints.docker.Host, env, existsSync(certificates) ? certificates : undefined);
}

async function endpointAt(address: string, env: NodeJS.ProcessEnv, certificates?: string): Promise<Endpoint> {
  if (address.startsWith("unix://")) return { address, options: { socketPath: address.slice(7) } };
  if (address.startsWith("ssh://")) return sshEndpoint(address, env, "docker");
  if (!address.startsWith("tcp://") || !URL.canParse(address)) {
    throw new UsageError(`cannot use the Docker engine at ${address}`, {
      remedy: "Use an address that starts with unix://, tcp:// or ssh://.",
    });
  }
  const { hostname: host, port } = new URL(address);
  if (!certificates) return { address, options: { protocol: "http", host, port: port || 2375 } };
  return { address, options: { protocol: "https", host, port: port || 2376, ...(await readKeys(certificates)) } };
}

async function sshEndpoint(address: string, env: NodeJS.ProcessEnv, program: Program): Promise<Endpoint> {
  const { sshAgent } = await import("./ssh.js");
  const options = { protocol: "http", host: "docker", port: 80, agent: await sshAgent(address, env, program) } as const;
  return { address, options };
}

/** An engine may ask for no client certificate, or have one from a public CA, so each file may be missing. */
async function readKeys(folder: string) {
  const paths = ["ca", "cert", "key"].map((name) => join(folder, `${name}.pem`));
  const [ca, cert, key] = await Promise.all(paths.map((path) => (existsSync(path) ? readFile(path) : undefined)));
  if (ca || (cert && key)) return { ca, cert, key };
  throw new UsageError(`there are no TLS certificates for Docker in ${folder}`, {
    remedy: "Put ca.pem, cert.pem and key.pem there, or name their folder in DOCKER_CERT_PATH.",
  });
}

const authSchema = z.object({ auth: z.string(), identitytoken: z.string(), registrytoken: z.string() }).partial();
const configSchema = z
  .object({
    currentContext: z.string(),
    auths: z.record(z.string(), authSchema).nullable(),
    credsStore: z.string(),
    credHelpers: z.record(z.string(), z.string()).nullable(),
  })
  .partial();

/** Where the `docker` command keeps its settings. */
function clientFolder(env: NodeJS.ProcessEnv): string {
  return env.DOCKER_CONFIG || join(env.HOME || homedir(), ".docker");
}

export async function readClientConfig(env: NodeJS.ProcessEnv): Promise<z.infer<typeof configSchema>> {
  return (await readJson(join(clientFolder(env), "config.json"), configSchema)) ?? {};
}

async function readJson<T>(path: string, schema: z.ZodType<T>): Promise<T | undefined> {
  if (!existsSync(path)) return undefined;
  try {
    return schema.parse(JSON.parse((await readFile(path, "utf8")).trim() || "{}"));
  } catch (error) {
    // A syntax error quotes the text around it, which may be a password.
    const detail = error instanceof SyntaxError ? "It is not JSON." : messageOf(error);
    throw new UsageError(`cannot read Docker's ${path}`, { detail });
  }
}
