import { createHmac } from "node:crypto";
import { together } from "../../base/together.js";
import type { MemberAddress, Observed, ProxyControl } from "../../engines/engine.js";
import type { SandboxSpec } from "../../engines/spec.js";
import type { Member, MemberLink } from "../../wire/members.js";
import { ensureImages } from "../images.js";
import type { LoadedProject } from "../load/project.js";
import type { Plan } from "../plan/plan.js";
import { checkCommands } from "./command-fault.js";
import { checkLocal, withTree } from "./mount/mount.js";
import { openProxy } from "./proxy.js";
import type { Sandbox } from "./sandbox.js";
import { type Content, headContent } from "./send/submodules-and-lfs.js";

/** A running sandbox whose proxy is not configured yet. `head` is what the host's HEAD names. */
export type Ensured = { spec: SandboxSpec; proxy: ProxyControl; head: Content; members: MemberLink[] };

/** Makes whatever the sandbox lacks, and leaves it running. No run may be going on. */
export async function ensureSandbox(
  sandbox: Sandbox,
  project: LoadedProject,
  plan: Plan,
  observed: Observed | undefined,
): Promise<Ensured> {
  const { engine, repository, emit } = sandbox;
  if (plan.mount) checkLocal(engine);
  if (!observed?.agent) await checkCommands(project, plan, emit);
  await together(ensureImages(engine, project, emit), sandbox.disconnect());
  const members = await settleMembers(sandbox, plan);
  const start = async (tree: SandboxSpec["tree"]) => {
    const spec = { ...plan.sandbox, members, tree };
    return { spec, addresses: await engine.ensure(spec, emit) };
  };
  // Git reads the repository while the containers start.
  const [{ spec, addresses }, head] = await together(withTree(sandbox, plan, start), headContent(repository));
  const runners = [sandbox, ...members.map((member) => sandbox.member(member))].map((handle) => handle.runner());
  const [proxy] = await together(openProxy(sandbox), ...runners);
  return { spec, proxy, head, members: addresses.map((address) => memberLink(address, proxy.keys.runnerToken)) };
}

/** Gives the members to start. A sandbox keeps the volumes of all that it has had, as they may hold work. */
async function settleMembers({ engine, identity }: Sandbox, plan: Plan): Promise<Member[]> {
  const planned = plan.sandbox.members;
  const surplus = (await engine.members(identity)).filter((member) => !planned.includes(member));
  // An idle container reserves nothing, and has to follow the network and the settings of the others.
  if (!engine.freeMembers) return [...planned, ...surplus];
  await engine.freeMembers(identity, surplus);
  // No agent works in a job on the branch, and the next run brings the other workers to its tip.
  return plan.run.work.job === "branch" ? planned.filter((member) => member === "checker") : planned;
}

/** The secret is the same at each `up`, and tells nothing of the token or of another member's secret. */
export function memberLink({ member, address }: MemberAddress, runnerToken: string): MemberLink {
  return { member, address, secret: createHmac("sha256", runnerToken).update(`member ${member}`).digest("hex") };
}
