/** The flags of `up` that the command line and the library share. This file is published, so it imports nothing. */
export type UpFlags = {
  template?: string;
  tasks?: string;
  prompt?: string;
  only?: string[];
  /** Reopens the blocked tasks. */
  retry?: boolean;
  /** Stays up for new tasks when none is left, until a limit or `stop` ends the run. */
  watch?: boolean;
  /** How often it looks for new tasks, such as "30s". It implies `watch`. */
  watchInterval?: string;
  /** Has the runner push the branch to GitHub, and keep a draft pull request current. It is remembered. */
  pr?: boolean;
  /** How many workers take tasks side by side. */
  parallel?: number;
  maxIterations?: number;
  maxTurns?: number;
  /** The agent's model, such as "opus". */
  model?: string;
  /** With `stop`, a check that is red before any change ends the run as `error`. By default the run continues. */
  onRed?: "stop" | "continue";
  /** Drops the remembered flags, other than `mount`. */
  forget?: boolean;
  /** Sends the uncommitted changes too, as one commit. */
  withChanges?: boolean;
  /** Shares the working tree instead of cloning it. */
  mount?: boolean;
  /** False sets the sandbox up, and starts no run. */
  loop?: boolean;
};
