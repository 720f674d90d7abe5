import { SandboxError } from "../../base/errors.js";
import { sha256 } from "../../base/hash.js";
import { type EgressPolicy, egressPolicySchema } from "../../egress/policy.js";
import { formatRule } from "../../egress/rule.js";
import { proxyArchive } from "../../egress/squid.js";
import type { ProxyControl } from "../engine.js";
import type { Identity } from "../spec.js";
import type { DockerClient } from "./client/connection.js";
import { findContainer } from "./client/containers.js";
import { runExec } from "./client/exec.js";
import { partName } from "./labels.js";
import { listMembers } from "./members.js";
import { addressOf, findNetwork } from "./network.js";

// These are exit statuses of proxy/bin/proxy-apply.
const REJECTED = 65;
const CHANGED_MEANWHILE = 75;

const ATTEMPTS = 10;

export async function openProxy(client: DockerClient, id: Identity): Promise<ProxyControl | undefined> {
  const container = partName(id, "proxy");
  const [found, network, others] = await Promise.all([
    findContainer(client, container),
    findNetwork(client, id),
    listMembers(client, id),
  ]);
  if (!found?.running || !network) return undefined;
  let state = await readState(client, container);
  const { keys } = state;
  const memberAddresses = [1, ...others].map((member) => addressOf(network, member));

  const configure: ProxyControl["configure"] = async (change) => {
    for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
      const policy = change.policy ?? parsePolicy(state.policy);
      const allowed = [...new Set([...state.allowed, ...(change.allow ?? []).map(formatRule)])];
      // The token salts the hash, so that it tells nothing of the credentials.
      const revision = sha256(JSON.stringify([keys.runnerToken, policy, allowed, memberAddresses]));
      if (revision === state.revision) return;

      const site = { proxyAddress: network.proxyAddress, memberAddresses, runnerToken: keys.runnerToken, revision };
      const input = await proxyArchive(policy, allowed, site);
      const { code, stderr } = await runExec(client, container, { argv: ["proxy-apply", state.revision], input });
      if (code === 0) return;
      if (code === REJECTED)
        throw new SandboxError("Squid rejects the new rules, so the old ones stay", { detail: stderr });
      if (code !== CHANGED_MEANWHILE) throw failure(container, stderr);
      state = await readState(client, container);
    }
    throw failure(container, "Other commands kept changing its rules.");
  };
  return { keys, isServing: state.revision !== "", configure };
}

async function readState(client: DockerClient, container: string) {
  const { code, stdout, stderr } = await runExec(client, container, { argv: ["proxy-state", "--policy"] });
  if (code !== 0) throw failure(container, stderr);
  const [ca = "", token = "", allowed = "", revision = "", policy = ""] = stdout.split("\0");
  return { keys: { ca, runnerToken: token.trim() }, allowed: allowed.split("\n").filter(Boolean), revision, policy };
}

function parsePolicy(json: string): EgressPolicy {
  const policy = json ? egressPolicySchema.safeParse(JSON.parse(json)).data : undefined;
  if (policy) return policy;
  throw new SandboxError("the proxy has restarted, and has no rules yet", { remedy: "Send them with: sandbox up" });
}

function failure(container: string, detail: string): SandboxError {
  return new SandboxError("cannot configure the proxy", { detail, remedy: `To see its log: docker logs ${container}` });
}
