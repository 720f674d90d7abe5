import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { homedir } from "node:os";
import { delimiter, dirname, join, resolve } from "node:path";
import { LineCounter, parseDocument } from "yaml";
import * as z from "zod";
import { ifPresent, messageOf, UsageError } from "../../../base/errors.js";
import { list } from "../../../base/format.js";
import type { ClusterSettings } from "../settings.js";

// kubectl writes `null` for what is not set.
const text = z.string().nullish();

function kubeconfigSchema(folder: string) {
  const path = text.transform((given) => given && resolve(folder, given));
  const named = <Shape extends z.ZodRawShape>(shape: Shape) =>
    z.array(z.object({ name: z.coerce.string(), ...shape })).nullish();
  const cluster = z.object({
    server: z.string(),
    "certificate-authority": path,
    "certificate-authority-data": text,
    "insecure-skip-tls-verify": z.boolean().nullish(),
    "tls-server-name": text,
    "proxy-url": text,
    extensions: named({ extension: z.unknown() }),
  });
  const exec = z.object({
    apiVersion: z.string(),
    // A bare name is looked up in the PATH.
    command: z.string().transform((given) => (given.includes("/") ? resolve(folder, given) : given)),
    args: z.array(z.coerce.string()).nullish(),
    env: named({ value: z.coerce.string() }),
    installHint: text,
    provideClusterInfo: z.boolean().nullish(),
    interactiveMode: text,
  });
  const user = z.object({
    token: text,
    tokenFile: path,
    "client-certificate": path,
    "client-certificate-data": text,
    "client-key": path,
    "client-key-data": text,
    username: text,
    password: text,
    as: text,
    "as-groups": z.array(z.string()).nullish(),
    exec: exec.nullish(),
    "auth-provider": z.object({ name: z.string() }).nullish(),
  });
  return z.object({
    "current-context": text,
    clusters: named({ cluster }),
    users: named({ user: user.nullish() }),
    contexts: named({ context: z.object({ cluster: z.string(), user: text, namespace: text }) }),
  });
}

type Kubeconfig = z.infer<ReturnType<typeof kubeconfigSchema>>;
export type Cluster = NonNullable<Kubeconfig["clusters"]>[number]["cluster"];
export type User = NonNullable<NonNullable<Kubeconfig["users"]>[number]["user"]>;

/** Where to connect, and as whom. Its paths are absolute. */
export type Access = { cluster: Cluster; user: User; namespace: string };

const SERVICE_ACCOUNT = "/var/run/secrets/kubernetes.io/serviceaccount";

/** Finds the cluster as kubectl does. Of several files in KUBECONFIG, the first that defines a name wins. */
export async function findAccess(env: NodeJS.ProcessEnv, chosen: ClusterSettings): Promise<Access> {
  const paths = env.KUBECONFIG
    ? env.KUBECONFIG.split(delimiter).filter(Boolean)
    : [join(env.HOME || homedir(), ".kube", "config")];
  const files = (await Promise.all(paths.map(readKubeconfig))).flatMap((file) => file ?? []);
  const contexts = files.flatMap((file) => file.contexts ?? []);
  const wanted = chosen.context ?? files.map((file) => file["current-context"]).find(Boolean);
  if (!wanted && env.KUBERNETES_SERVICE_HOST && existsSync(`${SERVICE_ACCOUNT}/token`)) return ownPod(env, chosen);
  if (files.length === 0) {
    throw new UsageError(`there is no kubeconfig at ${list(paths)}`, { remedy: "Name yours in KUBECONFIG." });
  }

  const context = contexts.find(({ name }) => name === wanted)?.context;
  if (!context) {
    throw new UsageError(
      wanted ? `the kubeconfig has no context "${wanted}"` : "the kubeconfig has no current context",
      {
        detail: contexts.length > 0 ? `It has: ${list(contexts.map(({ name }) => name))}` : undefined,
        remedy: "Choose one with `kubectl config use-context`, or with kubernetes.context in your own config.",
      },
    );
  }
  const missing = (what: string, name: string) =>
    new UsageError(`the context "${wanted}" names the ${what} "${name}", which the kubeconfig does not have`);
  const cluster = files.flatMap((file) => file.clusters ?? []).find(({ name }) => name === context.cluster)?.cluster;
  if (!cluster) throw missing("cluster", context.cluster);
  const user = files.flatMap((file) => file.users ?? []).find(({ name }) => name === context.user);
  if (context.user && !user) throw missing("user", context.user);
  const namespace = chosen.namespace ?? (context.namespace || "default");
  return { cluster, user: user?.user ?? kubeconfigUser({}), namespace };
}

function kubeconfigUser({ tokenFile }: { tokenFile?: string }): User {
  return { tokenFile, "client-certificate": undefined, "client-key": undefined };
}

/** In a pod with no kubeconfig, kubectl uses the pod's service account. */
async function ownPod(env: NodeJS.ProcessEnv, chosen: ClusterSettings): Promise<Access> {
  const { KUBERNETES_SERVICE_HOST: host = "", KUBERNETES_SERVICE_PORT: port = "443" } = env;
  const server = `https://${host.includes(":") ? `[${host}]` : host}:${port}`;
  return {
    cluster: { server, "certificate-authority": `${SERVICE_ACCOUNT}/ca.crt` },
    user: kubeconfigUser({ tokenFile: `${SERVICE_ACCOUNT}/token` }),
    namespace: chosen.namespace ?? (await readFile(`${SERVICE_ACCOUNT}/namespace`, "utf8")).trim(),
  };
}

/** No message quotes the file, which holds credentials. */
async function readKubeconfig(path: string): Promise<Kubeconfig | undefined> {
  const unreadable = (detail: string) => new UsageError(`cannot read the kubeconfig ${path}`, { detail });
  const bytes = await ifPresent(readFile(path)).catch((error: unknown) => Promise.reject(unreadable(messageOf(error))));
  if (!bytes) return undefined;
  // PowerShell's `>` writes UTF-16.
  const encoding = bytes[0] === 0xff ? "utf-16le" : bytes[0] === 0xfe ? "utf-16be" : "utf-8";
  const lineCounter = new LineCounter();
  const options = { lineCounter, merge: true, prettyErrors: false, uniqueKeys: false };
  const document = parseDocument(new TextDecoder(encoding).decode(bytes), options);
  const [flaw] = document.errors;
  if (flaw) throw unreadable(`Line ${lineCounter.linePos(flaw.pos[0]).line} is not valid YAML.`);
  const parsed = kubeconfigSchema(dirname(path)).safeParse(document.toJS() ?? {});
  if (parsed.success) return parsed.data;
  throw unreadable(
    parsed.error.issues.map(({ path, message }) => `${path.join(".") || "file"}: ${message}`).join("\n"),
  );
}

/** A kubeconfig holds each certificate and key either as base64 or as a path. */
export async function dataOrFile(data?: string | null, path?: string | null): Promise<Buffer | undefined> {
  if (data) return Buffer.from(data, "base64");
  if (!path) return undefined;
  return readFile(path).catch((cause: unknown) => {
    throw new UsageError(`cannot read ${path}, which the kubeconfig names`, { cause, detail: messageOf(cause) });
  });
}
