import { basename } from "node:path";
import type { Identity } from "../../spec.js";
import type { StandIn } from "../../stand-in.js";
import { ANNOTATION, objectName, sandboxLabels } from "../names.js";
import { securityContext } from "./fields.js";
import { manifest } from "./objects.js";
import { helperPod, type Placement } from "./pods.js";

/** The part that the demo's scripted model is of its sandbox. */
export const STAND_IN = "stand-in";

/** The sandbox's wall covers the stand-in too, and this lets the proxy through. */
export function standInPolicy(identity: Identity) {
  const pods = (part: string) => ({ matchLabels: sandboxLabels(identity, part) });
  const ingress = [{ from: [{ podSelector: pods("proxy") }], ports: [{ protocol: "TCP", port: 443 }] }];
  const spec = { podSelector: pods(STAND_IN), policyTypes: ["Ingress"], ingress };
  return manifest("NetworkPolicy", identity, STAND_IN, { spec });
}

export function standInFiles({ owner, files }: StandIn) {
  const stringData = Object.fromEntries(Object.entries(files).map(([path, content]) => [basename(path), content]));
  return manifest("Secret", owner, STAND_IN, { stringData });
}

export function standInPod(standIn: StandIn, placement: Placement) {
  const { owner, host, files, program } = standIn;
  const container = {
    command: ["node", program],
    securityContext: securityContext({ capabilities: ["NET_BIND_SERVICE"] }),
    volumeMounts: Object.keys(files).map((path) => ({ name: "files", mountPath: path, subPath: basename(path) })),
  };
  const volumes = [{ name: "files", secret: { secretName: objectName(owner, STAND_IN) } }];
  const spec = { ...helperPod(standIn, placement, container), volumes };
  return manifest("Pod", owner, STAND_IN, { spec }, { [ANNOTATION.host]: host });
}
