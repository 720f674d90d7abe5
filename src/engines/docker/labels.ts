import type { Identity } from "../spec.js";
import type { Labels } from "./client/connection.js";

/** The version of all that a sandbox keeps in Docker: its labels, its volumes and the files in them. */
export const FORMAT = "1";

export const LABEL = {
  format: "sandbox.format",
  repository: "sandbox.repository",
  name: "sandbox.name",
  part: "sandbox.part",
  config: "sandbox.config",
  image: "sandbox.image",
  /** On each member's container: the version of the protocol that its runner speaks. Without it, that is version 1. */
  protocol: "sandbox.protocol",
  /** On the agent's container, with --mount: UID:GID of the tree's owner, as the engine sees it. */
  owner: "sandbox.owner",
  /** On each member's container: the bytes of memory that all members are meant to take together. */
  memory: "sandbox.memory",
  /** On the volumes: the working tree in which the sandbox was made. Only for display, as it may have moved. */
  path: "sandbox.path",
  /** On the volumes of a sandbox that mounts a working tree: its path. */
  mount: "sandbox.mount",
  /** On a volume that holds a submodule of such a tree: its path in the tree. */
  submodule: "sandbox.submodule",
} as const;

/**
 * A sandbox's containers are `agent` (worker 1), `worker-N`, `checker` and `proxy`, a short-lived `reader` of its
 * volumes and, with --mount, a short-lived `fitter` that gives its volumes the tree's owner and a `publisher` that
 * passes commits on. Its network is `network`. Its volumes are named by their roles. A member's services are
 * `service-NAME` on the network `services`, with the same prefix as its volumes.
 */
export type Part = string;

/** The name in Docker of one of a sandbox's containers, networks or volumes. */
export function partName({ repository, name }: Identity, part: Part): string {
  // A name holds no underscore, so the parts of two sandboxes never share one.
  return `sandbox_${repository}_${name}_${part}`;
}

export function isPartName(name: string): boolean {
  return /^sandbox_[^_]+_[^_]+_[^_]+$/.test(name);
}

/** What every part of this sandbox carries, and nothing else does. */
export function sandboxLabels({ repository, name }: Identity): Labels {
  return { [LABEL.repository]: repository, [LABEL.name]: name };
}

export function partLabels(identity: Identity, part: Part): Labels {
  return { ...sandboxLabels(identity), [LABEL.format]: FORMAT, [LABEL.part]: part };
}
