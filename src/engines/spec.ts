import { ENGINE_HOST } from "../egress/host.js";
import { AGENT_HOME, DATA, HANDOVER, NODE, PROXY_LOG, RUNNER, STATE, WORKSPACE } from "../wire/paths.js";
// A sandbox as plain data: what the controller asks of an engine.

/** Which sandbox: the random id of its repository, and its name there. */
export type Identity = { repository: string; name: string };

export type SandboxSpec = {
  identity: Identity;
  /** The working tree in which the sandbox is made. */
  projectPath: string;
  agent: AgentContainerSpec;
  proxy: ProxySpec;
  /** With --mount. */
  tree?: MountedTree | undefined;
};

/** `loopbackHosts` are the names under which the project expects its databases. */
export type AgentContainerSpec = { image: string; limits: ResourceLimits; loopbackHosts: string[] };

/** `memory` is in bytes, and includes swap. `runtime` is a container runtime such as gVisor. */
export type ResourceLimits = { memory: number; pids: number; cpus?: number | undefined; runtime?: string | undefined };

export type ProxySpec = {
  image: string;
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

// The containers of a sandbox, in no engine's terms. Each engine renders them, so their walls are written only here.

/** A volume is named by its role in the sandbox. It starts with the image's files at its path, unless `startsEmpty`. */
export type Mount = { path: string; readOnly?: boolean } & (
  | { volume: string; startsEmpty?: boolean }
  | { hostPath: string }
);

/** Every container also gets an init process, no swap and a capped log, and its processes can gain no privilege. */
export type ContainerSpec = {
  image: string;
  command?: string[];
  user?: string;
  /** All other capabilities are dropped. */
  capabilities: string[];
  mounts: Mount[];
  limits?: ResourceLimits;
  readOnlyRoot?: boolean;
  noCoreDumps?: boolean;
  sharedMemory?: number;
  dns?: string[];
  /** Addresses by host name. */
  hosts?: Record<string, string>;
  sysctls?: Record<string, string>;
  /** Mount options by path. */
  tmpfs?: Record<string, string>;
};

export const LOG_OPTIONS = { "max-size": "1m", "max-file": "2" };

export const PROXY_LOG_FOLDER = "/var/log/proxy";

/** The runner needs these to start and end the agent's processes, which get none. */
export const RUNNER_CAPABILITIES = ["SETUID", "SETGID", "KILL"];

const WORK_VOLUMES = { workspace: WORKSPACE, home: AGENT_HOME, data: DATA, state: STATE };

/** The volumes that hold a sandbox's work. */
export const WORK_ROLES = Object.keys(WORK_VOLUMES);

/** Over a mounted tree, the workspace's volume holds only the sandbox's .git, and hides the user's. */
export function workMounts(tree?: string): Mount[] {
  const volumes = Object.entries(WORK_VOLUMES).map(([volume, path]) => ({ volume, path }));
  if (!tree) return volumes;
  return [
    ...volumes.filter(({ path }) => path !== WORKSPACE),
    { hostPath: tree, path: WORKSPACE },
    { volume: "workspace", path: `${WORKSPACE}/.git`, startsEmpty: true },
    { volume: "handover", path: HANDOVER, startsEmpty: true, readOnly: true },
  ];
}

export function agentContainer(
  { image, limits, loopbackHosts }: AgentContainerSpec,
  mounts = workMounts(),
): ContainerSpec {
  return {
    image,
    command: [NODE, RUNNER, "serve"],
    capabilities: RUNNER_CAPABILITIES,
    limits,
    // Chromium crashes in the default 64 MB.
    sharedMemory: 2 ** 30,
    // Older engines forward an internal network's DNS queries to the outside.
    dns: ["127.0.0.1"],
    hosts: Object.fromEntries(loopbackHosts.map((host) => [host, "127.0.0.1"])),
    // Only the proxy's image may decide who owns the log.
    mounts: [...mounts, { volume: "proxy-log", path: PROXY_LOG, startsEmpty: true, readOnly: true }],
  };
}

export function proxyContainer({ image, reachesEngineHost }: ProxySpec): ContainerSpec {
  return {
    image,
    capabilities: [],
    limits: { memory: 2 ** 30, pids: 256 },
    // Its config holds the credentials, so that stays in memory and reaches no disk.
    readOnlyRoot: true,
    noCoreDumps: true,
    tmpfs: { "/run/proxy": "size=16m,mode=0700,uid=13,gid=13" },
    // It is on both networks, and must not route between them.
    sysctls: { "net.ipv4.ip_forward": "0" },
    hosts: reachesEngineHost ? { [ENGINE_HOST]: "host-gateway" } : {},
    mounts: [
      { volume: "proxy-keys", path: "/var/lib/proxy" },
      { volume: "proxy-log", path: PROXY_LOG_FOLDER },
    ],
  };
}
