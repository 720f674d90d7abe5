// Where things are in the agent's container.

export const WORKSPACE = "/workspace";
export const AGENT_HOME = "/home/agent";
export const DATA = "/data";
export const ENTER = "/usr/local/bin/sandbox-enter";
export const NODE = "/usr/local/bin/node";
/** Exists only where the project runs on another Node than the runner does. */
export const PROJECT_NODE_BIN = "/opt/project/bin";

/** With --mount, the container that passes commits to the host records its progress here. */
export const HANDOVER = "/run/handover";
export const MOUNT_TOOLS = "/opt/sandbox/mount";

/** The runner's own files, which only root can reach. */
export const STATE = "/var/lib/sandbox";
export const RUNNER = `${STATE}/runner.cjs`;
export const SOCKET = `${STATE}/runner.sock`;
export const PROXY_LOG = `${STATE}/proxy`;
/** The volume in which a project's sandboxes share their downloads. */
export const CACHE = `${STATE}/cache`;
/** The volume in which a project's sandboxes claim tasks. `rm` leaves a note there to say that a sandbox is gone. */
export const CLAIMS = `${STATE}/claims`;
export const REMOVAL_NOTE = /^(removed|merged)\.([a-z0-9-]+)$/;
/** The summary of the last run. */
export const SUMMARY_FILE = `${STATE}/summary.json`;
/** What the runner knows of the workspace. It exists once the clone is whole. */
export const RECORD_FILE = `${STATE}/workspace.json`;
/** Where the first release kept the flags that `up` remembers. */
export const VERSION_1_FLAGS_FILE = `${STATE}/flags.json`;

export const PROXY_URL = "http://proxy:3128";

export function runFolder(run: number): string {
  return `${STATE}/runs/${run}`;
}

export function journalFile(run: number): string {
  return `${runFolder(run)}/journal.jsonl`;
}

/** All that one agent process printed. */
export function transcriptFile(run: number, call: number): string {
  return `${runFolder(run)}/transcript-${call}.txt`;
}
