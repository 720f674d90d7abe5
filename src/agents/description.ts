import type { Provider } from "../providers/provider.js";
import type { Extensions } from "../wire/extensions.js";
import type { Adapter } from "./adapter.js";

/** All that the rest of the code knows about one kind of agent. */
export type AgentDescription<Name extends string = string> = {
  /** The value of `agent.kind`, the name of the program, and its key under `versions`. */
  name: Name;
  title: string;
  /** The layer that installs it, unless the base image does. */
  layer?: string;
  npmPackage?: string;
  /** An agent without one is offered every provider whose credential is set. */
  provider?: Provider;
  /** Its folder in the user's home, which holds `skills` and its sessions, and the variable that moves that folder. */
  home?: { folder: string; variable: string };
  plugins?: { find(home: string): Promise<Plugins>; records: PluginRecord[] };
  /** What to say about the model when a subscription pays and the user has chosen none. */
  subscriptionModel?: string;
  can: Capability[];
  /** Only the runner calls this, so the controller loads no adapter. */
  loadAdapter(): Promise<{ adapter: Adapter }>;
};

/** `giveVerdicts` means that it answers to a JSON Schema without the user having set it up for that. */
type Capability = "reportCost" | "reportUsageWindows" | "limitTurns" | "disallowTools" | "resume" | "giveVerdicts";

/** A folder on this machine, its path from the agent's home folder, and the name that the user knows it by. */
export type Folder = { source: string; name: string; title?: string };

type RecordKind = "installed" | "enabled" | "marketplaces";
export type Plugins = Pick<Extensions, RecordKind> & { folders: Folder[] };

/** The JSON file in which the agent keeps one kind of record, the path inside it, and what a new file holds. */
type PluginRecord = { kind: RecordKind; file: string; at: string[]; fresh: object };
