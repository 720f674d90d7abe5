import type { ForeignClaims } from "../backlog/claim.js";
import type { AgentResult, Session, UsageWindow } from "../wire/agent.js";
import type { BranchRequest } from "../wire/branch-request.js";
import type { Member } from "../wire/members.js";
import type { PullStatus } from "../wire/pull-request.js";
import type { RunPolicy } from "../wire/spec.js";
import type { EventOf, LandedTask, Submission, TaskState, Wait } from "./events.js";
import type { StopReason } from "./results.js";

export type OpenIteration = {
  iteration: number;
  task: string;
  head: string;
  tree: string;
  /** The findings of a review that were in its prompt. */
  remarks?: string;
  /** How many of the notes for the whole run its agent has been given. */
  notesRead?: number;
  /** The user has changed or deleted the task since, so this work must not land as it is. */
  isOutdated?: boolean;
  /** Missing while the agent runs, and where the runner died before it ended. */
  result?: AgentResult;
  /** `seq` orders the queue, and `groupSize` is the most tasks that it may be checked among. */
  queued?: Submission & { seq: number; groupSize: number };
};

type Calling = Pick<EventOf<"agent.started">, "kind" | "rank">;

export type WorkerState = {
  /** The agent of its latest call. */
  calling?: Calling;
  open?: OpenIteration;
  /** The task whose work lies in its clone and has not landed. */
  pending?: string;
  /** The task of its latest iteration. */
  last?: string;
  /** The same task, if that iteration lost a race. */
  lostRaceTask?: string;
  picked?: string;
  /** The files that conflict in its clone, until an agent that was told of them has answered. */
  conflicts?: string[];
  /** Its own commit that has landed, until its clone has caught up with the branch. */
  landed?: string;
  /** It was rolled back, so its database and setup's output may still reflect commits that are gone. */
  rolledBack?: boolean;
  /** Its last iteration, if a usage limit or an outage cut it short. The next one on that task resumes the session. */
  cut?: Pick<OpenIteration, "task" | "isOutdated"> & {
    session: Session;
    kind?: Calling["kind"];
    from?: Pick<OpenIteration, "head" | "tree">;
  };
};

/** The result of an earlier iteration, which later prompts quote. */
type IterationNote = { iteration: number; task: string; result: string; reason?: string; message: string };

/** An iteration that failed, or in which the agent gave up. */
export type FailedAttempt = { task: string; reason: string; failedChecks?: string[] };

/** The model or the backlog could not be reached, `count` times in a row. */
export type Outage = { count: number; at: number; why: string; limited: boolean; resetsAt?: number };

