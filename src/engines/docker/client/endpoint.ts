import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import type { DockerOptions } from "dockerode";
import * as z from "zod";
import { UsageError } from "../../../base/errors.js";
import { sha256 } from "../../../base/hash.js";
import { clientFolder, readClientConfig, readJson } from "./client-config.js";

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
  if (address.startsWith("ssh://")) {
    const { sshAgent } = await import("./ssh.js");
    const options = { protocol: "http", host: "docker", port: 80, agent: await sshAgent(address, env) } as const;
    return { address, options };
  }
  if (!address.startsWith("tcp://") || !URL.canParse(address)) {
    throw new UsageError(`cannot use the Docker engine at ${address}`, {
      remedy: "Use an address that starts with unix://, tcp:// or ssh://.",
    });
  }
  const { hostname: host, port } = new URL(address);
  if (!certificates) return { address, options: { protocol: "http", host, port: port || 2375 } };
  return { address, options: { protocol: "https", host, port: port || 2376, ...(await readKeys(certificates)) } };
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
