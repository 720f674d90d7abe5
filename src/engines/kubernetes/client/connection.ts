import { Agent as HttpAgent, request as httpRequest, type IncomingMessage } from "node:http";
import { Agent as HttpsAgent, request as httpsRequest, type RequestOptions } from "node:https";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { HttpsProxyAgent } from "https-proxy-agent";
import ipaddr from "ipaddr.js";
import * as z from "zod";
import { assetPath } from "../../../assets.js";
import { hasCode, messageOf, SandboxError, UsageError } from "../../../base/errors.js";
import { hostProxy } from "../../../base/host-proxy.js";
import { parseJson } from "../../../base/json.js";
import type { Emit } from "../../../base/progress.js";
import { isLoopback } from "../../../egress/host.js";
import type { ClusterSettings } from "../settings.js";
import { dataOrFile, findAccess } from "./kubeconfig.js";
import { type Login, logIn } from "./login.js";

/** A connection to one namespace of a cluster. */
export type Client = {
  /** The API server's URL, with no slash at its end. */
  readonly server: string;
  readonly namespace: string;
  readonly settings: ClusterSettings;
  readonly env: NodeJS.ProcessEnv;
  readonly emit: Emit;
  /** What a request needs to reach the server as the user. `renew` drops a login that the server has refused. */
  options(renew?: boolean): Promise<RequestOptions>;
};

export const ROLE_FILE = "assets/kubernetes/role.yaml";

/** The API server has refused a request. */
export class ApiError extends SandboxError {
  constructor(
    readonly status: number,
    body: string,
  ) {
    const said = z.object({ message: z.string() }).safeParse(parseJson(body)).data?.message ?? body.slice(0, 400);
    super(`the cluster refused a request (HTTP ${status})`, { detail: said, remedy: remedyFor(status, said) });
  }
}

function remedyFor(status: number, said: string): string | undefined {
  if (status === 401) return "Log in again. This has to work first: kubectl get pods";
  if (/quota/.test(said)) return "Remove sandboxes that you no longer need, or have the namespace's quota raised.";
  if (/^namespaces? .* not found/.test(said)) return "Create it, or name another in kubernetes.namespace.";
  if (!/ cannot \w+ resource /.test(said)) return undefined;
  return `Have this Role bound to you in the namespace: ${assetPath(ROLE_FILE)}`;
}

const DEADLINE_MS = 30_000;
const ATTEMPTS = 4;

export async function openClient(env: NodeJS.ProcessEnv, settings: ClusterSettings, emit: Emit): Promise<Client> {
  const access = await findAccess(env, settings);
  const { cluster, namespace } = access;
  const server = (cluster.server.includes("://") ? cluster.server : `https://${cluster.server}`).replace(/\/+$/, "");
  if (!/^https?:/.test(server) || !URL.canParse(server)) {
    throw new UsageError(`the kubeconfig's server is not an https:// address: ${server}`);
  }
  const url = new URL(server);
  const fixed = {
    agent: agentFor(url, cluster["proxy-url"] || proxyFor(url, env)),
    ca: await dataOrFile(cluster["certificate-authority-data"], cluster["certificate-authority"]),
    rejectUnauthorized: !cluster["insecure-skip-tls-verify"],
    ...(cluster["tls-server-name"] && { servername: cluster["tls-server-name"] }),
  };
  let login: Promise<Login> | undefined;
  const options = async (renew = false) => {
    const known = login;
    // Requests that find it stale at the same time share one new login.
    const isStale = !known || renew || (await known).expires <= Date.now();
    if (!login || (isStale && login === known)) {
      login = logIn(access, env).catch((error: unknown) => {
        login = undefined;
        throw error;
      });
    }
    const { headers, cert, key } = await login;
    // Credentials never travel in the clear, as with kubectl.
    return url.protocol === "https:" ? { ...fixed, headers, cert, key } : fixed;
  };
  return { server, namespace, settings, env, emit, options };
}

function agentFor({ protocol }: URL, proxy: string | undefined): HttpAgent {
  if (!proxy) return new (protocol === "https:" ? HttpsAgent : HttpAgent)({ keepAlive: true });
  const address = proxy.includes("://") ? proxy : `http://${proxy}`;
  if (/^https?:/.test(address) && URL.canParse(address)) return new HttpsProxyAgent(address, { keepAlive: true });
  throw new UsageError("cannot use the proxy for the cluster", {
    remedy: "Write it as http://host:port, in proxy-url or HTTPS_PROXY. SOCKS is not supported.",
  });
}

