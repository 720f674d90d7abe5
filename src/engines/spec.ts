import type { Member } from "../wire/members.js";

// A sandbox as plain data: what the controller asks of an engine.

/** Which sandbox: the random id of its repository, and its name there. */
export type Identity = { repository: string; name: string };

export type SandboxSpec = {
  identity: Identity;
  /** The working tree in which the sandbox is made. */
  projectPath: string;
  /** What each member is made from, and its share of the limits. */
  agent: AgentContainerSpec;
  /** The members besides worker 1, which every sandbox has. */
  members: Member[];
  /** The bytes that all members are meant to take together. */
  memory: number;
  proxy: ProxySpec;
  /** Each member gets a set of its own. */
  services?: ServiceSpec[] | undefined;
  /** With --mount. */
  tree?: MountedTree | undefined;
};

/** `loopbackHosts` are the names under which the project expects its databases and its app. They lead to the member. */
export type AgentContainerSpec = {
  image: string;
  /** The config's image.repository, for an engine whose nodes pull the images themselves. */
  repository?: string | undefined;
  limits: ResourceLimits;
  loopbackHosts: string[];
};

/** `memory` is in bytes, and includes swap. `runtime` is a container runtime such as gVisor. */
export type ResourceLimits = { memory: number; pids: number; cpus?: number | undefined; runtime?: string | undefined };

/** A container that the project's tests need. What is left undefined is as its image has it. */
export type ServiceSpec = {
  name: string;
  image: string;
  /** The names that lead to it, its own first. */
  hosts: string[];
  hostname: string;
  env: Record<string, string>;
  entrypoint?: string[] | undefined;
  command?: string[] | undefined;
  user?: string | undefined;
  workdir?: string | undefined;
  /** The TCP ports on which it is said to listen, and those of its member that lead there. */
  ports: number[];
  published: number[];
  controlPort: number;
  /** `test` is in Docker's form, which starts with CMD, CMD-SHELL or NONE. `timeout` is in milliseconds. */
  health: { test?: string[] | undefined; timeout: number };
  /** Another service waits for it to end. */
  isJob: boolean;
  /** Where it keeps data, and where it gets files of the repository. Other files make it another service. */
  folders: string[];
  files: string[];
  filesHash: string;
};

export type ProxySpec = {
  image: string;
  repository?: string | undefined;
  /** The engine's network through which the proxy reaches the outside, if not the default one. */
  uplink?: string | undefined;
  /** Whether a rule, a webhook or the parent proxy names the engine's own machine. */
  reachesEngineHost: boolean;
};

/** A working tree that the sandbox shares, and the parts of it that the sandbox keeps private copies of. */
export type MountedTree = {
  path: string;
  gitDir: string;
  /** Folders of dependencies, from the top of the tree. */
  folders: string[];
  submodules: string[];
  /** The file on this machine that the sandbox sees as its .env. */
  envFile?: string | undefined;
};
