import { expect, test } from "vitest";
import { variablesSecret } from "../../../src/engines/kubernetes/manifests/services.js";
import { allManifests, memberWorkload } from "../../../src/engines/kubernetes/manifests/workloads.js";
import { objectName } from "../../../src/engines/kubernetes/names.js";

const identity = { repository: "0123456789ab", name: "main" };
const limits = { memory: 2 ** 32, pids: 4096 };
const spec = {
  identity,
  projectPath: "/project",
  agent: { image: "sandbox-node-24:abc", limits, loopbackHosts: ["my_db"] },
  members: [2, "checker"],
  memory: 2 ** 33,
  proxy: { image: "sandbox-proxy:def", reachesEngineHost: false },
};
const service = {
  ...{ name: "My_Cache", image: "redis:7", hosts: ["My_Cache"], hostname: "cache", env: { PASSWORD: "made-up" } },
  ...{ ports: [6379], published: [], controlPort: 31300, health: { timeout: 1000 }, isJob: false },
  ...{ folders: [], files: [], filesHash: "" },
};
const services = [{ service, reference: "redis:7@sha256:00", config: { Cmd: ["echo", "a$$b$(HOME)"] } }];
const site = { settings: {}, architecture: "amd64", scripts: { gate: "true" }, runnerHash: "1", services };

/** The pods' specs, by part. */
function podsOf(given = spec, settings = {}) {
  const workloads = allManifests(given, { ...site, settings }).filter(({ spec }) => spec?.template);
  return Object.fromEntries(
    workloads.map(({ metadata, spec }) => [metadata.labels["sandbox.part"], spec.template.spec]),
  );
}
const containersOf = (pod) => [...(pod.initContainers ?? []), ...pod.containers];

test.each(["agent", "worker-2", "checker", "proxy"])("the pod of %s has no token and no way to its node", (part) => {
  const pod = podsOf()[part];
  expect(pod).toMatchObject({ automountServiceAccountToken: false, enableServiceLinks: false });
  expect(JSON.stringify(pod)).not.toMatch(/"(hostPath|hostNetwork|hostPID|hostPort|privileged)"/);
  // In a member, it would open root's files to the agent's group.
  expect(pod.securityContext.fsGroup).toBe(part === "proxy" ? 13 : undefined);
  for (const { securityContext } of containersOf(pod)) {
    expect(securityContext).toMatchObject({ allowPrivilegeEscalation: false, capabilities: { drop: ["ALL"] } });
  }
  expect(JSON.stringify(pod).includes(objectName(identity, "credentials"))).toBe(part === "proxy");
});

test.each(["agent", "worker-2", "checker"])("%s has no DNS, and starts nothing before its gate", (part) => {
  const pod = podsOf()[part];
  expect(pod).toMatchObject({ dnsPolicy: "None", dnsConfig: { nameservers: ["127.0.0.1"] } });
  expect(containersOf(pod).map(({ name }) => name)).toEqual(["gate", "service-tools", "service-1-my-cache", "main"]);
  expect(pod.initContainers[0].restartPolicy).toBeUndefined();
  expect(pod.initContainers[0].command).toContain("my_db My_Cache");
});

test("a service's command stays text, its variables are in a Secret alone, and it gets nothing of the member's volume but the folder for services", () => {
  const sidecar = podsOf().agent.initContainers.at(-1);
  expect(sidecar.args).toContain("command=a$$$$b$$(HOME)");
  const { key } = sidecar.env.find(({ name }) => name === "PASSWORD").valueFrom.secretKeyRef;
  expect(variablesSecret(identity, services).stringData).toEqual({ [key]: "made-up" });
  expect(JSON.stringify(allManifests(spec, site))).not.toContain("made-up");
  expect(sidecar.volumeMounts.filter(({ name }) => name === "volume")).toMatchObject([
    { subPath: "state/services", readOnly: true },
    { subPath: "hosts", readOnly: true },
  ]);
});

test("without a repository nothing is pulled, and with one the image is that of the nodes' processor", () => {
  expect(podsOf().agent.containers).toMatchObject([{ image: "sandbox-node-24:abc", imagePullPolicy: "Never" }]);
  const { agent } = podsOf({ ...spec, agent: { ...spec.agent, repository: "registry.example.com/team" } });
  expect(agent.containers[0].image).toBe("registry.example.com/team:node-24-abc-amd64");
  expect(agent.nodeSelector).toEqual({ "kubernetes.io/arch": "amd64" });
});

test("the settings reach every pod and claim, and the runtime only the members", () => {
  const placing = { nodeSelector: { pool: "agents" }, tolerations: [{ key: "agents", operator: "Exists" }] };
  const settings = { ...placing, imagePullSecrets: ["login"], storageClass: "fast", storageSize: 2 ** 33 };
  const pods = podsOf({ ...spec, agent: { ...spec.agent, limits: { ...limits, runtime: "gvisor" } } }, settings);
  for (const [part, pod] of Object.entries(pods)) {
    expect(pod).toMatchObject({ ...placing, imagePullSecrets: [{ name: "login" }] });
    expect(pod.runtimeClassName).toBe(part === "proxy" ? undefined : "gvisor");
  }
  const claims = allManifests(spec, { ...site, settings }).filter(({ kind }) => kind === "PersistentVolumeClaim");
  expect(claims.map(({ spec }) => spec)).toEqual(
    ["8192Mi", "8192Mi", "8192Mi", "1024Mi"].map((storage) => ({
      accessModes: ["ReadWriteOnce"],
      storageClassName: "fast",
      resources: { requests: { storage } },
    })),
  );
});

test("a pod is made anew for another runner, script, variable or limit, and for nothing else", () => {
  const config = (change = {}, given = spec) => memberWorkload(given, 1, "10.0.0.1", { ...site, ...change }).config;
  const smaller = { ...spec, agent: { ...spec.agent, limits: { ...limits, memory: 2 ** 31 } } };
  const otherVariables = { services: [{ ...services[0], service: { ...service, env: { PASSWORD: "other" } } }] };
  const changes = [{}, { runnerHash: "2" }, { scripts: {} }, otherVariables];
  expect(new Set([...changes.map((change) => config(change)), config({}, smaller)]).size).toBe(5);
  expect(config({}, { ...spec, members: [], projectPath: "/moved" })).toBe(config());
});

test("a long name, or one that ends in a hyphen, gives valid names and labels of its own", () => {
  const all = [`${"a".repeat(23)}-${"b".repeat(15)}-`, `${"a".repeat(23)}-${"c".repeat(15)}`].flatMap((name) =>
    allManifests({ ...spec, identity: { ...identity, name }, members: [100] }, site),
  );
  for (const { metadata } of all) {
    expect(metadata.name).toMatch(/^[a-z][a-z0-9-]{0,50}[a-z0-9]$/);
    for (const value of Object.values(metadata.labels)) expect(value).toMatch(/^\w([\w.-]{0,61}\w)?$/);
  }
  expect(new Set(all.map(({ kind, metadata }) => `${kind} ${metadata.name}`)).size).toBe(all.length);
});
