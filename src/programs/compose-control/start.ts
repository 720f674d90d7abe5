import { SandboxError, UsageError } from "../../base/errors.js";
import type { Emit } from "../../base/progress.js";
import { findBacklog } from "../../config/backlog-files.js";
import { reopenedTasks } from "../../config/backlog-reopened.js";
import { carriedBy, readCarried } from "../../config/carry.js";
import { headContent } from "../../controller/sandbox/send/submodules-and-lfs.js";
import type { Recipient } from "../../controller/sandbox/send/upload.js";
import { ensureWorkspace } from "../../controller/sandbox/send/workspace.js";
import { isMounted } from "../../controller/store/mounted.js";
import type { Repository } from "../../git/repository.js";
import { withCommittedLineEnds } from "../../git/sent-files.js";
import { judgeProof, type Proof, proofReplySchema } from "../../providers/credential-test.js";
import { inventorySchema, receiptSchema, runnerStateSchema } from "../../wire/requests.js";
import type { LoopSpec, OnRed, RunSpec } from "../../wire/spec.js";
import { unreachableSchema } from "../../wire/webhooks.js";
import { ask, nothingSchema, START } from "./ask.js";
import { activeRun, type Control, follow } from "./control.js";

export type StartFlags = {
  loop: boolean;
  retry?: boolean;
  withChanges?: boolean;
  onRed?: OnRed;
  interactive?: boolean;
};

/** Starts setup or the loop, or gives the run that is going on. */
export async function start(control: Control, flags: StartFlags, emit: Emit) {
  const { name, repository, plan, keys, notify } = control;
  if (!keys) throw new SandboxError("the proxy has not started", { remedy: START });
  // `git add` would enter a repository that an agent has put into the tree, and run its filters.
  if (flags.withChanges && (await isMounted(repository)))
    throw new UsageError("--with-changes cannot be used in a mounted tree");
  const before = await activeRun();
  if (before?.run) {
    emit({ type: "info", text: `a run is going on in ${name}, and keeps what it started with` });
    return before;
  }
  if (before) {
    emit({ type: "info", text: "waiting for the setup that is going on" });
    for await (const event of follow(before.run)) if (event.type === "run.finished") break;
  }

  const carried = await Promise.all(plan.carry.map((item) => carriedBy(repository, item)));
  // A link that has taken an approved file's place would lead to one that nobody approved.
  const onDisk = await readCarried(
    repository,
    carried.flat().filter(({ path, real }) => path === real),
  );
  const carry = await withCommittedLineEnds(repository, onDisk, process.env);
  const planned = plan.spec.work;
  const work: RunSpec["work"] = flags.loop
    ? await withBacklog(repository, planned.job === "loop" ? withFlags(planned, flags) : planned)
    : { job: "setup" };
  const backlog = work.job === "loop" && work.source.from === "files" ? work.source.files : [];
  const sending = { sent: [...carry, ...backlog].map(({ path }) => path), withChanges: flags.withChanges === true };

  const surroundings = { ...plan.surroundings, cas: [...plan.surroundings.cas, keys.ca] };
  await ask({ ask: "prepare", surroundings }, nothingSchema);
  const runner: Recipient = { repository, name, ask: (request, body) => ask(request, receiptSchema, body) };
  const inventory = await ask({ ask: "inventory" }, inventorySchema);
  await ensureWorkspace(runner, sending, { inventory, head: await headContent(runner.repository) }, emit);
  if (flags.loop) await Promise.all(plan.proofs.map(prove));
  const { runnerToken } = keys;
  const tried = notify && (await ask({ ask: "notify", notify, runnerToken }, unreachableSchema));
  for (const text of tried?.warnings ?? []) emit({ type: "warning", text });

  const spec = { ...plan.spec, runnerToken, notify, carry, work };
  const { active } = await ask({ ask: "start", spec }, runnerStateSchema);
  if (!active) throw new SandboxError("the runner did not start the run");
  return active;
}

function withFlags(work: LoopSpec, flags: StartFlags): LoopSpec {
  const onRed = flags.onRed ?? work.policy.onRed ?? (flags.interactive ? "stop" : undefined);
  return { ...work, retry: flags.retry, policy: { ...work.policy, onRed } };
}

async function prove(proof: Proof): Promise<void> {
  const renew = `Put a valid ${proof.variable} in .env, then: docker compose up -d --force-recreate`;
  const failure = judgeProof({ ...proof, renew }, await ask({ ask: "prove", proof }, proofReplySchema), START);
  if (failure) throw failure;
}

async function withBacklog(repository: Repository, work: RunSpec["work"]): Promise<RunSpec["work"]> {
  if (work.job !== "loop" || work.source.from !== "files") return work;
  const read = await findBacklog(repository, work.source.path);
  const { backlog, files: found, at } = read;
  const link = [at, ...found].find(({ path, real }) => path !== real);
  if (link) throw new UsageError(`${link.path} has become a link to ${link.real}, which nobody has approved`);
  const onDisk = found.map(({ path, executable }) => {
    return { path, executable, base64: backlog.files.get(path)?.toString("base64") ?? "" };
  });
  const files = await withCommittedLineEnds(repository, onDisk, process.env);
  const reopened = await reopenedTasks(repository, read);
  return { ...work, source: { from: "files", path: backlog.path, files, reopened } };
}
