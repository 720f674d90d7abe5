import type { RepositoryApi } from "../../../backlog/trackers/github/api.js";
import type { Reviews } from "../../../backlog/trackers/github/reviews.js";
import type { PullRequests } from "../../../backlog/trackers/pull-requests.js";
import type { GitFolder } from "../../../git/git.js";
import type { RunEvent } from "../../../run/events.js";
import type { PullSpec } from "../../../wire/pull-request.js";
import type { Journal } from "../journal.js";
import type { ToolOptions } from "../process/tool.js";
import type { PullRecord } from "./record.js";
import type { RemoteBranch } from "./remote.js";

export type TakingIn = "asked" | "later" | { conflicts: string[] };

/** What the pull request needs of the sandbox that it is for. */
export type PullSandbox = {
  journal: Pick<Journal, "state" | "append" | "notice" | "on" | "off">;
  /** The options with which git runs in the coordinator's repository. */
  inBranch: ToolOptions & { cwd: string };
  recordFile: string;
  /** The user's commit that the branch rests on. */
  base(): string;
  events(run: number): AsyncIterable<RunEvent> | Iterable<RunEvent>;
  feedback(): string;
  /** Asks the run to check and land the commits that someone has pushed. */
  takeIn(pushed: string): Promise<TakingIn>;
};

export type PullContext = PullSandbox & {
  spec: PullSpec;
  /** The coordinator's repository again, for the code that is shared with the user's machine. */
  folder: GitFolder;
  record: PullRecord;
  save(): void;
  remote: RemoteBranch;
  api: RepositoryApi;
  pulls: PullRequests;
  reviews: Reviews;
};
