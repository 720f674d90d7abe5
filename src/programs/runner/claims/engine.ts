import { createHash } from "node:crypto";
import type { ForeignClaim, ForeignClaims } from "../../../backlog/claim.js";
import type { ClaimStore } from "../../../backlog/claim-store.js";
import type { TaskSummary } from "../../../backlog/task.js";
import { storedTitles, titleWords, withoutRemarks } from "../../../run/backlog/titles.js";
import type { TaskState } from "../../../run/events.js";
import { isOwnTask } from "../../../run/own-tasks.js";
import { CLAIMS } from "../../../wire/paths.js";
import { isTrackerSource, type LoopSpec, type Neighbours, type SourceSpec, trackerLabel } from "../../../wire/spec.js";
import type { Journal } from "../journal.js";
import { branchGit } from "../landing/repository.js";
import { readRecord } from "../workspace/record.js";
import { Board, type Entry } from "./board.js";

/** The claims of the sandboxes on this engine. A look starts a process only for commits that it has not met. */
export class EngineClaims implements ClaimStore {
  private readonly working = new Map<string, string>();
  /** Whether each commit is in this sandbox, as it stood with the user's commits up to `base`. */
  private isHere = new Map<string, boolean>();
  private base: string | undefined;

  private constructor(
    private readonly journal: Journal,
    private readonly board: Board,
    private readonly keysOf: (task: Pick<TaskState, "id" | "title" | "reopened">) => TaskKeys,
  ) {
    journal.on("event", this.settle);
  }

  static async open(journal: Journal, work: LoopSpec, { name, existing }: Neighbours): Promise<EngineClaims> {
    const { run, tasks } = journal.state;
    const isNew = run === 1 && [...tasks.values()].every(({ settledIn }) => settledIn === undefined);
    const board = await Board.join(CLAIMS, {
      sandbox: name,
      existing,
      isNew,
      get retries() {
        return Boolean(work.retry || journal.state.isRetrying);
      },
    });
    return new EngineClaims(journal, board, taskKeys(work.source, readRecord().follows));
  }

  async look(): Promise<ForeignClaims> {
    const { board, keysOf } = this;
    const { tasks } = this.journal.state;
    await board.refresh();
    const found = new Map<string, Entry>();
    const note = (id: string, { key, earlier }: TaskKeys) => {
      const entry = [key, ...earlier].map((each) => board.foreignEntry(each)).find(Boolean);
      if (entry) found.set(id, entry);
    };
    for (const task of tasks.values()) {
      if (isOwnTask(task)) continue;
      const keys = keysOf(task);
      if (isOwnWork(task)) board.finish(keys.key, task.commits.at(-1)?.hash);
      else note(task.id, keys);
      for (const id of task.closedBlockers ?? []) if (!isOwnWork(tasks.get(id))) note(id, keysOf({ id, title: "" }));
    }
    await this.findCommits([...found.values()]);
    const foreignClaims = new Map<string, ForeignClaim>();
    for (const [id, { sandbox, state, commit }] of found) {
      const isMerged = state === "done" && (commit === undefined || this.isHere.get(commit));
      foreignClaims.set(id, isMerged ? { sandbox, state, merged: true } : { sandbox, state });
    }
    return foreignClaims;
  }

  async take(task: TaskState): Promise<boolean> {
    const { key } = this.keysOf(task);
    if (!this.board.take(key)) return false;
    this.working.set(task.id, key);
    return true;
  }

  async release(task: TaskState): Promise<void> {
    this.board.release(this.keysOf(task).key);
    this.working.delete(task.id);
  }

  async close(): Promise<void> {
    this.journal.off("event", this.settle);
    this.board.close();
  }

  /** In the same tick as the journal's line, so that a kill hardly ever lets the claim on a done task lapse. */
  private readonly settle = (): void => {
    for (const [id, key] of this.working) {
      const task = this.journal.state.tasks.get(id);
      if (task?.status === "open") continue;
      this.working.delete(id);
      if (task?.status === "blocked") this.board.block(key);
      else if (isOwnWork(task)) {
        this.board.finish(key, task?.commits.at(-1)?.hash);
        this.board.flush();
      } else this.board.release(key);
    }
  };

  /** Another sandbox's commits come here only with the user's own. */
  private async findCommits(entries: Entry[]): Promise<void> {
    const { base } = this.journal.state;
    if (base !== this.base) [this.base, this.isHere] = [base, new Map()];
    const asked = entries.flatMap(({ commit }) => (commit === undefined || this.isHere.has(commit) ? [] : commit));
    if (asked.length === 0) return;
    const input = `${asked.join("\n")}\n`;
    const types = (await branchGit(["cat-file", "--batch-check=%(objecttype)"], { input })).split("\n");
    for (const [index, commit] of asked.entries()) this.isHere.set(commit, types[index] === "commit");
  }
}

function isOwnWork(task: TaskState | undefined): boolean {
  return task?.status === "done" && task.settledIn !== undefined;
}

/** A task is claimed under `key`. Release 0.1.0 may have claimed it under one of the `earlier` keys. */
type TaskKeys = { key: string; earlier: string[] };

type Named = Pick<TaskSummary, "id" | "title" | "reopened">;

/** An issue is known by its number. A backlog file differs from branch to branch, and reuses its ids. */
export function taskKeys(source: SourceSpec, branch: string | undefined): (task: Named) => TaskKeys {
  const known = new Map<string, TaskKeys>();
  return (task) => {
    const name = JSON.stringify([task.id, task.title, task.reopened]);
    const keys = known.get(name) ?? keysOf(source, branch, task);
    known.set(name, keys);
    return keys;
  };
}

function keysOf(source: SourceSpec, branch: string | undefined, { id, title, reopened }: Named): TaskKeys {
  if (isTrackerSource(source)) {
    // Release 0.1.0, which had no other tracker, left github.com out of its keys.
    const backlog = trackerLabel(source).replace(/^github\.com\//, "");
    return { key: hash([backlog.toLowerCase(), id]), earlier: [] };
  }
  const place = [branch, source.from === "files" && source.path, id];
  const plain = withoutRemarks(title);
  // No claim from before a task was reopened holds.
  if (reopened) return { key: hash([...place, titleWords(plain), reopened]), earlier: [] };
  return {
    // That release dropped all between the first and the last bracket, so its keys for such titles name several tasks.
    key: hash([...place, titleWords(plain), ...(plain.includes("(") ? ["with brackets"] : [])]),
    earlier: storedTitles(id, title).map((stored) => hash([...place, titleWords(stored.replace(/\(.*\)/, ""))])),
  };
}

function hash(identity: unknown[]): string {
  return createHash("sha256").update(JSON.stringify(identity)).digest("base64url").slice(0, 16);
}
