import type { Grant } from "./policy.js";
import type { Method } from "./rule.js";

/**
 * Makes grants for paths below an HTTPS address, on which the proxy adds this Authorization header. In a path, `#` is a
 * number. A public service never has a private address, but a company's own server may.
 */
export function grantsBelow(base: string, authorization: string, { mayBePrivate = false } = {}) {
  const { hostname: host, port, pathname } = new URL(base);
  const root = pathname.replace(/\/$/, "");
  return (methods: Method[] | undefined, ...paths: string[]): Grant => ({
    scheme: "https",
    host,
    port: Number(port || 443),
    methods,
    paths: paths.length > 0 ? paths.map((path) => root + path) : root ? [`${root}/*`] : undefined,
    private: mayBePrivate,
    inspect: true,
    credential: { header: "Authorization", value: authorization },
  });
}
