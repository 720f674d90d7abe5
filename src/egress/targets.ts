import { coversHost, isWildcard } from "./host.js";
import type { EgressPolicy, Grant } from "./policy.js";

/** A host pattern and port, with all that is allowed there. Each connection belongs to at most one. */
export type Target = Pick<Grant, "scheme" | "host" | "port"> & {
  grants: Grant[];
  /** Whether the proxy reads the requests, or tunnels them untouched. */
  inspected: boolean;
  /** The hosts below this wildcard that are targets of their own. */
  except: string[];
};

/** Resolves the overlaps between grants. Rules only ever add up: a narrow one takes nothing from a wide one. */
export function planTargets({ grants, inspect }: Pick<EgressPolicy, "grants" | "inspect">): Target[] {
  const inspectedHosts = inspect === "all" ? [] : inspect;
  const origins = new Map<string, Pick<Grant, "scheme" | "host" | "port">>();
  for (const { scheme, port, host: granted } of grants) {
    for (const host of [granted, ...inspectedHosts.filter((named) => coversHost(granted, named))]) {
      origins.set(`${scheme} ${host} ${port}`, { scheme, host, port });
    }
  }

  return [...origins.values()].map((origin) => {
    const hasSameSchemeAndPort = (other: typeof origin) => other.scheme === origin.scheme && other.port === origin.port;
    const here = grants.filter((grant) => hasSameSchemeAndPort(grant) && coversHost(grant.host, origin.host));
    const asked = inspect === "all" || inspectedHosts.some((host) => coversHost(host, origin.host));
    const below = isWildcard(origin.host)
      ? [...origins.values()].filter((other) => other !== origin && hasSameSchemeAndPort(other))
      : [];
    return {
      ...origin,
      grants: here,
      inspected: asked || needsInspection(here),
      except: below.map(({ host }) => host).filter((host) => coversHost(origin.host, host)),
    };
  });
}

function needsInspection(grants: Grant[]): boolean {
  if (grants.some((grant) => grant.inspect || grant.credential)) return true;
  const anyPrivate = grants.some((grant) => grant.private);
  const allowsAll = (grant: Grant) => !grant.paths && !grant.methods && !grant.runnerOnly;
  return !grants.some((grant) => allowsAll(grant) && grant.private === anyPrivate);
}
