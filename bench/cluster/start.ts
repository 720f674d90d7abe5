import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { call, pathOf } from "../../tests/support/cluster/admin.js";
import type { Namespace } from "../../tests/support/cluster/namespace.js";
import type { Project } from "../../tests/support/project.js";
import { beside, interleave, named, templateImage } from "../measure.js";
import { newName, smallProject } from "../ours.js";
import type { Part } from "../part.js";
import { cli } from "../project.js";
import { agentScript, ONLY_STAMPS, untilAgent } from "../stamps.js";
import { moveToCluster } from "./move.js";

export const clusterStart: Part = {
  name: "cluster-start",
  about: "a new sandbox on the cluster, from the command to the agent's start, beside a bare pod with a new claim",
  async run(bench) {
    const project = await smallProject(bench, agentScript("stamping"));
    const namespace = await moveToCluster(bench, project);
    const ms = await interleave(bench.rounds, [
      named("ours", () => newSandbox(project)),
      named("bare", () => barePod(namespace)),
    ]);
    return [beside("To the agent's start, on the cluster", ms("ours.start"), "a bare pod", ms("bare.start"), 3)];
  },
};

async function newSandbox(project: Project) {
  const name = newName();
  const { start } = await untilAgent(1, () => cli(project, ["up", name]));
  assert.match(await project.git("log", "--format=%s", `HEAD..sandbox/${name}`), /^Work$/m);
  await cli(project, ["rm", name]);
  return { start };
}

/** It is made through the API by a program that is already running, and is timed to its first line. */
async function barePod(namespace: Namespace) {
  const name = newName();
  const image = await templateImage("node-24");
  const claim = { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } };
  const pod = {
    restartPolicy: "Never",
    containers: [{ name: "main", image, command: ONLY_STAMPS, volumeMounts: [{ name: "data", mountPath: "/data" }] }],
    volumes: [{ name: "data", persistentVolumeClaim: { claimName: name } }],
  };
  const path = `${pathOf(namespace.name, "pods")}/${name}`;
  const { start } = await untilAgent(1, async () => {
    await namespace.add("persistentvolumeclaims", { metadata: { name }, spec: claim });
    await namespace.add("pods", { metadata: { name }, spec: pod });
    const deadline = Date.now() + 120_000;
    while (!(await call("GET", path)).includes('"phase":"Succeeded"')) {
      assert(Date.now() < deadline, "the bare pod did not run");
      await sleep(500);
    }
    return call("GET", `${path}/log`);
  });
  await namespace.delete("pods", name);
  await namespace.delete("persistentvolumeclaims", name);
  return { start };
}
