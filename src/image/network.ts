import { UsageError } from "../base/errors.js";
import { contextFile, type FileToCopy } from "./data.js";

/** How this machine reaches its package mirrors. It affects neither an image nor its tag. */
export type BuildNetwork = {
  /** PEM texts. */
  cas: string[];
  npmRegistry?: string | undefined;
  proxy?: { http?: string | undefined; https?: string | undefined; no?: string | undefined } | undefined;
};

/** Only the npm stages copy these. apt needs no CA: it fetches signed packages over plain HTTP. */
export function networkFiles({ cas, npmRegistry }: BuildNetwork): FileToCopy[] {
  const npmrc = npmRegistry ? `registry=${JSON.stringify(parseUrl("npm registry", npmRegistry).href)}\n` : "";
  return [contextFile("network/ca.pem", cas.join("\n")), contextFile("network/npmrc", npmrc)];
}

/** Docker keeps arguments of these names out of an image's history and out of its cache keys. */
export function proxyArgs({ proxy = {} }: BuildNetwork): Record<string, string> {
  // Many people set only HTTPS_PROXY, and apt reads only http_proxy.
  const [http, https] = [proxy.http || proxy.https, proxy.https || proxy.http];
  if (!http || !https) return {};
  const args = { http_proxy: withScheme(http), https_proxy: withScheme(https), no_proxy: proxy.no ?? "" };
  return Object.fromEntries(
    Object.entries(args).flatMap(([name, value]) => [
      [name, value],
      [name.toUpperCase(), value],
    ]),
  );
}

/** A proxy or mirror on the loopback address cannot be reached from a container's own network. */
export function needsHostNetwork(network: BuildNetwork): boolean {
  return urlsOf(network).some(({ hostname }) => /^(localhost|127(\.\d+){3}|\[::1\])$/.test(hostname));
}

/** Tools repeat an address in their errors, including its password. */
export function hidePasswords(text: string): string {
  return text.replace(/(:\/\/[^\s/:@]*:)[^\s/]+@/g, "$1***@");
}

function urlsOf({ npmRegistry, proxy = {} }: BuildNetwork): URL[] {
  const proxies = [proxy.http, proxy.https].flatMap((url) => (url ? [parseUrl("proxy", withScheme(url))] : []));
  return npmRegistry ? [...proxies, parseUrl("npm registry", npmRegistry)] : proxies;
}

function withScheme(address: string): string {
  return address.includes("://") ? address : `http://${address}`;
}

function parseUrl(what: string, address: string): URL {
  if (URL.canParse(address)) return new URL(address);
  // The address is left out of the message, because a password in it cannot be told from the rest.
  throw new UsageError(`the address of this machine's ${what} is not a URL`, {
    remedy: "Write it as http://USER:PASSWORD@HOST:PORT, with special characters in the password percent-encoded.",
  });
}
