import * as z from "zod";
import { SandboxError, UsageError } from "../../../base/errors.js";
import { parseJson } from "../../../base/json.js";
import { type Access, dataOrFile, type User } from "./kubeconfig.js";

/** What a request carries to say who makes it. `expires` is in milliseconds since the epoch. */
export type Login = {
  headers: Record<string, string | string[]>;
  cert: Buffer | string | undefined;
  key: Buffer | string | undefined;
  expires: number;
};

/** A person may have to log in with a browser meanwhile. */
const PLUGIN_DEADLINE_MS = 10 * 60_000;
/** A token in a file is rotated by whoever writes it. */
const TOKEN_FILE_MS = 60_000;

const credentialSchema = z.object({
  status: z
    .object({
      token: z.string().nullish(),
      clientCertificateData: z.string().nullish(),
      clientKeyData: z.string().nullish(),
      expirationTimestamp: z.string().nullish(),
    })
    .refine(({ token, clientCertificateData }) => token || clientCertificateData),
});

export async function logIn(access: Access, env: NodeJS.ProcessEnv): Promise<Login> {
  const { user } = access;
  if (user["auth-provider"]) {
    throw new UsageError(`the kubeconfig logs in with the auth-provider "${user["auth-provider"].name}"`, {
      remedy: "Kubernetes has deprecated those. Use an exec plugin, such as kubelogin.",
    });
  }
  const stored = (await dataOrFile(undefined, user.tokenFile))?.toString().trim() || user.token;
  const plugin = user.exec && !stored ? await askPlugin(access, user.exec, env) : undefined;
  const token = stored || plugin?.token;
  const basic = user.username && Buffer.from(`${user.username}:${user.password ?? ""}`).toString("base64");
  const expiry = plugin?.expirationTimestamp;
  return {
    headers: {
      ...(basic && { authorization: `Basic ${basic}` }),
      ...(token && { authorization: `Bearer ${token.trim()}` }),
      ...(user.as && { "impersonate-user": user.as, "impersonate-group": user["as-groups"] ?? [] }),
    },
    cert:
      plugin?.clientCertificateData ?? (await dataOrFile(user["client-certificate-data"], user["client-certificate"])),
    key: plugin?.clientKeyData ?? (await dataOrFile(user["client-key-data"], user["client-key"])),
    expires: expiry ? Date.parse(expiry) : user.tokenFile ? Date.now() + TOKEN_FILE_MS : Infinity,
  };
}

async function askPlugin({ cluster }: Access, plugin: NonNullable<User["exec"]>, env: NodeJS.ProcessEnv) {
  const { apiVersion, command, args, installHint, interactiveMode, provideClusterInfo } = plugin;
  const interactive = interactiveMode !== "Never" && process.stdin.isTTY === true;
  if (interactiveMode === "Always" && !interactive) throw new UsageError(`${command} needs a terminal to log in`);
  const ca = await dataOrFile(cluster["certificate-authority-data"], cluster["certificate-authority"]);
  const { extensions, "certificate-authority": _, ...shown } = cluster;
  const config = extensions?.find(({ name }) => name === "client.authentication.k8s.io/exec")?.extension;
  const about = provideClusterInfo && { ...shown, "certificate-authority-data": ca?.toString("base64"), config };
  const info = { apiVersion, kind: "ExecCredential", spec: { interactive, ...(about && { cluster: about }) } };
  const added = Object.fromEntries((plugin.env ?? []).map(({ name, value }) => [name, value]));

  const { execa } = await import("execa");
  const { failed, code, stdout, stderr, shortMessage } = await execa(command, args ?? [], {
    env: { ...env, ...added, KUBERNETES_EXEC_INFO: JSON.stringify(info) },
    extendEnv: false,
    stdin: interactive ? "inherit" : "ignore",
    // A plugin asks for a code, or shows the address of a login page, on stderr.
    stderr: interactive ? "inherit" : "pipe",
    timeout: PLUGIN_DEADLINE_MS,
    reject: false,
  });
  // A parser's error would quote the answer, token and all.
  const status = failed ? undefined : credentialSchema.safeParse(parseJson(stdout)).data?.status;
  if (status) return status;
  const complaint = code === "ENOENT" ? `It is not installed.\n${installHint ?? ""}`.trim() : stderr || shortMessage;
  throw new SandboxError(`${command} gave no login for the cluster`, {
    detail: failed ? complaint : "Its answer is not an ExecCredential with a token or a certificate.",
    remedy: "The kubeconfig names this program. This has to work first: kubectl get pods",
  });
}
