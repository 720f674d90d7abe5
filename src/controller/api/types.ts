import type { TaskStatus } from "../../backlog/task-status.js";
import type { Progress } from "../../base/progress.js";
import type { UpFlags } from "../../config/up-flags.js";
import type { Denial } from "../../egress/denials.js";
import type { IterationResult, StopReason } from "../../run/results.js";

// These types are published, so nothing that they import may lead to another package, such as zod.
// Later releases may add fields, and types of event.

export type { Denial, IterationResult, Progress, StopReason, TaskStatus };

export type Options = {
  /** A folder in the repository. By default the process's own. */
  cwd?: string;
  /** Where credentials and Docker's address are found. By default the process's own. */
  env?: Record<string, string | undefined>;
  /** Where the sandboxes run. By default what SANDBOX_ENGINE or your own config says, and else Docker. */
  engine?: "docker" | "podman" | "kubernetes";
  /** What the command line prints to stderr: what was detected, warnings, an image build. */
  onProgress?: (progress: Progress) => void;
};

export type SandboxOptions = Options & {
  /** By default the only sandbox or, of several, the current branch's. `up` always takes the branch's, and `remove` never. */
  name?: string;
};

/** Some of the repository's sandboxes, or all. */
export type SeveralOptions = Options & ({ names: string[] } | { all: true });

/** What came of one of several sandboxes. One that failed has an `error`, and has not held back the others. */
export type Outcome = { name: string; work?: Work; error?: Error };

export type UpOptions = SandboxOptions &
  UpFlags & {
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
  /** Leaves out what concerns only the other workers. */
  worker?: number;
  /** Stops following, and throws the signal's reason. The run goes on. */
  signal?: AbortSignal;
};

/** `worker` is given where the sandbox has several, and `checker` where it happened in the clean checkout. */
export type Event = { seq: number; time: string; worker?: number; checker?: boolean } & (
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
  | {
      type: "iteration.finished";
      iteration: number;
      task: string;
      result: IterationResult;
      reason?: string;
      /** The result is then `gave-up`. */
      question?: string;
      lostRace?: boolean;
    }
  | { type: "task.blocked"; task: string; reason: string; question?: string }
  | { type: "wait.started"; until: number; why: string }
);

export type Task = { id: string; title: string; status: TaskStatus };

export type Status<Run = RunStatus> = {
  name: string;
  state: "running" | "waiting" | "idle" | "interrupted" | "stopped";
  branch: string;
  /** Only while a setup step runs. */
  setup?: { step: string; startedAt: string };
  /** In a list of all repositories, `path` is where the sandbox was made. */
  repository: { id: string; path: string | null };
  createdAt: string | null;
  /** Whether each container is running. */
  containers: { agent: boolean; proxy: boolean };
  /** The last run. Null before the first. */
  run: Run | null;
};

/** The fields of a run's summary that are promised. */
export type RunStatus = {
  number: number;
  iterations: number;
  /** Null until it has ended. */
  stopReason: StopReason | null;
  why: string | null;
  /** In US dollars; null where the agent reports none. */
  cost: number | null;
  /** The models that have answered, where the agent names them. */
  models?: string[];
  /** With several workers, the task of each that has one. */
  workers?: { worker: number; task: string; isLanding: boolean }[];
  /** `reason` says why the last attempt failed. `unchecked` marks a done task that no check covered, or that has `failedChecks`. A blocked task with a `question` waits for `answer`. */
  tasks: (Task & { reason?: string; question?: string; unchecked?: boolean; failedChecks?: string[] })[];
  /** The checks that fail on the last good commit, that passed only at a second try, and that were left out. */
  checks?: { red: { name: string; cause?: string }[]; flaky: string[]; dropped: string[] };
  /** With `pr`. `number`, `url` and `commit` are missing until it is opened. `problems` say why it is not current. */
  pullRequest?: { number?: number; url?: string; commit?: string; problems: string[] };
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
  /** The services of each running member that has been set up. It is missing where there are none. */
  services?: {
    name: string;
    member: number | "checker";
    state: "idle" | "starting" | "listening" | "ready" | "completed" | "failed" | "unreachable";
    restarts: number;
  }[];
};

/** Where a sandbox's work is in the repository. */
export type Work = {
  branch: string;
  /** How many commits the runner has accepted, and how many lie on top of those. */
  checked: number;
  unchecked: number;
  /** False where a check was red or absent on any of the accepted commits. Undefined where that is not known. */
  allChecked?: boolean;
  /** Whether this fetch has moved the branch. */
  moved: boolean;
  /** Where it was moved because a sync has rebuilt it, the ref that keeps its old tip. */
  replaced?: string;
  /** Whether the user's own HEAD has the accepted commits already, be it squashed or rebased. */
  merged?: boolean;
  /** Why the branch could not be moved. The accepted commits are then at refs/sandbox/NAME/good. */
  stuck?: string;
  /** Full ref names: the last commit, the uncommitted changes, and what was set aside. */
  head?: string;
  wip?: string;
  rescues: string[];
  /** The path of the agent's notes. */
  feedback?: string;
  /** The folder with a copy of the backlog, where that is untracked. */
  backlog?: string;
};
