import { sha256 } from "../../base/hash.js";
import type { Identity } from "../spec.js";

export type Labels = Record<string, string>;

/** The version of all that a sandbox keeps in a cluster: its labels, its annotations and its volumes' layout. */
export const FORMAT = "1";

export const LABEL = {
  format: "sandbox.format",
  repository: "sandbox.repository",
  /** For people. A label cannot end in a hyphen, which a sandbox's name can. */
  name: "sandbox.name",
  /** Stands for the repository and the name together. All selectors use it. */
  id: "sandbox.id",
  part: "sandbox.part",
  /** On pods: `member`, `proxy`, `reader` or `doctor`. */
  role: "sandbox.role",
} as const;

export const ANNOTATION = {
  name: "sandbox.name",
  /** On the claims: the working tree in which the sandbox was made. */
  path: "sandbox.path",
  /** On a claim that a pod has run on: what that pod was made from, as JSON. */
  record: "sandbox.record",
  /** On a workload and its pods: a hash of what they were made from. */
  config: "sandbox.config",
  /** On a workload and its pods: a random word. A pod resumes a run only for the workload that started it. */
  workload: "sandbox.workload",
  /** On each member's pod: the version of the protocol that its runner speaks. */
  protocol: "sandbox.protocol",
  /** On the demo's scripted model: the name under which the proxy reaches it. */
  host: "sandbox.host",
} as const;

/** The containers of each pod. */
export const GATE = "gate";
export const MAIN = "main";
export const SERVICE_PREFIX = "service-";

/** The parts whose Secrets go with `down`: the proxy's config, and the services' variables. */
export const CREDENTIALS_PART = "credentials";
export const VARIABLES_PART = "variables";

/** A StatefulSet's name may have 52 characters, and the longest part has 11. */
const NAME_LENGTH = 24;

function idOf({ repository, name }: Identity): string {
  return sha256(`${repository} ${name}`).slice(0, 12);
}

function withoutLastHyphens(text: string): string {
  return text.replace(/-+$/, "");
}

/** The name of one of a sandbox's objects. Its parts are `agent` (worker 1), `worker-N`, `checker` and `proxy`. */
export function objectName(identity: Identity, part: string): string {
  return `sb-${withoutLastHyphens(identity.name.slice(0, NAME_LENGTH))}-${idOf(identity)}-${part}`;
}

/** Selects all objects of a sandbox, or those of one part. */
export function sandboxLabels(identity: Identity, part?: string): Labels {
  return { [LABEL.id]: idOf(identity), ...(part && { [LABEL.part]: part }) };
}

export function partLabels(identity: Identity, part: string): Labels {
  return {
    [LABEL.format]: FORMAT,
    [LABEL.repository]: identity.repository,
    [LABEL.name]: withoutLastHyphens(identity.name),
    ...sandboxLabels(identity, part),
  };
}
