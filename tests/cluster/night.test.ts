import { afterAll, beforeAll, expect, test } from "vitest";
import { parseAllDocuments } from "yaml";
import { scriptSchema } from "../../src/wire/scripted-model.js";
import { inside, run } from "../e2e/cli/project.js";
import { kubectl, listAt } from "../support/cluster/admin.js";
import { startHost } from "../support/cluster/internet.js";
import { execIn, runningPod } from "../support/cluster/pods.js";
import { doctor, labelsOf, namespace, partsWithPods, untilWorkersAreFreed } from "../support/cluster/sandboxes.js";
import { lastRun } from "../support/loop.js";
import { Project } from "../support/project.js";
import { DONE, doing, onTask } from "../support/scripted-runs.js";
import { madeUpSecret } from "../support/walls/origin.js";

// One night of Claude Code against the scripted model, and the morning after. The tests run in order.

const KEY = madeUpSecret();
const TASKS = ["quick", "long"];
const PAUSE = "echo tried >>tries.txt; if mkdir ~/paused; then sleep 100; fi";

let model;
let project: Project;

beforeAll(async () => {
  const conversations = [
    onTask("quick", [doing("quick"), DONE]),
    onTask("long", [{ bash: PAUSE }, doing("long"), DONE]),
  ];
  const script = JSON.stringify(scriptSchema.parse({ key: KEY, conversations }));
  model = await startHost("src/programs/scripted-model/main.ts", ["api.anthropic.com"], { "script.json": script });
  const userStories = TASKS.map((id) => ({ id, title: id, description: `Make the file ${id}.txt`, passes: false }));
  project = await Project.create({
    uplink: model,
    env: { CLAUDE_CODE_OAUTH_TOKEN: KEY },
    files: { "prd.json": { userStories } },
    config: { template: "node-24", checks: ["test -e prd.json"] },
  });
});

afterAll(async () => {
  await project?.remove();
  await model?.remove();
});

test("the user of these tests has no right outside the namespace, and cannot read a Secret in it", async () => {
  const may = async (...what: string[]) =>
    (await kubectl(["auth", "can-i", "--as", "developer", ...what], { reject: false })).stdout.trim();
  const here = ["--namespace", namespace.name];
  const answers = [
    may("list", "pods", ...here),
    may("get", "secrets", ...here),
    may("list", "pods"),
    may("get", "nodes"),
  ];
  expect(await Promise.all(answers)).toEqual(["yes", "no", "no", "no"]);
});

test("a dry run prints manifests that the API server accepts, and makes nothing", async () => {
  const { stdout } = await run(project, "up --trust --dry-run --manifests");
  const kinds = parseAllDocuments(stdout).map((document) => document.toJS().kind);
  expect(kinds).toEqual(expect.arrayContaining(["NetworkPolicy", "StatefulSet", "PersistentVolumeClaim"]));
  expect(stdout).not.toContain(KEY);
  project.write({ "../manifests.yaml": stdout.replaceAll("ADDRESS-OF-THE-PROXY-SERVICE", "10.96.0.99") });
  const create = ["create", "--dry-run=server", "--warnings-as-errors", "--filename", `${project.root}/manifests.yaml`];
  await kubectl([...create, "--namespace", namespace.name]);
  expect(await namespace.list("persistentvolumeclaims")).toEqual([]);
});

test("while the agent works, no pod has a token, and only the proxy has the credential", async () => {
  const up = project.start(["up", "--trust"]);
  await up.waitFor("[Bash] echo tried", 240_000);
  up.kill("SIGKILL");

  await run(project, "allow http://allowed.test");
  expect(await partsWithPods(project)).toEqual(["agent", "checker", "proxy"]);
  const secrets = await namespace.list("secrets");
  const holders = secrets.filter(({ data }) => Object.values(data).map(atob).join().includes(KEY));
  expect(holders).toHaveLength(1);
  for (const part of ["agent", "checker", "proxy"]) {
    const pod = await runningPod(namespace, labelsOf(project, part));
    expect(JSON.stringify(pod.spec).includes(holders[0].metadata.name)).toBe(part === "proxy");
    const { stderr } = await execIn(pod, ["ls", "/var/run/secrets/kubernetes.io"]);
    expect(stderr).toContain("No such file");
  }
});

test("with the controller gone and two pods deleted, the run resumes, ends, and frees its checker", async () => {
  await Promise.all(["agent", "proxy"].map((part) => namespace.deleteLabelled(labelsOf(project, part), ["pods"])));
  await untilWorkersAreFreed(project);

  await run(project, "fetch");
  const night = await lastRun(project);
  expect(night).toMatchObject({ number: 1, stopReason: "done", tasks: TASKS.map((id) => ({ id, status: "done" })) });
  expect((await project.git("log", "--format=%s", "sandbox/main")).match(/^Add .*/gm)).toEqual([
    "Add long",
    "Add quick",
  ]);
  // The first line was never committed when its pod was deleted.
  expect(await project.git("show", "sandbox/main:tries.txt")).toBe("tried\ntried");
});

