import type { Duplex, Readable, Writable } from "node:stream";
import type { Emit } from "../base/progress.js";
import type { EgressPolicy } from "../egress/policy.js";
import type { Rule } from "../egress/rule.js";
import type { BuildNetwork } from "../image/network.js";
import type { ImagePlan } from "../image/plan.js";
import type { Member, MemberLink } from "../wire/members.js";
import type { Finding } from "./finding.js";
import type { Identity, ProxySpec, SandboxSpec } from "./spec.js";
import type { StandIn } from "./stand-in.js";

/** What it takes to work in a sandbox that something else has started. A Compose project offers only this. */
export interface BasicEngine {
  /** The members besides worker 1 that the sandbox has, running or not: its workers in order, and then the checker. */
  members(id: Identity): Promise<Member[]>;
  /** Connects to a member's runner. Undefined unless that member is running. */
  connect(id: Identity, member: Member): Promise<RunnerConnection | undefined>;
  /**
   * Connects to a runner that is started for this one connection and only reads, so that it works whether the member
   * is running, stuck or stopped. Undefined where the member has no volumes. It throws `NoRoom` where a quota refuses it.
   */
  connectReader(id: Identity, member: Member): Promise<RunnerConnection | undefined>;
  /** The state of worker 1. Throws where the engine itself no longer answers. */
  runnerState(id: Identity): Promise<"running" | "stopped" | "out-of-memory">;
  /** Of an engine that restarts worker 1 by itself: waits for that, and gives false where it is not going to. */
  awaitRestart?(id: Identity, signal: AbortSignal | undefined): Promise<boolean>;
  /** What messages call it. */
  readonly name: string;
  readonly address: string;
  /** Whether the engine is on this machine, and so sees its files and sleeps with it. */
  readonly isLocal: boolean;
}

/** Where sandboxes run. An engine is right when it passes the shared tests of walls and recovery. */
export interface Engine extends BasicEngine {
  readonly images: ImageStore;
  /** Its sandboxes may be on different machines, so they share neither their downloads nor their claims. */
  readonly sharesNoVolume?: boolean;
  /** Its images have to be built on another engine. */
  readonly buildsNoImage?: boolean;
  facts(): Promise<EngineFacts>;
  /** Of an engine that is told in manifests what to make: those that `ensure` would apply, as YAML. */
  manifests?(spec: SandboxSpec): Promise<string>;

  /** The sandboxes of one repository or of all, ordered by name. */
  list(repository?: string): Promise<Observed[]>;
  /** Makes whatever is missing or differs, and leaves the sandbox running. It may replace the runners. */
  ensure(spec: SandboxSpec, emit: Emit): Promise<MemberAddress[]>;
  /** Does the same for the proxy alone, which is safe while a run is going on. */
  ensureProxy(id: Identity, spec: ProxySpec): Promise<void>;
  /** Starts the other members that have stopped, as they are, and returns them. It is safe during a run. */
  startMembers(id: Identity): Promise<Member[]>;
  /** Of an engine on which even an idle member holds a share of a node: stops these, and keeps their volumes. */
  freeMembers?(id: Identity, members: Member[]): Promise<void>;
  /** Starts passing the commits of a sandbox that mounts a working tree on to that tree's repository. */
  publishCommits(spec: SandboxSpec, start: { branch: string; base: string; head: string }): Promise<void>;
  /** Stops the sandbox, and keeps its volumes. */
  stop(id: Identity): Promise<void>;
  /** Deletes the sandbox. The repository's other sandboxes learn that its claims are over, and whether it was merged. */
  destroy(id: Identity, outcome: { isMerged: boolean }): Promise<void>;

  /** Undefined while the proxy is not running. */
  openProxy(id: Identity): Promise<ProxyControl | undefined>;
  /** The lines of the proxy's access log, oldest first. It works where the proxy is stopped or gone. */
  proxyLog(id: Identity): AsyncIterable<string>;
  /** Reads one of the runner's small files even where the runner is stuck or stopped, so that a list stays quick. */
  readStatusFile(id: Identity, path: string): Promise<string | undefined>;
  /** Starts a command as the agent would run it. Undefined unless that member is running. */
  exec(id: Identity, member: Member, argv: string[], terminal?: Terminal): Promise<Process | undefined>;
  /** Of all members together. Undefined where worker 1 is stopped, or the engine does not count. */
  memory(id: Identity): Promise<Memory | undefined>;

