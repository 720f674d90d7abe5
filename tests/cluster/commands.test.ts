import { readFileSync } from "node:fs";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { inside, run } from "../e2e/cli/project.js";
import { serviceImages } from "../e2e/services/images.js";
import { cluster } from "../support/cluster/admin.js";
import { KINDS } from "../support/cluster/namespace.js";
import { doctor, labelsOf, namespace, untilWorkersAreFreed } from "../support/cluster/sandboxes.js";
import { lastRun, loopProject, prd } from "../support/loop.js";

// One run with two services, and the commands that reach it while it goes on. The tests run in order.

const LOOK = "echo $(./ask my_cache:6379 'exists written'; ./ask 127.0.0.1:311 'get written')";
const WRITE = "./ask localhost:6379 'set written 1'; ./ask memo:11211 $'set written 0 0 1\\r\\n1'";
const SERVER = 'require("node:http").createServer((_, response) => response.end("hello")).listen(3000, "127.0.0.1")';
const TASK = { id: "T001", title: "Sell", description: "Sell books.", acceptanceCriteria: ["It sells"] };
const PLAN = {
  project: "Shop",
  description: "A shop.",
  tasks: [{ ...TASK, dependsOn: [], verify: ["test -f x"], human: false }],
};

const SCRIPTS = {
  undone: `${LOOK} >>~/seen; ${WRITE}; ${LOOK} >>~/seen; echo >broken; finish`,
  asks: `if [[ $prompt == *"Use teal"* ]]; then echo >asks; finish; else echo '<promise>QUESTION: Which colour?</promise>'; fi`,
  waits: `${LOOK} >>~/seen; node server.cjs & echo serving; until test -e ~/go; do sleep 0.2; done; kill $!; echo >waits; finish`,
  told: `echo "$prompt" >told; finish`,
};

let project;
let up;

beforeAll(async () => {
  const { redis, memcached } = await serviceImages();
  await cluster("load", redis, memcached);
  // The test cluster has no registry, so each service says what it runs.
  const my_cache = {
    image: redis,
    user: "0",
    environment: { MODE: "no" },
    entrypoint: ["sh", "-c", "exec redis-server --protected-mode $$MODE"],
    ports: ["6379:6379"],
  };
  const memo = { image: memcached, user: "11211", entrypoint: "/usr/bin/memcached", ports: ["311:11211"] };
  project = await loopProject(SCRIPTS, {
    files: {
      ask: readFileSync(new URL("../e2e/services/ask", import.meta.url), "utf8"),
      "server.cjs": SERVER,
      "compose.yaml": JSON.stringify({ services: { app: { build: ".", hostname: "shop.test" }, memo } }),
    },
    config: {
      services: { from: "compose.yaml", add: { my_cache } },
      checks: ["./ask my_cache:6379 ping && test ! -e broken"],
      limits: { attempts: 1 },
    },
  });
  up = project.start(["up", "--trust"]);
  await up.waitFor("serving", 240_000);
});
afterAll(() => project?.remove());

test("an agent reaches the services by name and by published port, and a rollback resets them", async () => {
  expect((await inside(project, "cat ~/seen")).split("\n")).toEqual([":0 END", ":1 VALUE written 0 1 1 END", ":0 END"]);
  expect((await project.status()).services).toContainEqual({ name: "memo", member: 1, state: "ready", restarts: 0 });
});

test("the app's Compose names lead to the pod", async () => {
  const get = "curl -s http://shop.test:3000; curl -s --noproxy app http://app:3000";
  await expect.poll(() => inside(project, get), { timeout: 30_000 }).toBe("hellohello");
});

test("forward reaches a server in the pod", async () => {
  const forwarding = project.start(["forward", "0:3000"]);
  await forwarding.waitFor("Ctrl-C");
  const [, port] = /localhost:(\d+)/.exec(forwarding.output()) ?? [];
  const get = async () => (await fetch(`http://127.0.0.1:${port}/`)).text();
  expect(await Promise.all(Array.from({ length: 10 }, get))).toEqual(Array(10).fill("hello"));
  forwarding.kill("SIGINT");
  await forwarding.exited;
});