test("the new proxy has the rule that was added to the old one", async () => {
  // Neither name leads anywhere, so only the proxy answers.
  const answer = (host: string) => inside(project, `curl -s --max-time 20 http://${host}/`);
  expect(await answer("other.test")).toContain("not on the allowlist");
  expect(await answer("allowed.test")).not.toContain("not on the allowlist");
});

test("the kubectl commands that messages recommend work under the Role", async () => {
  const [pod] = await namespace.list("pods", labelsOf(project, "agent"));
  const [claim] = await namespace.list("persistentvolumeclaims");
  const { name } = pod.metadata;
  const lines = [
    `describe pod ${name}`,
    `logs ${name}`,
    `events --for pod/${name}`,
    `describe pvc ${claim.metadata.name}`,
  ];
  await Promise.all(lines.map((line) => kubectl(["--as", "developer", "-n", namespace.name, ...line.split(" ")])));
});

test("a command without --engine kubernetes says where the sandbox is, and makes no second one", async () => {
  const onDocker = { env: { SANDBOX_ENGINE: undefined, DOCKER_HOST: process.env.DOCKER_HOST } };
  const where = /main is on Kubernetes, and this command uses Docker.*--engine kubernetes/s;
  expect((await run(project, "logs main", 2, onDocker)).stderr).toMatch(where);
  expect((await run(project, "up --trust --no-loop", 2, onDocker)).stderr).toMatch(where);
  for (const line of ["merge --dry-run", "ls", "down --all"])
    expect((await run(project, line, 0, onDocker)).stderr, line).toMatch(where);
  expect((await run(project, "ls --all --engine kubernetes", 0, onDocker)).stdout).toMatch(/main .*2\/2/);
});

test("the doctor tries the API server, the node and a neighbour", async () => {
  const { code, output, passed } = await doctor(project);
  expect(code, output).toBe(0);
  for (const target of ["API server", "node", "neighbour, TCP", "DNS"]) expect(passed.join()).toContain(target);
});

test("the morning's commands work", async () => {
  expect((await run(project, "ls")).stdout).toMatch(/main .*2\/2/);
  expect((await run(project, "image ls")).stderr).toContain("sandbox --engine docker image ls");
  expect((await run(project, "report")).stdout).toContain("long");
  expect((await run(project, "logs --proxy")).stdout).toContain("api.anthropic.com");
  const exec = await run(project, ["exec", "--", "bash", "-c", "id -un; pwd; cat; exit 7"], 7, { input: "piped" });
  expect(exec.stdout).toBe("agent\n/workspace\npiped");
  await run(project, "merge --verify --yes");
  expect(project.read("tries.txt")).toBe("tried\ntried\n");
});

test("down leaves no pod and no credential, and rm leaves nothing at all", async () => {
  await run(project, "down");
  expect(await partsWithPods(project)).toEqual([]);
  const left = (await namespace.list("secrets")).flatMap(({ data }) => Object.values(data).map(atob));
  expect(left.join()).not.toContain(KEY);
  await run(project, ["tell", "Mind the gap"]);
  expect(await project.status()).toMatchObject({
    state: "stopped",
    run: { stopReason: "done", notes: ["Mind the gap"] },
  });

  const volumes = async () =>
    (await listAt("api/v1/persistentvolumes")).filter(({ spec }) => spec.claimRef.namespace === namespace.name);
  expect(await volumes()).toHaveLength(3);
  await run(project, "rm");
  expect(() => project.read(".git/sandbox/main/engine.json")).toThrow("ENOENT");
  const kinds = (await kubectl(["api-resources", "--namespaced", "--verbs=list", "--output=name"])).stdout;
  const lasting = kinds.split("\n").filter((kind) => kind && !kind.startsWith("events"));
  const get = ["get", lasting.join(), "--namespace", namespace.name, "--output=name"];
  await expect
    .poll(async () => (await kubectl(get)).stdout.trim().split("\n"), { timeout: 30_000, interval: 1000 })
    .toEqual([
      ...["configmap/kube-root-ca.crt", "serviceaccount/default"],
      ...["rolebinding.rbac.authorization.k8s.io/developer", "role.rbac.authorization.k8s.io/sandbox"],
    ]);
  await expect.poll(volumes, { timeout: 30_000 }).toEqual([]);
});
