import { PROXY_PORT } from "../../../egress/access-log.js";
import { FORBIDDEN_PORT, LINK_PORT } from "../../../wire/cluster.js";
import { MEMBER_PORT } from "../../../wire/members.js";
import type { Identity } from "../../spec.js";
import type { Manifest } from "../client/objects.js";
import { LABEL, type Labels, sandboxLabels } from "../names.js";
import { manifest } from "./objects.js";

/** The sandbox's wall. Policies only add, so the first forbids everything, and each of the others opens a way. */
export function policies(identity: Identity): Manifest<"NetworkPolicy">[] {
  const pods = (labels: Labels) => ({ matchLabels: { ...sandboxLabels(identity), ...labels } });
  const members = pods({ [LABEL.role]: "member" });
  const coordinator = pods({ [LABEL.part]: "agent" });
  const proxy = pods({ [LABEL.part]: "proxy" });
  const tcp = (...ports: number[]) => ports.map((port) => ({ protocol: "TCP", port }));
  const policy = (part: string, podSelector: object, rules: { ingress?: object[]; egress?: object[] }) =>
    manifest("NetworkPolicy", identity, part, { spec: { podSelector, policyTypes: ["Ingress", "Egress"], ...rules } });
  return [
    // The doctor's neighbour has to be outside, to show what can be reached from there.
    policy("wall", { ...pods({}), matchExpressions: [{ key: LABEL.role, operator: "NotIn", values: ["doctor"] }] }, {}),
    policy("members", members, {
      ingress: [{ from: [{ podSelector: coordinator }], ports: tcp(MEMBER_PORT) }],
      egress: [{ to: [{ podSelector: proxy }], ports: tcp(PROXY_PORT, LINK_PORT) }],
    }),
    policy("agent", coordinator, { egress: [{ to: [{ podSelector: members }], ports: tcp(MEMBER_PORT) }] }),
    // It admits the members to the forbidden port, so that only their own policy can keep them from it.
    policy("proxy", proxy, {
      ingress: [{ from: [{ podSelector: members }], ports: tcp(PROXY_PORT, LINK_PORT, FORBIDDEN_PORT) }],
      egress: [{}],
    }),
  ];
}
