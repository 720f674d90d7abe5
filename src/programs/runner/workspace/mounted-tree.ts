import type { Readable } from "node:stream";
import { SandboxError } from "../../../base/errors.js";
import { WORKSPACE } from "../../../wire/paths.js";
import type { Params } from "../../../wire/requests.js";
import { runTool } from "../process/tool.js";
import { addShallowEnds } from "./backup.js";
import { backUpBranch, pointAt, position } from "./branch.js";
import { git } from "./git.js";
import { readRecord, saveRecord } from "./record.js";
import { holdUntracked } from "./sent.js";
import { changedFiles } from "./trees.js";

/** The user has committed or switched in the mounted tree. The sandbox's repository follows, and no file changes. */
export async function adopt(
  { head, shallow, follows }: Params<"adopt">,
  pack: Readable,
  afterRun: number,
): Promise<void> {
  await git(["index-pack", "--stdin"], { input: pack });
  await addShallowEnds(shallow);
  await backUpBranch(head);
  await position(head);
  await pointAt(head);
  saveRecord({ ...readRecord(), base: head, follows, afterRun });
}

/** Learns which of the tree's files are not the sandbox's to commit or to roll back. Returns what is uncommitted. */
export async function uncommittedInTree({ ignored, patterns, sent }: Params<"uncommitted">): Promise<string[]> {
  if ((await runTool(["test", "-w", WORKSPACE], { cwd: "/", accept: [0, 1] })).code !== 0) {
    throw new SandboxError(
      "the agent cannot write to the mounted tree. One that root owns needs a file system with ACLs",
    );
  }
  const record = readRecord();
  saveRecord({ ...record, held: ignored, patterns });
  await holdUntracked(sent, record.base);
  const { head, tree } = await position(record.base);
  return changedFiles(head, tree);
}
