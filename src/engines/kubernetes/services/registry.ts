import { EnvHttpProxyAgent, fetch, type RequestInit, type Response } from "undici";
import * as z from "zod";
import { sha256 } from "../../../base/hash.js";
import { hostProxy } from "../../../base/host-proxy.js";
import { parseJson } from "../../../base/json.js";
import { isLoopback } from "../../../egress/host.js";
import { findLogin, type Login, registryOf } from "../../docker/client/login.js";
import { type ImageConfig, imageConfigSchema, splitReference } from "../../services.js";

// A cluster does not say what an image runs, so that is read from its registry, by the OCI distribution API.

const DEADLINE_MS = 30_000;
const MOST_BYTES = 4 * 2 ** 20;
const MANIFEST_TYPES = [
  "application/vnd.oci.image.index.v1+json",
  "application/vnd.oci.image.manifest.v1+json",
  "application/vnd.docker.distribution.manifest.list.v2+json",
  "application/vnd.docker.distribution.manifest.v2+json",
].join(", ");

const digest = z.string().regex(/^\w+:[0-9a-f]+$/);
const platform = z.object({ os: z.string(), architecture: z.string() });
const indexSchema = z.object({ manifests: z.array(z.object({ digest, platform: platform.optional() })) });
const manifestSchema = z.object({ config: z.object({ digest }) });
const tokenSchema = z.object({ token: z.string().optional(), access_token: z.string().optional() });

type Get = (url: string, init?: RequestInit) => Promise<Response>;

/** The image's config for this processor, and its name with the digest, so that the nodes run that very image. */
export async function lookUpImage(
  image: string,
  architecture: string,
  env: NodeJS.ProcessEnv,
): Promise<{ reference: string; config: ImageConfig }> {
  const { repository, tag } = splitReference(image);
  const read = await openRepository(repository, env);
  const top = await read(`manifests/${tag}`);
  const index = indexSchema.safeParse(parseJson(top)).data;
  const own = index?.manifests.find(
    ({ platform }) => platform?.os === "linux" && platform.architecture === architecture,
  );
  if (index && !own) throw new Error(`It is not built for linux/${architecture}.`);
  const manifest = manifestSchema.safeParse(parseJson(own ? await read(`manifests/${own.digest}`) : top)).data;
  if (!manifest) throw new Error("The registry's answer is not the manifest of an image.");
  const blob = parseJson(await read(`blobs/${manifest.config.digest}`));
  return {
    reference: `${image.replace(/@.*/, "")}@sha256:${sha256(top)}`,
    config: z.object({ config: imageConfigSchema.nullish() }).parse(blob).config ?? {},
  };
}

/** Gives a function that reads a path of the repository. It logs in when the registry first asks for that. */
async function openRepository(repository: string, env: NodeJS.ProcessEnv): Promise<(path: string) => Promise<string>> {
  const registry = registryOf(repository);
  const { base, name } = locate(registry, repository);
  const { http = "", https = "", no = "" } = hostProxy(env) ?? {};
  const proxies = { httpProxy: http, httpsProxy: https, noProxy: `${no},localhost,127.0.0.1` };
  const dispatcher = new EnvHttpProxyAgent({ ...proxies, maxResponseSize: MOST_BYTES });
  // A blob may be redirected to another host, and fetch then leaves the authorization out.
  const get: Get = (url, init) => fetch(url, { ...init, dispatcher, signal: AbortSignal.timeout(DEADLINE_MS) });
  let authorization: string | undefined;
  return async (path) => {
    const ask = () =>
      get(`${base}/v2/${name}/${path}`, {
        headers: { accept: MANIFEST_TYPES, ...(authorization && { authorization }) },
      });
    let response = await ask();
    if (response.status === 401 && !authorization) {
      await response.text();
      const challenge = response.headers.get("www-authenticate") ?? "";
      authorization = await answerChallenge(get, challenge, name, await findLogin(registry, env));
      response = await ask();
    }
    return textOf(response);
  };
}

/** As with Docker, a registry on the loopback address speaks plain HTTP. */
export function locate(registry: string, repository: string): { base: string; name: string } {
  if (registry === "docker.io") {
    const name = repository.replace(/^(index\.)?docker\.io\//, "");
    return { base: "https://registry-1.docker.io", name: name.includes("/") ? name : `library/${name}` };
  }
  const scheme = isLoopback(registry.replace(/:\d+$/, "")) ? "http" : "https";
  return { base: `${scheme}://${registry}`, name: repository.slice(registry.length + 1) };
}

async function answerChallenge(get: Get, challenge: string, name: string, login: Login): Promise<string | undefined> {
  const { username, password = "", identitytoken, registrytoken } = login;
  const basic = username && `Basic ${Buffer.from(`${username}:${password}`).toString("base64")}`;
  if (!/^bearer /i.test(challenge)) return basic;
  if (registrytoken) return `Bearer ${registrytoken}`;

  const field = (key: string) => new RegExp(`\\b${key}="([^"]*)"`, "i").exec(challenge)?.[1] ?? "";
  const realm = new URL(field("realm"));
  if (realm.protocol !== "https:" && !isLoopback(realm.hostname)) {
    throw new Error(`It asks for the login at ${realm.origin}, which is not encrypted.`);
  }
  const wanted = { service: field("service"), scope: `repository:${name}:pull` };
  const refresh = { grant_type: "refresh_token", refresh_token: identitytoken ?? "", client_id: "sandbox" };
  const response = identitytoken
    ? await get(realm.href, { method: "POST", body: new URLSearchParams({ ...wanted, ...refresh }), redirect: "error" })
    : await get(`${realm.href}${realm.search ? "&" : "?"}${new URLSearchParams(wanted)}`, {
        headers: basic ? { authorization: basic } : {},
      });
  const { token, access_token } = tokenSchema.parse(parseJson(await textOf(response)));
  return `Bearer ${token ?? access_token}`;
}

async function textOf(response: Response): Promise<string> {
  const text = await response.text();
  if (!response.ok)
    throw new Error(`HTTP ${response.status} from ${new URL(response.url).host}: ${text.trim().slice(0, 300)}`);
  return text;
}