  examineEngine(): Promise<Finding[]>;
  /** Tries the walls from inside each running member. With a policy, it also looks for that policy's credentials. */
  examineWalls(id: Identity, policy: EgressPolicy | undefined): Promise<Finding[]>;
  /** The bytes that each of these sandboxes takes on disk, where the engine says. */
  diskUsage(ids: Identity[]): Promise<(number | null)[]>;
  /** What no sandbox uses any more, of one repository or of all. */
  leftovers(repository?: string): Promise<Leftover[]>;
  startStandIn(standIn: StandIn): Promise<void>;
  removeStandIn(standIn: StandIn): Promise<void>;
}

/** Where worker 1 reaches another member, and the address by which the proxy knows that member. */
export type MemberAddress = Omit<MemberLink, "secret">;

export type EngineFacts = {
  version: string;
  memory: number;
  cpus: number;
  runtimes: string[];
  /** A rootless engine has only the controllers that its user was given, and some kernels boot without one. */
  canLimit: { memory: boolean; pids: boolean; cpus: boolean };
  /** A cluster has no size to share out, and cannot list its runtimes. This is what each member gets there by default. */
  memberMemory?: number;
};

/** What an engine knows of a sandbox without asking its runner. */
export type Observed = {
  identity: Identity;
  /** It is stored in a format that this release does not know. */
  isForeign: boolean;
  createdAt: string | null;
  /** The working tree in which it was made, which may have moved since. */
  projectPath: string | undefined;
  /** The working tree that it shares, with --mount. */
  mountedTree: string | undefined;
  /** Undefined where only the volumes are left. */
  agent: { isRunning: boolean; image: string } | undefined;
  isProxyRunning: boolean;
};

export type RunnerConnection = {
  stream: Duplex;
  /** What the engine can add to the error when the stream ends early. */
  explainLoss(): { detail?: string; remedy?: string };
  close(): Promise<void>;
};

/** The proxy's CA certificate, and the token by which the proxy tells the runner from the agent. */
export type ProxyKeys = { ca: string; runnerToken: string };

export type ProxyControl = {
  keys: ProxyKeys;
  /** False where the proxy has restarted and still waits for its rules. */
  isServing: boolean;
  /** Returns once the proxy enforces the change. Without a policy, the one in force stays. Added rules always stay. */
  configure(change: { policy?: EgressPolicy; allow?: Rule[] }): Promise<void>;
};

export type TerminalSize = { rows: number; columns: number };
export type Terminal = TerminalSize & { type: string };

/** A process in a sandbox. Read both outputs, or it stalls. With a terminal, all output comes on stdout. */
export type Process = {
  stdin: Writable;
  stdout: Readable;
  stderr: Readable;
  /** Call it once the output has ended. */
  exitCode(): Promise<number>;
  resize(size: TerminalSize): Promise<void>;
  /** Lets go of the process, which goes on. */
  detach(): void;
};

/** In bytes. */
export type Memory = { used: number; limit: number };

/** Where an image comes from if the engine lacks it: the repository, if there is one, and else a build. */
export type ImageSource = { repository: string | undefined; network: BuildNetwork };

export type StoredImage = { id: string; names: string[]; bytes: number; created: number };

export interface ImageStore {
  isUpToDate(plan: ImagePlan, emit: Emit): Promise<boolean>;
  ensure(plan: ImagePlan, source: ImageSource, emit: Emit): Promise<void>;
  build(plan: ImagePlan, options: { network: BuildNetwork; cache: boolean }, emit: Emit): Promise<void>;
  /** Gives the image the name by which another machine can pull it, and returns that name. */
  nameIn(repository: string, plan: ImagePlan): Promise<string>;
  /** Returns the image's name in the registry. */
  push(plan: ImagePlan, repository: string, emit: Emit): Promise<string>;
  /** The images that sandbox has built or pulled, for any project, newest first. */
  list(): Promise<StoredImage[]>;
  unused(): Promise<Leftover[]>;
}

export type Leftover = {
  kind: "container" | "network" | "volume" | "image";
  name: string;
  why: string;
  /** Null where it takes no room to speak of, or the engine does not say. */
  bytes: number | null;
  /** Throws where it has come into use since it was listed. */
  remove(): Promise<void>;
};