/** The proxy that the environment names for this server, unless NO_PROXY has its name, its domain or its range. */
export function proxyFor({ hostname, protocol }: URL, env: NodeJS.ProcessEnv): string | undefined {
  const { http, https, no = "" } = hostProxy(env) ?? {};
  const covers = (entry: string) => {
    if (ipaddr.IPv4.isValidCIDR(entry) && ipaddr.IPv4.isValid(hostname)) {
      return ipaddr.IPv4.parse(hostname).match(ipaddr.IPv4.parseCIDR(entry));
    }
    return entry === "*" || `.${hostname}`.endsWith(`.${entry.replace(/^\*?\.|:\d+$/g, "")}`);
  };
  if (
    isLoopback(hostname) ||
    no
      .toLowerCase()
      .split(/[\s,]+/)
      .filter(Boolean)
      .some(covers)
  )
    return undefined;
  return protocol === "https:" ? https : http;
}

/** Sends a request and gives its JSON. It renews a refused login, and tries again after a passing failure. */
export async function request(client: Client, method: string, path: string, body?: object): Promise<unknown> {
  let renew = false;
  for (let attempt = 1; ; attempt++) {
    // A POST that got no clear answer may have been carried out.
    const mayRepeat = attempt < ATTEMPTS && method !== "POST";
    const options: RequestOptions = await client.options(renew);
    const reply = await send(client, options, method, path, body).catch((cause: unknown) => {
      if (!mayRepeat || !hasCode(cause, "ECONNRESET", "EPIPE")) throw unreachable(client.server, cause);
    });
    if (reply && reply.status < 300) return parseJson(reply.answer);
    renew = reply?.status === 401 && attempt === 1;
    if (reply && !renew) {
      const changedNothing = reply.retryAfter || isConflict(reply.answer);
      const isPassing = changedNothing ? attempt < ATTEMPTS : mayRepeat && reply.status >= 500;
      if (!isPassing) throw new ApiError(reply.status, reply.answer);
    }
    if (!renew) await sleep(Math.min(Number(reply?.retryAfter) || attempt / 4, 10) * 1000);
  }
}

/** Objects that are made at once can collide over the count in their quota. That has the same status as a name in use. */
function isConflict(answer: string): boolean {
  return z.object({ reason: z.literal("Conflict") }).safeParse(parseJson(answer)).success;
}

async function send({ server }: Client, options: RequestOptions, method: string, path: string, body?: object) {
  const content = body && JSON.stringify(body);
  const headers = {
    ...options.headers,
    accept: "application/json",
    "user-agent": "sandbox",
    ...(content && {
      "content-type": method === "PATCH" ? "application/merge-patch+json" : "application/json",
      "content-length": Buffer.byteLength(content),
    }),
  };
  const start = server.startsWith("https:") ? httpsRequest : httpRequest;
  const signal = AbortSignal.timeout(DEADLINE_MS);
  const response = await new Promise<IncomingMessage>((resolve, reject) => {
    start(server + path, { ...options, method, headers, signal }, resolve)
      .on("error", reject)
      .end(content);
  });
  return {
    status: response.statusCode ?? 0,
    answer: await text(response),
    retryAfter: response.headers["retry-after"],
  };
}

export function unreachable(server: string, cause: unknown): SandboxError {
  const remedy = "This has to work first: kubectl get pods";
  return new SandboxError(`no Kubernetes cluster answers at ${server}`, { cause, detail: messageOf(cause), remedy });
}

/** The call's result, or undefined where the server answers with one of these statuses. */
export async function ignoreStatus<T>(statuses: number[], call: Promise<T>): Promise<T | undefined> {
  try {
    return await call;
  } catch (error) {
    if (error instanceof ApiError && statuses.includes(error.status)) return undefined;
    throw error;
  }
}

const versionSchema = z.object({ gitVersion: z.string(), platform: z.string() });

export async function describeCluster(client: Client): Promise<{ version: string; architecture: string }> {
  const found = versionSchema.safeParse(await request(client, "GET", "/version")).data;
  if (!found) throw unreachable(client.server, "Something answers there, but it is not Kubernetes.");
  return { version: found.gitVersion, architecture: found.platform.replace(/.*\//, "") };
}
