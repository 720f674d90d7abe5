// Turns NetworkPolicies into the nftables rules of a node.

const OPERATORS = {
  In: (value, values) => values.includes(value),
  NotIn: (value, values) => !values.includes(value),
  Exists: (value) => value !== undefined,
  DoesNotExist: (value) => value === undefined,
};

function selects({ matchLabels = {}, matchExpressions = [] } = {}, { metadata: { labels = {} } }) {
  return (
    Object.entries(matchLabels).every(([key, value]) => labels[key] === value) &&
    matchExpressions.every(({ key, operator, values }) => OPERATORS[operator](labels[key], values))
  );
}

function podsOf({ podSelector, namespaceSelector }, home, { pods, namespaces }) {
  const names = namespaceSelector
    ? namespaces.filter((namespace) => selects(namespaceSelector, namespace)).map(({ metadata }) => metadata.name)
    : [home];
  return pods.filter((pod) => names.includes(pod.metadata.namespace) && selects(podSelector, pod));
}

/** The other ends that a rule allows. One that names none allows all. */
function peersOf(peers, field, home, cluster) {
  if (!peers?.length) return [{ match: "" }];
  return peers.flatMap(({ ipBlock, ...selectors }) => {
    if (!ipBlock)
      return podsOf(selectors, home, cluster).map((pod) => ({ pod, match: `${field} ${pod.status.podIP}` }));
    if (ipBlock.cidr.includes(":")) return [];
    const exceptions = (ipBlock.except ?? []).map((range) => ` ${field} != ${range}`);
    return [{ match: `${field} ${ipBlock.cidr}${exceptions.join("")}` }];
  });
}

/** A port's name counts only where the destination is a pod. */
function portsOf(ports, destination) {
  if (!ports?.length) return [""];
  const declared = destination?.spec.containers.flatMap((container) => container.ports ?? []) ?? [];
  return ports.flatMap(({ protocol, port, endPort }) => {
    if (port === undefined) return [`meta l4proto ${protocol.toLowerCase()}`];
    const first = typeof port === "string" ? declared.find(({ name }) => name === port)?.containerPort : port;
    return first ? [`${protocol.toLowerCase()} dport ${first}${endPort ? `-${endPort}` : ""}`] : [];
  });
}

/** Policies only add: a pod that any of them selects gets what any of them allows, and nothing else. */
function chain(type, policies, cluster) {
  const isEgress = type === "Egress";
  const [own, other] = isEgress ? ["ip saddr", "ip daddr"] : ["ip daddr", "ip saddr"];
  const [allowed, dropped] = [new Set(), new Set()];
  for (const { metadata, spec } of policies.filter(({ spec }) => spec.policyTypes.includes(type))) {
    for (const pod of podsOf(spec, metadata.namespace, cluster)) {
      dropped.add(`${own} ${pod.status.podIP} drop`);
      for (const rule of spec[type.toLowerCase()] ?? []) {
        for (const peer of peersOf(rule.to ?? rule.from, other, metadata.namespace, cluster)) {
          for (const port of portsOf(rule.ports, isEgress ? peer.pod : pod)) {
            allowed.add(`${own} ${pod.status.podIP} ${peer.match} ${port} return`);
          }
        }
      }
    }
  }
  return [`chain ${type} {`, ...allowed, ...dropped, "}"];
}

/** The cluster has IPv4 alone, so what a pod sends from its link-local IPv6 address is dropped. */
function hook(name) {
  const rules = ['iifname "veth*" meta nfproto ipv6 drop', "ct state established,related accept"];
  return [`chain ${name} {`, `type filter hook ${name} priority -1`, ...rules, "jump Egress", "jump Ingress", "}"];
}

export function ruleset({ namespaces, pods, policies }) {
  const hasAddress = ({ spec, status }) =>
    status.podIP && !spec.hostNetwork && ["Pending", "Running"].includes(status.phase);
  const cluster = { namespaces, pods: pods.filter(hasAddress) };
  const ignored = namespaces.filter(({ metadata }) => metadata.labels["cluster.test/unenforced"]);
  const enforced = policies.filter(({ metadata }) => !ignored.some((one) => one.metadata.name === metadata.namespace));
  return [
    // Declaring the table first lets the same transaction delete it, whether or not it existed.
    ...["table inet policies", "delete table inet policies", "table inet policies {"],
    ...["Egress", "Ingress"].flatMap((type) => chain(type, enforced, cluster)),
    ...["forward", "input"].flatMap(hook),
    "}\n",
  ].join("\n");
}
