import { tmpdir } from "node:os";
import * as z from "zod";
import { SandboxError } from "../../../base/errors.js";
import { parseJson } from "../../../base/json.js";
import { readClientConfig } from "./endpoint.js";

/** As the engine takes it. With no more than the address, it goes without a login. */
export type Login = {
  serveraddress: string;
  username?: string;
  password?: string;
  identitytoken?: string | undefined;
  registrytoken?: string | undefined;
};

const HUB = "https://index.docker.io/v1/";
const HELPER_DEADLINE_MS = 120_000;
const answerSchema = z.object({ Username: z.string(), Secret: z.string() });

/** The registry of a repository. A name that starts with no host is Docker Hub's. */
export function registryOf(repository: string): string {
  const [first = "", second] = repository.split("/");
  const isHost = second !== undefined && (/[.:]/.test(first) || first === "localhost");
  return isHost && first !== "index.docker.io" ? first : "docker.io";
}

/** What `docker login` has stored: with the registry's own helper, else the general one, else in config.json. */
export async function findLogin(registry: string, env: NodeJS.ProcessEnv): Promise<Login> {
  const serveraddress = registry === "docker.io" ? HUB : registry;
  const { auths, credHelpers, credsStore } = await readClientConfig(env);
  const helper = credHelpers?.[serveraddress] ?? credsStore;
  if (helper) return { serveraddress, ...(await askHelper(`docker-credential-${helper}`, serveraddress, env)) };

  const similar = Object.entries(auths ?? {}).find(([address]) => hostOf(address) === hostOf(serveraddress));
  const { auth, ...tokens } = auths?.[serveraddress] ?? similar?.[1] ?? {};
  const [username, ...password] = Buffer.from(auth ?? "", "base64")
    .toString()
    .split(":");
  return { serveraddress, ...tokens, ...(username && { username, password: password.join(":") }) };
}

/** The engine wants the URL alphabet, and its padding too. */
export function encodeForHeader(logins: object): string {
  return Buffer.from(JSON.stringify(logins)).toString("base64").replaceAll("+", "-").replaceAll("/", "_");
}

function hostOf(address: string): string {
  return address.replace(/^https?:\/\//, "").replace(/\/.*/, "");
}

async function askHelper(program: string, address: string, env: NodeJS.ProcessEnv) {
  const { execa } = await import("execa");
  const options = { env, extendEnv: false, cwd: tmpdir(), input: address, timeout: HELPER_DEADLINE_MS };
  const { failed, code, stdout, stderr, shortMessage } = await execa(program, ["get"], { ...options, reject: false });
  if (failed && /credentials not found/i.test(`${stdout}${stderr}`)) return {};
  // A parser's error would quote the answer, secret and all.
  const answer = failed ? undefined : answerSchema.safeParse(parseJson(stdout)).data;
  if (answer?.Username === "<token>") return { identitytoken: answer.Secret };
  if (answer) return { username: answer.Username, password: answer.Secret };

  const complaint = code === "ENOENT" ? "It is not on the PATH." : stderr || stdout || shortMessage;
  throw new SandboxError(`${program} gave no login for ${address}`, {
    detail: failed ? complaint : "Its answer is not the JSON of a credential helper.",
    remedy: 'Docker\'s config.json names this helper, in "credHelpers" or "credsStore".',
  });
}