test("report --serve shows the run", async () => {
  const serving = project.start(["report", "--serve"]);
  await serving.waitFor("Ctrl-C");
  const [url] = /http:\S+/.exec(serving.output()) ?? [];
  expect(await (await fetch(url)).text()).toContain("Which colour?");
  serving.kill("SIGINT");
  await serving.exited;
});

test("a shell has a terminal, and the agent's user", async () => {
  const shell = project.terminal(["shell"]);
  await shell.waitFor("/workspace");
  shell.type("echo $(id -un) $(stty size); exit 3\r");
  await shell.waitFor("agent 40 120");
  expect((await shell.exited).code).toBe(3);
});

test("a note, an answer and a new task outlast worker 1's pod, and the command that follows the run does too", async () => {
  await run(project, ["tell", "Mind the gap"]);
  await run(project, ["answer", "asks", "Use teal"]);
  project.write({ "prd.json": prd(["undone", "asks", "waits", "told", "added"]) });
  const joined = project.start(["up"]);
  await joined.waitFor("added");
  joined.kill("SIGKILL");

  await namespace.deleteLabelled(labelsOf(project, "agent"), ["pods"]);
  await up.waitFor(/serving.*serving/s, 240_000);
  await inside(project, "touch ~/go");
  await up.exited;
  const { tasks } = await lastRun(project);
  expect(Object.fromEntries(tasks.map(({ id, status }) => [id, status])), up.output()).toEqual({
    ...{ undone: "blocked", added: "blocked" },
    ...{ asks: "done", waits: "done", told: "done" },
  });
  expect(await project.git("show", "sandbox/main:told")).toContain("Mind the gap");
});

test("the doctor passes while the checker is being freed, and the checker's services end with it", async () => {
  const { code, output } = await doctor(project);
  expect(code, output).toBe(0);
  await untilWorkersAreFreed(project);
});

test("the work of a sandbox that is down can be fetched, by a pod that is behind the wall", async () => {
  await inside(project, "echo late >late.txt");
  await namespace.deleteLabelled(labelsOf(project), ["statefulsets", "pods"]);
  await expect.poll(() => namespace.list("pods"), { timeout: 60_000 }).toEqual([]);
  const { output } = await run(project, "fetch");
  expect(output).toContain("uncommitted");
  expect(output).not.toContain("NetworkPolicy");

  await namespace.enforcePolicies(false);
  onTestFinished(() => namespace.enforcePolicies(true));
  expect((await run(project, "fetch")).stderr).toContain("in spite of its NetworkPolicy");
});

test.each(["up other --mount --trust", "image build"])("%s is refused", async (line) => {
  expect((await run(project, line, 2)).stderr).toMatch(/^error: .*(Kubernetes cannot|an engine on this machine)/m);
});

test("prune finds nothing of a sandbox that exists, and all that is left once its first claim is deleted", async () => {
  expect((await run(project, "prune --dry-run")).output).not.toContain("claim is gone");
  await namespace.deleteLabelled(labelsOf(project, "agent"), ["persistentvolumeclaims"]);
  await expect.poll(() => namespace.list("persistentvolumeclaims"), { timeout: 30_000 }).toHaveLength(2);
  await run(project, "prune --yes");
  for (const kind of KINDS) expect(await namespace.list(kind, labelsOf(project)), kind).toEqual([]);
});

test("plan writes a backlog, plan and audit leave nothing in the cluster, and compose is refused", async () => {
  const scripts = { plan: "cat plan.json", audit: `echo '{"findings": []}'` };
  const planned = await loopProject(scripts, {
    files: { "plan.json": PLAN, "SPEC.md": "Sell books." },
    backlog: false,
  });
  onTestFinished(() => planned.remove());
  await run(planned, "plan SPEC.md");
  await run(planned, "audit --spec SPEC.md");
  expect((await run(planned, "compose ../out --trust", 2)).stderr).toContain("Kubernetes cannot");
  expect(JSON.parse(planned.read("prd.json")).userStories).toMatchObject([{ id: "T001" }]);
  expect(await namespace.list("persistentvolumeclaims", labelsOf(planned))).toEqual([]);
});
