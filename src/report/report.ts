import type { IterationResult, StopReason } from "../run/results.js";

// What `sandbox report --json` prints and the library gives, so it is written out and may only grow. Times are ISO
// 8601, and costs are in US dollars: null where the agent reports none. Any text may be the agent's own.

/** One run of a sandbox, and all the work that its branch held when that run ended. */
export type Report = {
  v: 1;
  name: string;
  /** NAME@N, which tells it from others that have had its name. */
  id: string;
  /** `unknown`: Docker does not answer, or does not have it, so this is the copy that was made at `asOf`. */
  state: "running" | "waiting" | "idle" | "interrupted" | "stopped" | "removed" | "unknown";
  asOf: string;
  run: ReportRun;
  /** Of the whole backlog. */
  counts: { done: number; blocked: number; open: number; total: number };
  work: ReportWork;
  /** Null where there is none, while the run goes on, and for an earlier run. */
  unchecked: UncheckedWork | null;
  /** The refs of what the workers other than the first have not landed, if there are any. */
  unlanded?: string[];
  blocked: BlockedTask[];
  flagged: Flag[];
  /** What this run finished, and what earlier ones left on the branch. */
  done: DoneTask[];
  open: OpenTask[];
  /** What the proxy refused in this run. `rule` is what `sandbox allow` takes. */
  denied: { host: string; rule: string | null; count: number }[];
  feedback: { time: string; about: string; text: string }[];
  timeline: Step[];
  /** With `up --pr`, as the run last saw it. */
  pullRequest?: PullRequestStatus | undefined;
};

/** `number`, `url` and `commit` are missing until it is opened. `problems` say why it is not current, and what to do. */
export type PullRequestStatus = { number?: number; url?: string; commit?: string; problems: string[] };

export type ReportRun = {
  number: number;
  /** The number of the sandbox's last run. */
  last: number;
  backlog: string;
  startedAt: string;
  /** The time of its last event. */
  endedAt: string;
  /** How long it ran, and how much of that it waited. */
  ms: number;
  waitedMs: number;
  iterations: number;
  /** Null until it has ended. */
  stopReason: StopReason | null;
  why: string | null;
  detail: string | null;
  cost: number | null;
  tokens: { input: number; output: number };
  /** The models that answered, where the agent names them. */
  models?: string[];
  warnings: string[];
  /** The checks that failed, and then passed on the same commit. */
  flaky: string[];
};

/** The commits up to the last good one. */
export type ReportWork = Change & {
  /** sandbox/NAME, or null where that does not hold them. */
  branch: string | null;
  /** Whether they are the last that were fetched under this name, which `sandbox merge NAME` takes. */
  latest: boolean;
  commits: number;
  /**
   * `ready`: nothing speaks against a merge. `look`: the `cautions` do. `merged`: HEAD has it all. `empty`: there is no
   * commit. `missing`: this repository does not have the commits.
   */
  verdict: "ready" | "look" | "merged" | "empty" | "missing";
  cautions: string[];
  /** Only where the work is not merged, and your HEAD has moved since it was checked. */
  behind?: Behind;
};

export type Behind = {
  /** The current branch. Null on a detached HEAD. */
  branch: string | null;
  /** How many of its commits the work lacks. */
  commits: number;
  /** Whether the work holds commits that you have amended, squashed or rebased since. */
  rewritten: boolean;
  /** The files in which a merge would conflict. */
  conflicts: string[];
};

/** What lies on top of the last good commit, and is no part of a merge. `ref` is as for a rescue. */
export type UncheckedWork = Change & { ref: string; commits: number; uncommitted: boolean };

/** `git diff FROM TO` shows it. */
export type Change = { from: string; to: string; files: FileChange[] };

/** The counts of lines are null for a binary file. */
export type FileChange = { path: string; renamedFrom?: string; added: number | null; removed: number | null };

export type Flag = {
  /**
   * `test`: a weakened one. `protected`: a file under `protect`. `runs`: it would run on your machine or in CI. `link`:
   * it leaves the tree. `source`: packages come from somewhere new. `dependency`: a new one.
   */
  kind: "test" | "protected" | "runs" | "link" | "source" | "dependency" | "other";
  path: string | null;
  what: string;
  /** The ids of the tasks that changed it. */
  tasks: string[];
};

type Effort = {
  id: string;
  title: string;
  iterations: number;
  /** How many of those were sent back because other work had landed first. */
  lostRaces?: number;
  /** The models that worked on it, with the latest last. An agent that names no model is given by its kind. */
  models?: string[];
  ms: number;
  cost: number | null;
};

export type DoneTask = Effort & {
  /** The run that finished it. */
  run: number;
  commits: { hash: string; subject: string }[];
  /** More than one where other tasks were worked on in between. */
  changes: Change[];
  /** The checks that passed on it. With none, no check covers it. */
  checks: string[];
  /** The checks that failed on it. They were red without it too, so they gated nothing. */
  failedChecks: string[];
  /** The checks that ran in the agent's workspace, and not in a clean checkout. */
  workspaceChecks?: string[];
  /** The runner gave itself this task, for a sync, a review comment or a failed CI run. It is in no backlog. */
  own?: true;
  /** The command that takes it back off the branch, while the sandbox exists. */
  reject?: string;
};

export type BlockedTask = Effort & {
  reason: string;
  /** Only where it waits for a decision of yours: what its agent asks, and the command that answers while that can be done. */
  question?: string;
  answer?: string;
  /** The last failing output. */
  output: string | null;
  /** The work that was set aside. `ref` is a hash once another sandbox has taken the ref's name. */
  rescue: (Change & { ref: string }) | null;
  /** The rules that would free what the proxy refused it, and the command that adds them while it exists. */
  denied: string[];
  allow: string | null;
};

/** `answered` marks a task that was blocked, and that you have reopened with `sandbox answer`. */
export type OpenTask = { id: string; title: string; why: string; answered?: boolean };

export type Step = {
  startedAt: string;
  ms: number;
  cost: number | null;
  /** The agent processes that it ran, as `sandbox logs --transcript` numbers them. */
  calls: number[];
  /** Only where the sandbox has several workers, and the step is that of one. */
  worker?: number;
} & (
  | {
      kind: "iteration";
      iteration: number;
      task: string;
      title: string;
      /** Null until it has ended. */
      result: IterationResult | null;
      reason: string | null;
      /** Its result is `progress`, because other work landed first and its own conflicts or fails with that. */
      lostRace?: boolean;
      /** Its result is `gave-up`, because its agent asked this. */
      question?: string;
      /** The model that did the work, as in a task's `models`. */
      model?: string;
      checks: { name: string; passed: boolean; ms: number; inWorkspace?: boolean }[];
    }
  /** `until` is when it was due to end. */
  | { kind: "wait"; reason: "usage-limit" | "reserve" | "backoff" | "cooldown" | "watch"; why: string; until: string }
  /** `checks` are those on the finished work, and `interrupted` lasts until the run was resumed. */
  | { kind: "setup" | "pick" | "review" | "checks" | "interrupted" }
);

export type IterationStep = Extract<Step, { kind: "iteration" }>;
