import type { Member } from "../../../wire/members.js";
import { PROTOCOL_VERSION } from "../../../wire/transport.js";
import { memberPart } from "../../containers.js";
import type { Identity, ProxySpec, SandboxSpec } from "../../spec.js";
import type { Manifest } from "../client/objects.js";
import { ANNOTATION, LABEL, type Labels, objectName, partLabels, sandboxLabels } from "../names.js";
import { claim, hashOf, manifest, passSecret, scriptsMap, service } from "./objects.js";
import { memberPod, proxyPod, type Site } from "./pods.js";
import { policies } from "./policies.js";

/** What keeps one pod running. `config` is a hash of all that the pod is made from. */
export type Workload = {
  kind: "StatefulSet" | "Job";
  part: string;
  config: string;
  /** `word` tells this workload from an earlier one of its name. */
  manifest(word: string): Manifest<"StatefulSet" | "Job">;
};

export function podLabels(identity: Identity, part: string): Labels {
  return { ...partLabels(identity, part), [LABEL.role]: part === "proxy" ? "proxy" : "member" };
}

/** Worker 1 and the proxy stay until `down`. Another member ends by itself after a run, which only a Job allows. */
export function workloadKind(part: string): Workload["kind"] {
  return part === "agent" || part === "proxy" ? "StatefulSet" : "Job";
}

/** `inputs` is what the pod reads from other objects when it starts. */
function workload(identity: Identity, part: string, pod: object, inputs: unknown): Workload {
  const kind = workloadKind(part);
  const config = hashOf([pod, inputs]);
  const render = (word: string) => {
    const annotations = {
      [ANNOTATION.config]: config,
      [ANNOTATION.workload]: word,
      [ANNOTATION.protocol]: `${PROTOCOL_VERSION}`,
    };
    const metadata = { labels: podLabels(identity, part), annotations };
    // Both kinds make a new pod only once the old one has ended, so a volume never has two runners.
    const statefulSet = {
      replicas: 1,
      serviceName: objectName(identity, part),
      selector: { matchLabels: sandboxLabels(identity, part) },
      template: { metadata, spec: pod },
    };
    const job = {
      backoffLimit: 1_000_000,
      podReplacementPolicy: "Failed",
      ttlSecondsAfterFinished: 0,
      template: { metadata, spec: { ...pod, restartPolicy: "OnFailure" } },
    };
    return manifest(kind, identity, part, { spec: kind === "Job" ? job : statefulSet }, annotations);
  };
  return { kind, part, config, manifest: render };
}

export function memberWorkload(spec: SandboxSpec, member: Member, proxyAddress: string, site: Site): Workload {
  const inputs = [site.scripts, site.services.map(({ service }) => [service.env, service.filesHash])];
  return workload(spec.identity, memberPart(member), memberPod(spec, member, proxyAddress, site), inputs);
}

export function proxyWorkload(identity: Identity, spec: ProxySpec, site: Site): Workload {
  return workload(identity, "proxy", proxyPod(identity, spec, site), site.scripts);
}

/** The parts that have a pod and a claim. */
export function partsOf({ members }: Pick<SandboxSpec, "members">): string[] {
  return ["agent", ...members.map(memberPart), "proxy"];
}

/** All that `up` makes but the Secrets with credentials and services' variables. What is known only then stands as a word in capitals. */
export function allManifests(spec: SandboxSpec, site: Site): Manifest[] {
  const { identity, projectPath } = spec;
  const workloads = [
    proxyWorkload(identity, spec.proxy, site),
    ...[1, ...spec.members].map((member) => memberWorkload(spec, member, "ADDRESS-OF-THE-PROXY-SERVICE", site)),
  ];
  return [
    ...partsOf(spec).map((part) => claim(identity, part, projectPath, site.settings)),
    ...policies(identity),
    ...partsOf(spec).flatMap((part) => (part === "agent" ? [] : service(identity, part))),
    scriptsMap(identity, site.scripts),
    passSecret(identity, "RANDOM"),
    ...workloads.map((each) => each.manifest("RANDOM")),
  ];
}
