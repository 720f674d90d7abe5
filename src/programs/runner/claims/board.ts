import { existsSync, readdirSync, rmSync } from "node:fs";
import type { ForeignClaim } from "../../../backlog/claim.js";
import { REMOVAL_NOTE } from "../../../wire/paths.js";
import { Ledger } from "./ledger.js";
import { Presence, type Session } from "./presence.js";

// The ledger's lines. One that starts with another word is a later release's, and is passed over.
//   join SESSION KERNEL SANDBOX      a run has started or resumed
//   working|blocked|free KEY SESSION
//   done KEY SESSION [COMMIT]
//   removed|merged SANDBOX           it is gone; `merged` if its work had reached the user's branch

const COMMIT_LENGTH = 20;

export type Entry = Pick<ForeignClaim, "sandbox" | "state"> & {
  session: string;
  commit?: string | undefined;
  /** It was written after this run had joined. */
  isRecent: boolean;
};

export type Joining = {
  sandbox: string;
  /** All of the repository's sandboxes on this engine. */
  existing: string[];
  /** It has finished nothing yet, so any claim in its name is an earlier sandbox's. */
  isNew: boolean;
  /** Whether it takes tasks that are blocked in another sandbox. */
  retries: boolean;
};

/** The claims of a repository's sandboxes on one engine, in a folder that only their runners reach. */
export class Board {
  private readonly entries = new Map<string, Entry>();
  /** Each sandbox's last session, and each session's sandbox. */
  private readonly members = new Map<string, Session>();
  private readonly names = new Map<string, string>();
  private alive = new Set<string>();
  private hasJoined = false;
  private readonly ledger: Ledger;
  private readonly presence: Presence;

  private constructor(
    private readonly folder: string,
    private readonly self: Joining,
  ) {
    this.ledger = new Ledger(`${folder}/ledger-v1`, (line) => this.apply(line));
    this.presence = new Presence(`${folder}/alive`);
  }

  static async join(folder: string, self: Joining): Promise<Board> {
    const board = new Board(folder, self);
    try {
      await board.enter();
    } catch (error) {
      board.close();
      throw error;
    }
    return board;
  }

  /** Learns what the others have done since the last time. Returns the names of those that are running. */
  async refresh(): Promise<string[]> {
    this.takeRemovals();
    const others = [...this.members].filter(([name]) => name !== this.self.sandbox);
    const answers = await Promise.all(others.map(([, session]) => this.presence.isAlive(session)));
    const dead = new Set(others.flatMap(([, { id }], index) => (answers[index] ? [] : id)));
    // What one wrote just before it ended must be known along with its end.
    this.ledger.catchUp();
    const running = [...this.members].filter(([name, { id }]) => name !== this.self.sandbox && !dead.has(id));
    this.alive = new Set(running.map(([, { id }]) => id));
    return running.map(([name]) => name).sort();
  }

  /** The claim of another sandbox that holds, as of the last refresh. */
  foreignEntry(key: string): Entry | undefined {
    const entry = this.entries.get(key);
    if (!entry || entry.sandbox === this.self.sandbox) return undefined;
    if (entry.state === "done") return entry;
    if (entry.state === "working") return this.alive.has(entry.session) ? entry : undefined;
    // Otherwise each sandbox in turn would spend its attempts on the task, as the one before it ends.
    return !this.self.retries && (entry.isRecent || this.alive.has(entry.session)) ? entry : undefined;
  }

  /** Whether the task is this sandbox's now. */
  take(key: string): boolean {
    this.ledger.add(this.line("working", key), () => !this.foreignEntry(key));
    return !this.foreignEntry(key);
  }

  release(key: string): void {
    this.ledger.add(this.line("free", key), () => this.isWorkingOn(key));
  }

  block(key: string): void {
    this.ledger.add(this.line("blocked", key), () => this.isWorkingOn(key));
  }

  /** Safe to repeat. Where two have done a task, the claim of the first stands. */
  finish(key: string, commit = ""): void {
    const isWanted = () => this.entries.get(key)?.state !== "done";
    if (isWanted()) this.ledger.add(`${this.line("done", key)} ${commit.slice(0, COMMIT_LENGTH)}`.trim(), isWanted);
  }

  flush(): void {
    this.ledger.flush();
  }

  /** Lets the unfinished claims lapse. */
  close(): void {
    this.presence.close();
  }

  private async enter(): Promise<void> {
    const { sandbox, existing, isNew } = this.self;
    const running = await this.refresh();
    // These were removed while no container could be told. One that runs was made after `existing` was listed.
    for (const [name, session] of [...this.members]) {
      const isGone = name === sandbox ? isNew : !existing.includes(name) && !running.includes(name);
      if (isGone) this.ledger.add(`removed ${name}`, () => this.members.get(name) === session);
    }
    const earlier = this.members.get(sandbox);
    if (earlier) this.presence.forget(earlier);
    const { id, kernel } = this.presence.session;
    this.ledger.add(`join ${id} ${kernel} ${sandbox}`);
    this.hasJoined = true;
  }

  /** `rm` can leave a file in the folder, but cannot add to the ledger. */
  private takeRemovals(): void {
    this.ledger.catchUp();
    for (const file of readdirSync(this.folder)) {
      const [, how, name = ""] = REMOVAL_NOTE.exec(file) ?? [];
      if (!how) continue;
      // A new sandbox of that name takes the note away before it joins.
      const path = `${this.folder}/${file}`;
      this.ledger.add(`${how} ${name}`, () => this.members.has(name) && existsSync(path));
      rmSync(path, { force: true });
    }
  }

  private apply(line: string): void {
    const [word, ...rest] = line.split(" ");
    if (word === "join") {
      const [id = "", kernel = "", name = ""] = rest;
      this.alive.delete(this.members.get(name)?.id ?? "");
      this.alive.add(id);
      this.members.set(name, { id, kernel });
      this.names.set(id, name);
    } else if (word === "working" || word === "blocked" || word === "done") {
      const [key = "", session = "", commit] = rest;
      const sandbox = this.names.get(session) ?? "";
      this.entries.set(key, { sandbox, state: word, session, commit, isRecent: this.hasJoined });
    } else if (word === "free") this.entries.delete(rest[0] ?? "");
    else if (word === "removed" || word === "merged") this.remove(rest[0] ?? "", word === "merged");
  }

  private remove(name: string, isMerged: boolean): void {
    const session = this.members.get(name);
    if (session) this.presence.forget(session);
    this.members.delete(name);
    // A run that is going on has the backlog as it was before the merge, and would do those tasks again.
    const keepsDone = isMerged && this.hasJoined;
    for (const [key, { sandbox, state }] of this.entries) {
      if (sandbox === name && !(keepsDone && state === "done")) this.entries.delete(key);
    }
  }

  private isWorkingOn(key: string): boolean {
    const entry = this.entries.get(key);
    return entry?.session === this.presence.session.id && entry.state === "working";
  }

  private line(word: string, key: string): string {
    return `${word} ${key} ${this.presence.session.id}`;
  }
}
