import { dirname, normalize } from "node:path/posix";
import { WORKSPACE } from "../../../wire/paths.js";
import { runTool } from "../process/tool.js";
import { removeFiles, writeFile } from "./files.js";
import { git, runGit } from "./git.js";
import { readRecord } from "./record.js";
import { isAbsent, stampOf } from "./stamps.js";
import { listChanges, treeOf } from "./trees.js";

export const FEEDBACK = "feedback.md";

export type Snapshot = {
  tree: string;
  /** Git's own messages about the files that it could not add. */
  omissions: string[];
};

export type SnapshotOptions = {
  /** Links to repositories, whose files are to be taken in their place. */
  unlinked?: string[];
  /** Has git read every tree of `head` and write one, which shows whether the repository is damaged. */
  thorough?: boolean;
};

/**
 * Sees the working tree as it is, through an index of our own. The agent's index and `.git/info/exclude` could
 * hide a change.
 */
export class Snapshots {
  /** The index as we left it. */
  private left: { stamp: string | undefined; tree: string } | undefined;
  private readonly env: { GIT_INDEX_FILE: string };

  constructor(readonly index: string) {
    this.env = { GIT_INDEX_FILE: `${WORKSPACE}/${index}` };
  }

  /** Whether the index is still as we left it, and equals this tree or commit. */
  holds(tree: string): boolean {
    return this.isUntouched() && this.left?.tree === treeOf(tree);
  }

  /** The tree to commit on top of `head`. The files that are never committed are in it as they are in `good`. */
  async take(head: string, good: string, { unlinked = [], thorough = false }: SnapshotOptions = {}): Promise<Snapshot> {
    const { env } = this;
    // Keeping the index spares hashing every file again, but only one that nobody else has touched will do.
    const isKept = this.isUntouched();
    if (!isKept) await removeFiles([this.index, `${this.index}.lock`].filter((path) => !isAbsent(path)));
    if (thorough || !this.holds(head)) await git(["read-tree", "--reset", head], { env });
    if (unlinked.length > 0) await git(["update-index", "--force-remove", "--", ...unlinked], { env });
    const added = await runGit(["add", "--all", "--ignore-errors"], { env, accept: [0, 1] });

    // Git writes the index only if it has found something.
    let tree = !thorough && this.holds(head) ? treeOf(head) : isKept && (await git(["write-tree"], { env }));
    if (!tree || (await differsInHeld(good, tree))) {
      const fromInput = ["--pathspec-from-file=-", "--pathspec-file-nul"];
      await git(["reset", "--quiet", "--no-refresh", ...fromInput, good], { env, input: heldFiles().join("\0") });
      tree = await git(["write-tree"], { env });
    }
    this.left = { stamp: stampOf(this.index), tree };
    const omissions = added.stderr
      .split("\n")
      .filter((line) => /^error: |^warning: (adding embedded|could not open)/.test(line));
    return { tree, omissions };
  }

  /** Makes the working tree, of which a snapshot has just been taken, equal another tree. */
  async checkOut(tree: string): Promise<void> {
    await git(["read-tree", "--reset", "-u", tree], { env: this.env });
    const written = await git(["write-tree"], { env: this.env });
    this.left = { stamp: stampOf(this.index), tree: written };
  }

  private isUntouched(): boolean {
    return this.left?.stamp !== undefined && this.left.stamp === stampOf(this.index);
  }
}

export function heldFiles(): string[] {
  return [FEEDBACK, ...readRecord().held];
}

async function differsInHeld(good: string, tree: string): Promise<boolean> {
  const held = new Set(heldFiles().map((path) => normalize(`${path}/.`)));
  const isHeld = (path: string): boolean => held.has(path) || (path !== "." && isHeld(dirname(path)));
  return (await listChanges(good, tree))?.some(({ path }) => isHeld(path)) ?? true;
}

const EXCLUDES = ".git/info/exclude";
let written: string | undefined;

/** Keeps the agent's own `git add` away from our files, and drops what the agent has hidden there. */
export async function writeExcludes(): Promise<void> {
  const { generated, patterns: usersOwn = "" } = readRecord();
  const patternFor = (path: string) => `/${path.replace(/[\\*?[ ]/g, "\\$&").replaceAll("\n", "?")}\n`;
  const patterns = usersOwn + [...heldFiles(), ...generated].map(patternFor).join("");
  if (written === `${stampOf(EXCLUDES)} ${patterns}`) return;
  // A fetch may be reading it.
  await writeFile(`${EXCLUDES}.new`, patterns);
  await runTool(["mv", "--no-target-directory", `${EXCLUDES}.new`, EXCLUDES]);
  written = `${stampOf(EXCLUDES)} ${patterns}`;
}
