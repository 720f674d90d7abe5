import type { Provider } from "../providers/provider.js";
import type { Api } from "../wire/endpoint.js";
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
  /** The provider that it uses unless the config names another. A command has none. */
  provider?: Provider;
  /** Whether that provider makes it. Only then may it use a subscription, and choose its own model. */
  isProvidersOwn?: boolean;
  /** The APIs that it speaks. A provider fits if it speaks one of them. */
  apis: Api[];
  /** Set if it would ask the proxy for a tunnel to a plain http server, in which no path can be checked. */
  needsHttps?: boolean;
  /** The models whose prices it knows at another provider, if it has no catalogue of that provider's. */
  pricedModels?: RegExp;
  /** Its folder in the user's home, which holds `skills` and its sessions, and the variable that moves that folder. */
  home?: { folder: string; variable?: string };
  plugins?: { find(home: string): Promise<Plugins>; records: PluginRecord[] };
  /** What to say about the model when a subscription pays and the user has chosen none. */
  subscriptionModel?: string;
  can: Capability[];
  /** Only the runner calls this, so the controller loads no adapter. */
  loadAdapter(): Promise<{ adapter: Adapter }>;
};

/**
 * `giveVerdicts` means that it answers to a JSON Schema without the user having set it up for that, and `takeNotes` that
 * its invocation has a `message`.
 */
type Capability =
  "reportCost" | "reportUsageWindows" | "limitTurns" | "disallowTools" | "resume" | "giveVerdicts" | "takeNotes";

/** A folder on this machine, its path from the agent's home folder, and the name that the user knows it by. */
export type Folder = { source: string; name: string; title?: string };

type RecordKind = "installed" | "enabled" | "marketplaces";
export type Plugins = Pick<Extensions, RecordKind> & { folders: Folder[] };

/** The JSON file in which the agent keeps one kind of record, the path inside it, and what a new file holds. */
type PluginRecord = { kind: RecordKind; file: string; at: string[]; fresh: object };
