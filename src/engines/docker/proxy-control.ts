import { createHash } from "node:crypto";
import { SandboxError } from "../../base/errors.js";
import { proxyArchive } from "../../egress/archive.js";
import { type Policy, policySchema } from "../../egress/policy.js";
import { formatRule, type Rule } from "../../egress/rule.js";
import type { Engine } from "./client/connection.js";
import { findContainer } from "./client/containers.js";
import { runExec } from "./client/exec.js";
import { type Identity, partName } from "./labels.js";
import type { SandboxNetwork } from "./network.js";

export type ProxyKeys = { ca: string; runnerToken: string };

/** With no policy, the one in force stays. */
export type Change = {
  network: SandboxNetwork;
  policy?: Policy;
  allow?: Rule[];
  /** Hears the keys before Squid has started, which takes a while. */
  onKeys?(keys: ProxyKeys): void;
};

const REJECTED = 65;
const OVERTAKEN = 75;
const ATTEMPTS = 10;

/** Puts a change in force, together with all that `sandbox allow` has added before. Reloads only if anything differs. */
export async function configureProxy(engine: Engine, identity: Identity, change: Change): Promise<ProxyKeys> {
  const container = partName(identity, "proxy");
  for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
    const state = await readState(engine, container, !change.policy);
    change.onKeys?.(state.keys);
    const policy = change.policy ?? policyIn(state.policy);
    const allowed = [...new Set([...state.allowed, ...(change.allow ?? []).map(formatRule)])];
    // The token salts the hash, so that it tells nothing of the credentials.
    const revision = createHash("sha256")
      .update(JSON.stringify([state.keys.runnerToken, policy, allowed]))
      .digest("hex");
    if (revision === state.revision) return state.keys;

    const site = { ...change.network, runnerToken: state.keys.runnerToken, revision };
    const input = await proxyArchive(policy, allowed, site);
    const { code, stderr } = await runExec(engine, container, { argv: ["proxy-apply", state.revision], input });
    if (code === 0) return state.keys;
    if (code === REJECTED)
      throw new SandboxError("Squid rejects the new rules, so the old ones stay", { detail: stderr });
    if (code !== OVERTAKEN) throw failure(container, stderr);
  }
  throw failure(container, "other commands kept changing its rules");
}

/** Whether the proxy runs and has its rules. One that has restarted has none. */
export async function isServing(engine: Engine, identity: Identity): Promise<boolean> {
  const container = partName(identity, "proxy");
  if (!(await findContainer(engine, container))?.running) return false;
  return (await readState(engine, container, false)).revision !== "";
}

async function readState(engine: Engine, container: string, withPolicy: boolean) {
  const argv = ["proxy-state", ...(withPolicy ? ["--policy"] : [])];
  const { code, stdout, stderr } = await runExec(engine, container, { argv });
  if (code !== 0) throw failure(container, stderr);
  const [ca = "", token = "", allowed = "", revision = "", policy = ""] = stdout.split("\0");
  return { keys: { ca, runnerToken: token.trim() }, allowed: allowed.split("\n").filter(Boolean), revision, policy };
}

function policyIn(json: string): Policy {
  const policy = json ? policySchema.safeParse(JSON.parse(json)).data : undefined;
  if (policy) return policy;
  throw new SandboxError("the proxy has restarted, and has no rules yet", { remedy: "Send them with: sandbox up" });
}

function failure(container: string, detail: string): SandboxError {
  return new SandboxError("cannot configure the proxy", { detail, remedy: `Its own words: docker logs ${container}` });
}
