import type { Flag, ReportWork } from "../../report/report.js";
import type { Options, SandboxOptions, Task, UpOptions, Work } from "./types.js";

/**
 * It is asked where any change is flagged, and nothing is done unless it returns true. Without it, a flagged change is
 * refused, except that an emptied test and the kind `other` are only warnings.
 */
export type Approval = (flagged: Flag[]) => boolean | Promise<boolean>;

type RequestOptions = {
  /** How long a busy run may take to get to the checks, such as "90s". By default 30 minutes. */
  wait?: string;
  /** Withdraws the request, and rejects with nothing changed. Where that is too late, the call resolves. */
  signal?: AbortSignal;
};

export type MergeOptions = SandboxOptions &
  RequestOptions & {
    /** Only finds out what it would do, and whether it can. */
    dryRun?: boolean;
    /** Rejects unless the report has no caution. Otherwise each caution is a warning to `onProgress`. */
    ifReady?: boolean;
    /** Runs the checks on the merged tree first, in the sandbox, and rejects with nothing changed if one fails. */
    verify?: boolean;
    /** Signs the commits with your git settings, and rejects with nothing changed if that fails. */
    sign?: boolean;
    approve?: Approval;
    /** Gets the setup and the checks, where any run. */
    onEvent?: UpOptions["onEvent"];
  };

export type Merge = {
  name: string;
  /** The current branch. Null on a detached HEAD. */
  into: string | null;
  /** `unchanged`: all of it is there already. `planned`: a dry run. */
  result: "merged" | "unchanged" | "planned";
  /** HEAD, before and after. */
  from: string;
  to: string;
  /** How many commits it brings, and how many files other than the backlog they change. */
  commits: number;
  files: number;
  /** Whether checks are known to have passed on all those commits. */
  allChecked: boolean;
  /** The checks that passed on the merged tree, where it was verified. */
  verified?: string[];
  /** True where `sign` has signed the commits that it brings or, in a dry run, would. */
  signed?: boolean;
  /** What the report says of the work before it is merged. */
  verdict: ReportWork["verdict"];
  cautions: string[];
  /** What is found in the diff, and what the runner flagged in each task. */
  flagged: { kind: Flag["kind"]; path: string; what: string }[];
  flaggedTasks: { task: string; what: string }[];
  /** `tasks` are those that it adds, or whose status it changes. */
  backlog: {
    path: string;
    tracked: boolean;
    tasks: (Task & { added: boolean })[];
    leftOut: string[];
    /** For a file that is only an export, the command that brings its changes into the database. */
    importCommand?: string;
  } | null;
  /** How many notes it appends to feedback.md. */
  notes: number;
  /** The submodules that are new or at another commit. A merge does not check them out. */
  submodules: string[];
};

/** `approve` and `onEvent` are as for `up`. The events are those of the setup and the checks. */
export type SyncOptions = SandboxOptions & RequestOptions & Pick<UpOptions, "approve" | "onEvent">;

export type Sync = {
  name: string;
  /** `assigned`: your commits conflict with the work or fail on it, and an agent of the run is to resolve that. */
  result: "synced" | "unchanged" | "assigned";
  /** Your branch, which is null on a detached HEAD, and its commit. */
  branch: string | null;
  commit: string;
  /** What happened, in a sentence. */
  why: string;
  /** The checks that passed on the result. */
  checks: string[];
  work: Work | null;
};

export type RejectOptions = SyncOptions & {
  task: string;
  /** It goes into the task's next prompt. */
  why: string;
  /** Whether to take back the later tasks that rest on it too. A function is asked with their ids. */
  withDependants?: boolean | ((dependants: string[]) => boolean | Promise<boolean>);
};

export type Rejection = {
  name: string;
  /** The ids of the tasks that were taken back and reopened. */
  tasks: string[];
  /** The checks that passed on the rest. */
  checks: string[];
  work: Work | null;
};

export type PullRequestOptions = SandboxOptions & {
  /** By default `origin`. */
  remote?: string;
  /** The name to push under. By default sandbox/NAME. */
  branch?: string;
  /** By default the current branch if it is pushed, else the repository's default one. */
  base?: string;
  title?: string;
  approve?: Approval;
};

export type PullRequest = {
  name: string;
  result: "opened" | "updated";
  number: number;
  url: string;
  draft: boolean;
  branch: string;
  base: string;
  commit: string;
  /** The pushed changes that a human should look at. */
  flagged: Flag[];
};

export type PruneOptions = Options & {
  /** Also unused images, and the leftovers of other repositories. */
  all?: boolean;
  dryRun?: boolean;
};

export type Pruning = {
  /** One that could not be removed has an `error`, and does not hold back the others. */
  items: {
    kind: "sandbox" | "container" | "network" | "volume" | "ref" | "image";
    name: string;
    why: string;
    bytes: number | null;
    removed: boolean;
    error?: string;
  }[];
  /** The sandboxes that stay. */
  spared: { name: string; why: string }[];
};