/** All that is known of a run: the sum of its events. Times are in milliseconds since the epoch. */
export type RunState = {
  run: number;
  backlog: string;
  policy?: RunPolicy;
  startedAt: number;
  /** The time of the last event, and how long the run lay interrupted or asleep before that. */
  lastAt: number;
  downtime: number;
  interrupted: boolean;
  stopping?: "after-iteration" | "now";
  /** Something that no further iteration can get past. */
  fatal?: { reason: StopReason; why: string; remedy?: string };
  ending?: EventOf<"run.finished">;

  /** The last good commit, and the one of the last review. */
  good: string;
  reviewed: string;
  /** The last good commit when the review that is under way began. */
  reviewing?: string;
  /** The user's commit that the branch started from, or was last brought up to. An earlier release did not say. */
  base?: string;
  /** What the user has asked of the branch, oldest first. */
  requests: BranchRequest[];
  /** The ids of those that the user has taken back. Their checks may still be running. */
  withdrawn: Set<string>;
  /** The checks that have passed on a good commit. Only these can fail an attempt. */
  green: Set<string>;
  /** The checks that had failed before the loop began, or that were later found broken. */
  red: Set<string>;
  /** The checks that fail on the last good commit, each with its cause where that is known. */
  failing: Map<string, string | undefined>;
  flaky: Set<string>;
  dropped: Set<string>;
  /** By check, the tasks whose work was accepted without it since it last passed. */
  skipped: Map<string, Set<string>>;
  /** The latest good commit on which a check was red, or that no check covered. */
  lastUnchecked?: string;
  /** Setup and the first round of checks are over. */
  ready: boolean;
  /** The checks that failed when all were run on the finished work. */
  finalFailures?: string[];

  /** In the backlog's order. */
  tasks: Map<string, TaskState>;
  openEnded: boolean;
  /** The backlog must be read again before a task is chosen. */
  stale: boolean;
  /** Once an agent has used up its share of the budget, fewer work at once, and each gets more. */
  affordable?: number | undefined;
  /** `up` has asked for the backlog to be read, so that does not wait for the iteration's end. */
  isReadUrgent?: boolean;
  /** `up --retry` has joined the run, which from then on takes tasks that are blocked in another sandbox. */
  isRetrying?: boolean;
  /** The blocked tasks that the user has reopened in this run. */
  reopened: Set<string>;
  /** The user's notes for every task, and how many of them an iteration has had. */
  notes: string[];
  notesRead: number;
  /** The other sandboxes' claims. It is undefined where tasks are not claimed. */
  foreignClaims?: ForeignClaims;
  /** The tasks that this sandbox has claimed since the run started or resumed. */
  claimed: Set<string>;
  /** The tasks whose agent says that they are blocked, until they are. */
  gaveUp: Set<string>;
  /** The done tasks of earlier runs that have left the backlog. */
  landed: LandedTask[];

  /** By number, the workers that have had an event. */
  workers: Map<number, WorkerState>;
  /** When the coordinator lost each member that it cannot reach. */
  lost: Map<Member, number>;
  /** How often in a row a cluster has restarted a container, with no iteration finished. */
  restarts: { ofRun: number; byTask: Map<string, number> };
  /** The highest number of an iteration that counted. */
  lastIteration: number;
  iterations: number;
  calls: number;
  sinceReview: number;
  /** The iterations in a row that changed nothing. */
  stalls: number;
  /** The failed attempts since an iteration last ended as `done` or `progress`. */
  failedAttempts: FailedAttempt[];
  /** The questions since then, or since a task was reopened. */
  questions: number;
  lastIterationAt?: number;
  recentIterations: IterationNote[];
  /** The last review's findings, until they have been in an iteration's prompt. */
  remarks?: string;
  /** The cost in US dollars. It is undefined until an agent reports one. */
  cost?: number;
  tokens: { input: number; output: number };
  windows: UsageWindow[];
  /** The models that have answered. Undefined until one is named. */
  models?: string[];
  /** The models that tasks have asked for in vain. */
  refusedModels?: string[];
  /** `first` is a usage limit that the fallback covers, and `fallback` is that agent's own outage. */
  outages: { model?: Outage; first?: Outage; fallback?: Outage; backlog?: Outage };
  waiting?: Wait;
  /** By webhook, why the last notification that was given up did not arrive. */
  undelivered?: Record<string, string>;
  /** The pull request of `up --pr`. */
  pull?: PullStatus;
};

export function emptyState(): RunState {
  return {
    run: 0,
    backlog: "",
    startedAt: 0,
    lastAt: 0,
    downtime: 0,
    interrupted: false,
    good: "",
    reviewed: "",
    green: new Set(),
    red: new Set(),
    failing: new Map(),
    flaky: new Set(),
    dropped: new Set(),
    skipped: new Map(),
    ready: false,
    tasks: new Map(),
    openEnded: false,
    stale: true,
    reopened: new Set(),
    notes: [],
    notesRead: 0,
    claimed: new Set(),
    requests: [],
    withdrawn: new Set(),
    gaveUp: new Set(),
    landed: [],
    workers: new Map(),
    lost: new Map(),
    restarts: { ofRun: 0, byTask: new Map() },
    lastIteration: 0,
    iterations: 0,
    calls: 0,
    sinceReview: 0,
    stalls: 0,
    failedAttempts: [],
    questions: 0,
    outages: {},
    recentIterations: [],
    tokens: { input: 0, output: 0 },
    windows: [],
  };
}
