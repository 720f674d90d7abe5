import { SandboxError, UsageError } from "../../base/errors.js";
import type { Emit } from "../../base/progress.js";
import { together } from "../../base/together.js";
import { ensureAgent, findAgent } from "../../engines/docker/agent-container.js";
import { describeEngine, type Engine } from "../../engines/docker/client/connection.js";
import { obtainImage, shareImage } from "../../engines/docker/images/registry.js";
import { prepareTree, type Shared } from "../../engines/docker/mounted-tree.js";
import { ensureNetwork } from "../../engines/docker/network.js";
import { inventorySchema, runnerStateSchema } from "../../wire/requests.js";
import { commandFault } from "../plan/commands.js";
import type { Plan } from "../plan/plan.js";
import { askRunner } from "./agent/runner.js";
import { neighboursOf } from "./claims.js";
import { warnOfCrowding } from "./memory-warning.js";
import { checkLocal, claimTree, shareTree } from "./mount/mount.js";
import { notifyOf, tryWebhooks } from "./notify.js";
import { proveCredentials } from "./proxy/proof.js";
import { ensureProxy, startProxy } from "./proxy.js";
import type { Sandbox } from "./sandbox.js";
import { sendExtensions } from "./send/extensions.js";
import { recipientOf, sentPaths } from "./send/recipient.js";
import { headContent } from "./send/submodules-and-lfs.js";
import { ensureWorkspace } from "./send/workspace.js";

/** Makes whatever is missing or has changed, up to a workspace behind its walls. Gives the runner's token. */
export async function applyPlan(sandbox: Sandbox, plan: Plan, emit: Emit): Promise<string> {
  const { engine, identity } = sandbox;
  const { images, walls } = plan;
  if (plan.mount) checkLocal(engine);
  await checkCommands(sandbox, plan, emit);
  await ensureImages(sandbox, plan, emit);
  const shared = (await claimTree(sandbox, plan, emit)) ? await prepareTree(sandbox, plan) : undefined;
  const [network, facts] = await together(ensureNetwork(engine, identity), describeEngine(engine));
  const proxy = startProxy(engine, { identity, image: images.proxy.tag, network, walls });
  const agent = ensureAgent(sandbox, plan, { network, facts, shared }, emit).then(async () => {
    const { ca } = await proxy.keys();
    await together(furnish(sandbox, plan, ca, shared, emit), warnOfCrowding(sandbox, emit));
  });
  const [{ runnerToken }] = await together(proxy.serving, agent);
  if (walls.webhooks.length > 0) await tryWebhooks(sandbox, plan, runnerToken, emit);
  return runnerToken;
}

/** A sandbox that exists has files of its own, and `setup` may make any. The runner looks again after setup. */
async function checkCommands(sandbox: Sandbox, plan: Plan, emit: Emit): Promise<void> {
  const fault = await commandFault(plan);
  if (!fault || (await findAgent(sandbox))) return;
  if (!plan.hasOwnSetup) throw fault;
  emit({ type: "warning", text: `${fault.message}. The run will end after setup, unless setup changes that` });
}

/** Gives the agent's container its surroundings and its workspace. None of this needs the network. */
async function furnish(sandbox: Sandbox, plan: Plan, proxyCa: string, shared: Shared | undefined, emit: Emit) {
  const surroundings = { ...plan.surroundings, cas: [...plan.surroundings.cas, proxyCa] };
  // A new runner takes a while to answer, and git has that time.
  const [inventory, head] = await together(
    askRunner(sandbox, { ask: "prepare", surroundings }, inventorySchema),
    headContent(sandbox.repository),
  );
  const sending = { sent: sentPaths(plan), withChanges: plan.withChanges };
  if (shared) await shareTree(sandbox, plan, shared, { inventory, head }, emit);
  else await ensureWorkspace(recipientOf(sandbox), sending, { inventory, head }, emit);
  await sendExtensions(sandbox, plan.extensions, inventory.extensions, emit);
}

export async function ensureImages({ engine }: Pick<Sandbox, "engine">, plan: Plan, emit: Emit): Promise<void> {
  const from = { repository: plan.imageRepository, network: plan.walls.build };
  await together(
    obtainImage(engine, plan.images.agent, from, emit),
    obtainImage(engine, plan.images.proxy, from, emit),
  );
}

/** Gives the names of the two images in the registry. */
export async function pushPlanned(engine: Engine, plan: Plan, emit: Emit): Promise<string[]> {
  const { imageRepository, images } = plan;
  if (!imageRepository) {
    throw new UsageError("there is no repository to push the images to", {
      remedy: "Name one in sandbox.yaml: image: { repository: registry.example.com/team/sandbox }",
    });
  }
  await ensureImages({ engine }, plan, emit);
  return [
    await shareImage(engine, images.agent, imageRepository, emit),
    await shareImage(engine, images.proxy, imageRepository, emit),
  ];
}

/** The part of a plan that can be applied under a run. */
export async function repairProxy(sandbox: Sandbox, plan: Plan, emit: Emit): Promise<void> {
  const { engine, identity } = sandbox;
  const { images, imageRepository, walls } = plan;
  await obtainImage(engine, images.proxy, { repository: imageRepository, network: walls.build }, emit);
  const network = await ensureNetwork(engine, identity);
  const { runnerToken } = await ensureProxy(engine, { identity, image: images.proxy.tag, network, walls });
  await tryWebhooks(sandbox, plan, runnerToken, emit);
}

/** Starts the plan's job, or resumes the interrupted run. */
export async function startJob(sandbox: Sandbox, plan: Plan, runnerToken: string) {
  const { spec, walls } = plan;
  if (spec.work.job !== "setup") await proveCredentials(sandbox.engine, sandbox.identity, walls);
  const neighbours = spec.work.job === "loop" ? await neighboursOf(sandbox) : undefined;
  const { active } = await askRunner(
    sandbox,
    { ask: "start", spec: { ...spec, runnerToken, neighbours, notify: notifyOf(plan) } },
    runnerStateSchema,
  );
  if (!active) throw new SandboxError("the runner did not start the run");
  return active;
}
