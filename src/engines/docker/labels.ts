import type { Labels } from "./client/connection.js";

/** Which sandbox: the random id of its repository, and its name there. */
export type Identity = { repository: string; name: string };

/** The version of all that a sandbox keeps in Docker: its labels, its volumes and the files in them. */
export const FORMAT = "1";

export const LABEL = {
  format: "sandbox.format",
  repository: "sandbox.repository",
  name: "sandbox.name",
  part: "sandbox.part",
  config: "sandbox.config",
  image: "sandbox.image",
  /** On the volumes: the working tree in which the sandbox was made. Only for display, as it may have moved. */
  path: "sandbox.path",
  /** On the volumes of a sandbox that mounts a working tree: its path. */
  mount: "sandbox.mount",
  /** On a volume that holds a submodule of such a tree: its path in the tree. */
  submodule: "sandbox.submodule",
} as const;

export type Part =
  | "agent"
  | "proxy"
  | "network"
  /** A short-lived container that reads a stopped sandbox's volumes. */
  | "reader"
  /** With --mount: a short-lived container, the one that passes commits on, and the volume in which that reports. */
  | "fitter"
  | "publisher"
  | "handover"
  /** With --mount: a volume over a folder of dependencies, or over a submodule. */
  | `cover-${string}`
  | "workspace"
  | "home"
  | "data"
  | "state"
  /** The proxy's own volume: its CA and the runner's identity. */
  | "proxy-keys"
  /** The proxy writes its access log here, and the runner reads it. */
  | "proxy-log";

/** The name in Docker of one of a sandbox's containers, networks or volumes. */
export function partName({ repository, name }: Identity, part: Part): string {
  // A name holds no underscore, so the parts of two sandboxes never share one.
  return `sandbox_${repository}_${name}_${part}`;
}

/** What every part of this sandbox carries, and nothing else does. */
export function sandboxLabels({ repository, name }: Identity): Labels {
  return { [LABEL.repository]: repository, [LABEL.name]: name };
}

export function partLabels(identity: Identity, part: Part): Labels {
  return { ...sandboxLabels(identity), [LABEL.format]: FORMAT, [LABEL.part]: part };
}
