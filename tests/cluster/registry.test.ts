import { spawn } from "node:child_process";
import { join } from "node:path";
import { execa } from "execa";
import { afterAll, beforeAll, expect, test } from "vitest";
import { run } from "../e2e/cli/project.js";
import { runningPod } from "../support/cluster/pods.js";
import { configureCluster, labelsOf, namespace } from "../support/cluster/sandboxes.js";
import { loopProject } from "../support/loop.js";
import { PASSWORD, registryImage } from "../support/registry.js";

// Docker and the node each speak plain HTTP to their own loopback address, so the registry has the same port on both.

const docker = async (...args: string[]) => (await execa("docker", args)).stdout;

let registry: string;
let relay;
let project;
let repository: string;

beforeAll(async () => {
  registry = await docker("run", "--detach", "--publish", "127.0.0.1::5000", await registryImage());
  const host = await docker("port", registry, "5000");
  const listen = `TCP-LISTEN:${host.split(":")[1]},bind=127.0.0.1,fork`;
  const socat = ["socat", "-t", "60", listen, `EXEC:docker exec --interactive ${registry} bash /usr/local/bin/relay`];
  relay = spawn("ip", ["netns", "exec", "sandbox-cluster-1", ...socat], { stdio: "ignore" });

  repository = `${host}/team/sandbox`;
  project = await loopProject({ a: "echo a >a.txt; finish" }, { config: { image: { repository } } });
  const login = { auths: { [host]: { auth: btoa(`team:${PASSWORD}`) } } };
  project.write({ "../docker/config.json": login });
  project.env.DOCKER_CONFIG = join(project.root, "docker");
  const stringData = { ".dockerconfigjson": JSON.stringify(login) };
  await namespace.add("secrets", { metadata: { name: "login" }, type: "kubernetes.io/dockerconfigjson", stringData });
  const pushed = await project.sandbox(["--engine", "docker", "image", "push", "--trust"], {
    env: { DOCKER_HOST: process.env.DOCKER_HOST },
  });
  expect(pushed.code, pushed.output).toBe(0);
});

afterAll(async () => {
  await project?.remove();
  relay?.kill();
  if (registry) await docker("rm", "--force", registry);
});

const onFirstNode = { nodeSelector: { "kubernetes.io/hostname": "node-1" } };

test("without a pull secret, up says that the registry wants one", async () => {
  configureCluster(project, onFirstNode);
  const { code, stderr } = await project.sandbox(["up", "--trust"]);
  expect([code, stderr]).toEqual([1, expect.stringMatching(/cannot be pulled.*auth.*imagePullSecrets/s)]);
});

test("with one, the node pulls what `image push` has pushed, and a task lands", async () => {
  configureCluster(project, { ...onFirstNode, imagePullSecrets: ["login"] });
  await run(project, "up --trust");
  expect(await project.git("show", "sandbox/main:a.txt")).toBe("a");
  for (const part of ["agent", "proxy"]) {
    const { spec, status } = await runningPod(namespace, labelsOf(project, part));
    expect(spec.containers[0].image).toContain(`${repository}:`);
    // A node that has pulled the same image in an earlier run names the port that the registry had then.
    expect(status.containerStatuses[0].imageID).toContain("/team/sandbox@sha256:");
  }
});
