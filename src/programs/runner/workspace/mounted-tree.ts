import type { Readable } from "node:stream";
import { SandboxError } from "../../../base/errors.js";
import { WORKSPACE } from "../../../wire/paths.js";
import type { Params, Reply } from "../../../wire/requests.js";
import { lastRun } from "../begin-run.js";
import { runTool } from "../process/tool.js";
import { addShallowEnds } from "./backup.js";
import { backUpBranch, pointAt, position } from "./branch.js";
import { git } from "./git.js";
import { lastGood, readRecord, saveRecord } from "./record.js";
import { repairRepository } from "./repair.js";
import { holdUntracked } from "./sent.js";
import { changedFiles } from "./trees.js";

/** The user has committed or switched in the mounted tree. The sandbox's repository follows, and no file changes. */
export async function adoptBranch({ head, shallow, follows }: Params<"adopt">, pack: Readable): Promise<void> {
  const last = await lastRun();
  const why = "your branch moved while the run was interrupted";
  if (last && !last.state.ending) last.append({ type: "run.finished", stopReason: "stopped", why });
  await git(["index-pack", "--stdin"], { input: pack });
  await addShallowEnds(shallow);
  await backUpBranch(head);
  await position(head);
  await pointAt(head);
  saveRecord({ ...readRecord(), base: head, restsOn: head, follows, afterRun: last?.run ?? 0 });
}

/** Learns which of the tree's files are not the sandbox's to commit or to roll back. Returns what is uncommitted. */
export async function listUncommitted({
  ignored,
  patterns,
  sent,
}: Params<"uncommitted">): Promise<Reply<"uncommitted">> {
  const last = await lastRun();
  await repairRepository(readRecord().restsOn ?? lastGood(last && { number: last.run, good: last.state.good }));
  if ((await runTool(["test", "-w", WORKSPACE], { cwd: "/", accept: [0, 1] })).code !== 0) {
    throw new SandboxError(
      "the agent cannot write to the mounted tree. One that root owns needs a file system with ACLs",
    );
  }
  const record = readRecord();
  const resumes = last !== undefined && !last.state.ending;
  // The agent may have been interrupted with .gitignore changed.
  const held = [...new Set([...ignored, ...(resumes ? record.held : [])])];
  saveRecord({ ...record, held, patterns });
  await holdUntracked(sent, record.base);
  const { head, tree } = await position(record.base);
  return { uncommitted: await changedFiles(head, tree), resumes };
}
