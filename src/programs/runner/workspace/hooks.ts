import { WORKSPACE } from "../../../wire/paths.js";
import { type CommandResult, runCommand } from "../process/command.js";
import { runTool } from "../process/tool.js";
import { moveOn, type Position, position, rollBackTo } from "./branch.js";
import { readFiles, removeFiles, writeFile } from "./files.js";
import { git, gitList } from "./git.js";
import { changes } from "./trees.js";

// The project's git hooks, for the commits that the runner makes. They are the agent's code, and run as checks do.

const HOOKS = ["pre-commit", "prepare-commit-msg", "commit-msg"] as const;
type Hook = (typeof HOOKS)[number];

/** Some projects run their whole test suite before a commit. */
const TIME_LIMIT_MS = 15 * 60_000;
const MESSAGE_FILE = ".git/COMMIT_EDITMSG";

/** A hook's refusal. `why` tells how it ended. */
export type Refusal = { hook: Hook; why: string; output: string };

export class Hooks {
  private constructor(
    private readonly installed: Hook[],
    private readonly good: string,
    private readonly signal: AbortSignal,
  ) {}

  /** Undefined where the project has no hook that can refuse a commit. */
  static async find(good: string, signal: AbortSignal): Promise<Hooks | undefined> {
    // The runner's own git has hooks turned off, so this asks a plain one.
    const folder = (await runTool(["git", "rev-parse", "--path-format=absolute", "--git-path", "hooks"])).stdout;
    const find = ["find", "-L", folder.toString().trimEnd(), "-maxdepth", "1", "-type", "f", "-executable"];
    const names = (await runTool([...find, "-printf", "%f/"], { accept: [0, 1] })).stdout.toString().split("/");
    const installed = HOOKS.filter((hook) => names.includes(hook));
    return installed.length > 0 ? new Hooks(installed, good, signal) : undefined;
  }

  /** Runs the pre-commit hook on the working tree, and returns the position with any changes that a formatter made. */
  async preCommit(at: Position): Promise<Position | Refusal> {
    if (!this.installed.includes("pre-commit")) return at;
    let result = await this.runOnStaged(at);
    // Some hooks refuse because they have just fixed a file, and pass the second time.
    if (!result.ok && result.after.tree !== at.tree && (await this.onlyEdits(at, result.after)))
      result = await this.runOnStaged(result.after);
    return result.ok ? result.after : { hook: "pre-commit", why: result.why, output: result.output };
  }

  /** The first of these messages that the hooks accept, as they have edited it. Otherwise, their last refusal. */
  async message(first: string, ...others: string[]): Promise<string | Refusal> {
    const result = await this.tryMessage(first);
    const [next, ...rest] = others;
    return typeof result === "string" || next === undefined ? result : this.message(next, ...rest);
  }

  /** Makes the working tree and the branch what they were. What the hooks changed is kept under a rescue ref. */
  async restore(to: Position): Promise<void> {
    const now = await position(this.good);
    if (now.tree === to.tree && now.head === to.head) await moveOn(now);
    else await rollBackTo(now, to, "left-by-hooks");
  }

  /** Stages the whole working tree, as hooks expect to find it. */
  async stage(at: Position): Promise<void> {
    await moveOn(at);
    await git(["read-tree", "--reset", at.tree]);
    await git(["update-index", "-q", "--refresh"], { accept: [0, 1] });
  }

  private async runOnStaged(at: Position): Promise<CommandResult & { after: Position }> {
    await this.stage(at);
    const result = await this.run("pre-commit");
    const after = await position(this.good);
    const added = (await changes(at.tree, after.tree)).filter(({ oldMode }) => oldMode === "000000");
    if (added.length === 0) return { ...result, after };
    // A cache or a report that the hook wrote and did not stage is no part of the commit.
    const staged = new Set(await gitList(["ls-files", "-z"]));
    await removeFiles(added.map(({ path }) => path).filter((path) => !staged.has(path)));
    return { ...result, after: await position(this.good) };
  }

  /** False where a hook has taken work away, as one that fails after `git stash` does. */
  private async onlyEdits(before: Position, after: Position): Promise<boolean> {
    const left = new Set((await changes(before.head, after.tree)).map(({ path }) => path));
    return (await changes(before.head, before.tree)).every(({ path }) => left.has(path));
  }

  private async tryMessage(message: string): Promise<string | Refusal> {
    const hooks = this.installed.filter((hook) => hook !== "pre-commit");
    if (hooks.length === 0) return message;
    await writeFile(MESSAGE_FILE, `${message}\n`);
    for (const hook of hooks) {
      const { ok, why, output } = await this.run(hook, MESSAGE_FILE, ...(hook === "commit-msg" ? [] : ["message"]));
      if (!ok) return { hook, why, output };
    }
    return (await readFiles(MESSAGE_FILE)).get(MESSAGE_FILE)?.toString().trim() || message;
  }

  private run(hook: Hook, ...args: string[]): Promise<CommandResult> {
    return runCommand({
      argv: ["git", "hook", "run", "--ignore-missing", hook, "--", ...args],
      // `git commit -m` sets these two for its hooks.
      env: { GIT_EDITOR: ":", GIT_INDEX_FILE: `${WORKSPACE}/.git/index` },
      timeout: TIME_LIMIT_MS,
      signal: this.signal,
    });
  }
}
