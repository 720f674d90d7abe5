import { isLoopback } from "../../egress/host.js";
import { grantOf } from "../../egress/policy.js";
import { parseRule } from "../../egress/rule.js";
import type { WallsContribution } from "./contribution.js";

/** Opens the user's npm registry, which as a company's mirror may have a private address. */
export function npmContribution(found: string | undefined): WallsContribution & { registry?: string } {
  const url = URL.parse(found ?? "");
  if (!url || !/^https?:$/.test(url.protocol) || isLoopback(url.hostname)) {
    const problem = url ? `the sandbox cannot reach your npm registry on ${url.host}` : "npm names no registry";
    return { notices: [{ type: "warning", text: `${problem}. Name one that it can reach in NPM_CONFIG_REGISTRY.` }] };
  }
  // A login in the address stays on this machine.
  const registry = `${url.origin}${url.pathname.replace(/\/?$/, "/")}`;
  const warning = `the login in your npm registry's address is not passed on. Give it under \`secrets:\` for ${url.host}.`;
  return {
    registry,
    grants: [grantOf(parseRule(`${url.origin} private`))],
    env: {
      NPM_CONFIG_REGISTRY: registry,
      PNPM_CONFIG_REGISTRY: registry,
      YARN_NPM_REGISTRY_SERVER: registry.slice(0, -1),
      COREPACK_NPM_REGISTRY: registry.slice(0, -1),
    },
    notices: url.username || url.password ? [{ type: "warning", text: warning }] : [],
  };
}
