import type { Progress } from "../../base/progress.js";

// Written out rather than derived, so that no change inside can alter what is promised without a type error.
// Later releases may add fields, and types of event.

export type { Progress };

export type TaskStatus = "open" | "done" | "blocked";

export type StopReason = "done" | "blocked" | "iterations" | "time" | "cost" | "stalled" | "stopped" | "auth" | "error";

export type Options = {
  /** A folder in the repository. By default the process's own. */
  cwd?: string;
  /** Where credentials and Docker's address are found. By default the process's own. */
  env?: Record<string, string | undefined>;
  /** What the command line prints to stderr: what was detected, warnings, an image build. */
  onProgress?: (progress: Progress) => void;
};

export type SandboxOptions = Options & {
  /** By default the repository's only sandbox, and for `up` the branch's. */
  name?: string;
};

export type UpOptions = SandboxOptions & {
  template?: string;
  tasks?: string;
  prompt?: string;
  only?: string[];
  /** Reopens the blocked tasks. */
  retry?: boolean;
  /** Stays up for new tasks when none is left, until a limit or `stop` ends the run. */
  watch?: boolean;
  /** How often it looks, such as "30s". Implies `watch`. */
  watchInterval?: string;
  maxIterations?: number;
  maxTurns?: number;
  /** The agent's model, such as "opus". */
  model?: string;
  /** With `stop`, a check that is red before any change ends the run as `error`. By default the run continues. */
  onRed?: "stop" | "continue";
  /** Drops what earlier calls left remembered, other than `mount`. */
  forget?: boolean;
  /** Sends the uncommitted changes too, as one commit. */
  withChanges?: boolean;
  /** Shares the working tree instead of cloning it. */
  mount?: boolean;
  /** False sets the sandbox up, and starts no run. */
  loop?: boolean;
  /** Resolve once setup and the first checks are through and the model has answered, and leave the run going. */
  detach?: boolean;
  /** Asked with what sandbox.yaml lets past the walls, unless that is approved already. By default it is refused. */
  approve?: (lines: string[]) => boolean | Promise<boolean>;
  /** The next event waits for a promise that this returns. Texts are as the agent wrote them, escape codes and all. */
  onEvent?: (event: Event) => unknown;
  /** Stops following, and rejects with the signal's reason. The run goes on. */
  signal?: AbortSignal;
};

export type RunOptions = SandboxOptions & {
  /** By default the last. */
  run?: number;
};

export type EventOptions = RunOptions & {
  /** Stops following, and throws the signal's reason. The run goes on. */
  signal?: AbortSignal;
};

export type Event = { seq: number; time: string } & (
  | { type: "run.started"; run: number; backlog: string }
  | { type: "run.resumed" }
  | { type: "run.finished"; stopReason: StopReason; why: string; detail?: string }
  | { type: "notice"; level: "info" | "warning"; text: string }
  | { type: "setup.finished"; step: string; ok: boolean; ms: number }
  | { type: "iteration.started"; iteration: number; task: string; title: string; attempt: number }
  | { type: "agent.answering"; model?: string }
  | { type: "agent.text"; text: string }
  | { type: "agent.tool"; tool: string; summary: string }
  | { type: "check.finished"; name: string; passed: boolean; ms: number; output?: string; flaky?: boolean }
  | { type: "proxy.denied"; host: string; rule?: string }
  | { type: "iteration.finished"; iteration: number; task: string; result: IterationResult; reason?: string }
  | { type: "task.blocked"; task: string; reason: string }
  | { type: "wait.started"; until: number; why: string }
);

/** `void`: cut short by something that is not the task's fault. */
export type IterationResult = "done" | "progress" | "failed" | "gave-up" | "void";

export type Task = { id: string; title: string; status: TaskStatus };

export type Status = {
  name: string;
  state: "running" | "waiting" | "idle" | "interrupted" | "stopped";
  branch: string;
  /** Only while a setup step runs. */
  setup?: { step: string; startedAt: string };
  /** The last run. Null before the first. */
  run: {
    number: number;
    iterations: number;
    /** Null until it has ended. */
    stopReason: StopReason | null;
    why: string | null;
    /** In US dollars; null where the agent reports none. */
    cost: number | null;
    /** The models that have answered, where the agent names them. */
    models?: string[];
    /** `reason` says why the last attempt failed. `unchecked` marks a done task that no check covered, or that has `failedChecks`. */
    tasks: (Task & { reason?: string; unchecked?: boolean; failedChecks?: string[] })[];
    /** The checks that fail on the last good commit, that passed only at a second try, and that were left out. */
    checks?: { red: { name: string; cause?: string }[]; flaky: string[]; dropped: string[] };
  } | null;
};

/** Each is null where it cannot be known. */
export type Vitals = {
  /** In bytes. */
  memory: { used: number; limit: number } | null;
  /** The processes killed for want of memory since the container started. */
  oomKills: number | null;
  denials: { host: string; count: number }[] | null;
  /** The commits on the sandbox's branch that the repository lacks. */
  unfetched: number | null;
};

/** Where a sandbox's work is in the repository. */
export type Work = {
  branch: string;
  /** How many commits the runner has accepted, and how many lie on top of those. */
  checked: number;
  unchecked: number;
  /** False where a check was red or absent on any of the accepted commits. Undefined where that is not known. */
  allChecked?: boolean;
  /** Why the branch could not be moved. */
  stuck?: string;
  /** Full ref names: the last commit, the uncommitted changes, and what was set aside. */
  head?: string;
  wip?: string;
  rescues: string[];
  /** The path of the agent's notes. */
  feedback?: string;
};

/** What the proxy has refused of one host. `last` is in milliseconds since the epoch; `rules` would free it. */
export type Denial = { host: string; count: number; last: number; reasons: string[]; rules: string[] };
