import { rootCertificates } from "node:tls";
import { type Dispatcher, EnvHttpProxyAgent } from "undici";
import type { Route } from "./site.js";

// This fits a page of 100 issues, each with the longest body that a tracker allows.
const MAX_RESPONSE_BYTES = 32 * 1024 * 1024;

/** Connects by the route alone. The empty strings keep undici from reading this process's proxy variables. */
export function createDispatcher({ proxy, ca = [] }: Route): Dispatcher {
  const tls = ca.length > 0 ? { ca: [...rootCertificates, ...ca] } : {};
  return new EnvHttpProxyAgent({
    httpProxy: "",
    httpsProxy: proxy?.uri ?? "",
    noProxy: proxy?.noProxy ?? "",
    token: proxy?.token,
    connect: tls,
    proxyTls: tls,
    maxResponseSize: MAX_RESPONSE_BYTES,
  });
}
