import { SandboxError } from "../base/errors.js";
import { sha256 } from "../base/hash.js";
import { type EgressPolicy, egressPolicySchema } from "../egress/policy.js";
import { formatRule } from "../egress/rule.js";
import { type ProxyAddresses, proxyArchive } from "../egress/squid.js";
import type { ProxyControl } from "./engine.js";
import type { ExecResult } from "./process.js";

/** A running proxy, as its engine offers it. */
export type ProxyHandle = {
  run(argv: string[], input?: Buffer): Promise<ExecResult>;
  addresses: ProxyAddresses;
  /** The command that shows its container's log. */
  logCommand: string;
  /** Stores the config that is in force, for an engine that restarts the proxy with no controller there. */
  keep?(config: Buffer): Promise<void>;
};

// These are exit statuses of proxy/bin/proxy-apply.
const REJECTED = 65;
const CHANGED_MEANWHILE = 75;

const ATTEMPTS = 10;

export async function controlProxy(proxy: ProxyHandle): Promise<ProxyControl> {
  let state = await readState(proxy);
  const { keys } = state;
  const { addresses } = proxy;

  const configure: ProxyControl["configure"] = async (change) => {
    for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
      const policy = change.policy ?? parsePolicy(state.policy);
      const allowed = [...new Set([...state.allowed, ...(change.allow ?? []).map(formatRule)])];
      // The token salts the hash, so that it tells nothing of the credentials.
      const members = "memberAddresses" in addresses ? addresses.memberAddresses : [];
      const revision = sha256(JSON.stringify([keys.runnerToken, policy, allowed, members]));
      const render = () => proxyArchive(policy, allowed, { ...addresses, runnerToken: keys.runnerToken, revision });
      if (revision === state.revision) return proxy.keep?.(await render());

      const config = await render();
      const { code, stderr } = await proxy.run(["proxy-apply", state.revision], config);
      if (code === 0) return proxy.keep?.(config);
      if (code === REJECTED)
        throw new SandboxError("Squid rejects the new rules, so the old ones stay", { detail: stderr });
      if (code !== CHANGED_MEANWHILE) throw failure(proxy, stderr);
      state = await readState(proxy);
    }
    throw failure(proxy, "Other commands kept changing its rules.");
  };
  return { keys, isServing: state.revision !== "", configure };
}

async function readState(proxy: ProxyHandle) {
  const { code, stdout, stderr } = await proxy.run(["proxy-state", "--policy"]);
  if (code !== 0) throw failure(proxy, stderr);
  const [ca = "", token = "", allowed = "", revision = "", policy = ""] = stdout.split("\0");
  return { keys: { ca, runnerToken: token.trim() }, allowed: allowed.split("\n").filter(Boolean), revision, policy };
}

function parsePolicy(json: string): EgressPolicy {
  const policy = json ? egressPolicySchema.safeParse(JSON.parse(json)).data : undefined;
  if (policy) return policy;
  throw new SandboxError("the proxy has restarted, and has no rules yet", { remedy: "Send them with: sandbox up" });
}

function failure({ logCommand }: ProxyHandle, detail: string): SandboxError {
  return new SandboxError("cannot configure the proxy", { detail, remedy: `To see its log: ${logCommand}` });
}
