import { sha256 } from "../../../base/hash.js";
import { PROXY_PORT } from "../../../egress/access-log.js";
import { FORBIDDEN_PORT, LINK_PORT } from "../../../wire/cluster.js";
import { MEMBER_PORT } from "../../../wire/members.js";
import type { Identity } from "../../spec.js";
import { KINDS, type Kind, type Manifest } from "../client/objects.js";
import { ANNOTATION, CREDENTIALS_PART, type Labels, objectName, partLabels, sandboxLabels } from "../names.js";
import type { ClusterSettings } from "../settings.js";

// The objects of a sandbox that run nothing.

const MEMBER_STORAGE = 20 * 2 ** 30;
const PROXY_STORAGE = 2 ** 30;

/** The files of assets/kubernetes/scripts, by name. */
export type Scripts = Record<string, string>;

export function manifest<K extends Kind>(
  kind: K,
  identity: Identity,
  part: string,
  fields: object,
  annotations?: Labels,
): Manifest<K> {
  const metadata = { name: objectName(identity, part), labels: partLabels(identity, part) };
  return {
    apiVersion: KINDS[kind].apiVersion,
    kind,
    metadata: { ...metadata, ...(annotations && { annotations }) },
    ...fields,
  };
}

export function mebibytes(bytes: number): string {
  return `${Math.ceil(bytes / 2 ** 20)}Mi`;
}

export function claim(identity: Identity, part: string, projectPath: string, settings: ClusterSettings) {
  const storage = part === "proxy" ? PROXY_STORAGE : (settings.storageSize ?? MEMBER_STORAGE);
  const spec = {
    accessModes: ["ReadWriteOnce"],
    storageClassName: settings.storageClass,
    resources: { requests: { storage: mebibytes(storage) } },
  };
  const annotations = { [ANNOTATION.name]: identity.name, [ANNOTATION.path]: projectPath };
  return manifest("PersistentVolumeClaim", identity, part, { spec }, annotations);
}

/** A pod's address changes with each pod, and its Service's does not. */
export function service(identity: Identity, part: string) {
  const ports =
    part === "proxy" ? { squid: PROXY_PORT, link: LINK_PORT, forbidden: FORBIDDEN_PORT } : { runner: MEMBER_PORT };
  const spec = {
    selector: sandboxLabels(identity, part),
    ipFamilies: ["IPv4"],
    // Each caller tries again until there is an answer, which is sooner than the cluster would call the pod ready.
    publishNotReadyAddresses: true,
    ports: Object.entries(ports).map(([name, port]) => ({ name, port })),
  };
  return manifest("Service", identity, part, { spec });
}

export function scriptsMap(identity: Identity, scripts: Scripts) {
  return manifest("ConfigMap", identity, "scripts", { data: scripts });
}

export function hashOf(value: unknown): string {
  return sha256(JSON.stringify(value)).slice(0, 16);
}

/** By the pass, the proxy tells the sandbox's members from all else that can reach it, such as its node. */
export function passSecret(identity: Identity, pass: string) {
  return manifest("Secret", identity, "pass", { immutable: true, stringData: { pass } });
}

/** `config` is the archive that proxy-apply reads. */
export function credentialsSecret(identity: Identity, config: Buffer) {
  return manifest("Secret", identity, CREDENTIALS_PART, { data: { "config.tar": config.toString("base64") } });
}
