import type { Grant } from "../../egress/policy.js";
import type { RunState } from "../../run/state.js";
import type { Neighbours, TrackerSource } from "../../wire/spec.js";
import type { ClaimStore } from "../claim-store.js";
import type { NewTask, Task } from "../task.js";

/** A hosted service that holds a backlog. */
export interface Tracker {
  /** Its name in messages and prompts. */
  title: string;
  /** The repository that a git remote's URL names, if it is on this tracker. */
  parseRemote(url: string): string | undefined;
  /** Finds the user's token on this machine. `tokenRemedy` says what to do without one. */
  findToken(env: NodeJS.ProcessEnv): Promise<string | undefined>;
  tokenRemedy: string;
  /** The routes that the runner needs, with the credential that the proxy adds to them. */
  grants(repository: string, token: string): Grant[];
  /** The line of a commit message that closes an issue once the commit is merged. */
  closingTrailer(id: string): string;
  /** Tells the user how to remove a sandbox's claims by hand. */
  claimsRemedy(repository: string, claimant: Claimant): string;
  connect(source: Pick<TrackerSource, "repository" | "labels">, route: Route): Promise<TrackerClient>;
}

/** A repository's issues as a backlog. Every write is safe to repeat after a crash. Errors are those of failures.ts. */
export interface TrackerClient {
  /** The open issues with one of the labels. A failure throws: it never gives an empty list. */
  list(): Promise<Task[]>;
  comment(id: string, text: string): Promise<void>;
  close(id: string, comment: string): Promise<void>;
  create(task: NewTask): Promise<void>;
  /** Throws unless the token may comment on and close issues. It changes nothing. */
  requireWriteAccess(): Promise<void>;
  openClaims(run: ClaimingRun, options: ClaimOptions): ClaimStore;
  releaseClaims(claimant: Claimant): Promise<void>;
  dispose(): Promise<void>;
}

/** How to reach a tracker. */
export type Route = {
  /** It is missing in a sandbox, where the proxy adds it. */
  token?: string;
  /** `token` is the whole Proxy-Authorization header, and `noProxy` has the form of NO_PROXY. */
  proxy?: { uri: string; token?: string; noProxy?: string };
  /** These CAs are trusted beside the usual roots. */
  ca?: string[];
  signal?: AbortSignal;
};

/** Sandboxes with the same `place` share an engine, which knows better than a tracker which of them is alive. */
export type Claimant = Pick<Neighbours, "name" | "place">;
export type ClaimingRun = { state: RunState; notice(level: "warning", text: string): void };
export type ClaimOptions = {
  self: Claimant;
  /** Whether the runner closes a done task's issue, after which it needs no claim. */
  closes: boolean;
  /** Whether the run takes tasks that are blocked in another sandbox. */
  retries: boolean;
};
