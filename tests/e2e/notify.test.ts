import { randomUUID } from "node:crypto";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { assetPath } from "../../src/assets.js";
import { readFileOut } from "../../src/engines/docker/client/archive.js";
import { runExec } from "../../src/engines/docker/client/exec.js";
import { LABEL } from "../../src/engines/docker/labels.js";
import { engine } from "../support/docker.js";
import { prd, scriptedAgent } from "../support/loop.js";
import { Project } from "../support/project.js";
import { Uplink } from "../support/uplink.js";
import { container, inside, run } from "./cli/project.js";

const SECRET = `made-up-${randomUUID()}`;
const ENV = {
  SLACK_URL: `https://hooks.slack.com/services/T0/B0/${SECRET}`,
  TELEGRAM_URL: `https://api.telegram.org/bot1:${SECRET}/sendMessage?chat_id=-42`,
  NTFY_URL: `http://me:${SECRET}@ntfy.lan:8080/topic-${SECRET}`,
  HANGING_URL: `https://hooks.example/hang/${SECRET}`,
  GONE_URL: `https://hooks.example/status-404/${SECRET}`,
  UNKNOWN_URL: `https://${SECRET}.example/`,
};
const CONFIG = {
  template: "node-24",
  agent: { command: "./agent.sh" },
  // So the proxy reads and logs the agent's requests to a host that also has a webhook.
  network: { allow: ["GET hooks.example/public"] },
  notify: Object.keys(ENV).map((urlFrom) => ({ urlFrom })),
};
const AGENT = scriptedAgent({
  a: "echo '<promise>BLOCKED: ask <!channel> or @here</promise>'",
  asks: "echo '<promise>QUESTION: Which colour?</promise>'",
  b: "until test -e ~/go; do sleep 0.1; done; touch b; save b; finish",
});

let uplink: Uplink;
let project: Project;
let server;
let running;

async function posts(part: string) {
  const lines = String(await readFileOut(engine, server.getId(), "/srv/requests.log")).split("\n");
  return lines.filter((line) => line.includes(part)).map((line) => JSON.parse(line));
}

function awaitPosts(part: string, amount: number) {
  return vi.waitFor(async () => {
    const found = await posts(part);
    expect(found).toHaveLength(amount);
    return found;
  }, 30_000);
}

beforeAll(async () => {
  uplink = await Uplink.create();
  const hosts = ["hooks.slack.com", "api.telegram.org", "hooks.example"];
  server = await uplink.start({ hosts, script: assetPath("tests/support/webhook.mjs") });
  const own = `notify: [{ url: "https://hooks.example/own/${SECRET}", on: [start, end] }]`;
  const files = { "agent.sh": AGENT, "prd.json": prd(["a", "asks", "b"]), "../home/.config/sandbox/config.yaml": own };
  project = await Project.create({ uplink, env: ENV, files, config: { ...CONFIG, setup: ["test -e ~/ready"] } });
});
afterAll(async () => {
  await project?.remove();
  await uplink?.remove();
});

test("a failed setup is told, and a webhook that cannot be reached is named before the user leaves", async () => {
  const { stderr, output } = await run(project, "up --no-loop --trust", 1);
  expect(stderr).toContain("notifications may not arrive at $UNKNOWN_URL: its host's name is unknown");
  expect(stderr).not.toContain("may not arrive at $SLACK_URL");
  expect(output).not.toContain(SECRET);
  const [{ body }] = await awaitPosts("/own/", 1);
  expect(JSON.parse(body)).toMatchObject({ event: "end", title: "project/main: setup failed", stopReason: "error" });
});

test("a blocked task is told in each format, also to a private address over plain HTTP", async () => {
  const lan = await engine.docker.createNetwork({
    Name: `lan-${project.id}`,
    Internal: true,
    Labels: { [LABEL.repository]: project.id },
  });
  await lan.connect({ Container: server.getId(), EndpointConfig: { Aliases: ["ntfy.lan"] } });
  await lan.connect({ Container: container(project, "proxy").id });
  expect((await lan.inspect()).IPAM.Config[0].Subnet).toMatch(/^(10|172|192\.168)\./);

  await inside(project, "touch ~/ready");
  running = project.start(["up"]);
  const blocked = async (part: string) =>
    vi.waitFor(
      async () => (await posts(part)).find(({ body }) => body.includes("Task a")) ?? expect.fail(part),
      60_000,
    );
  expect(JSON.parse((await blocked("/services/")).body).text).toContain("ask &lt;!channel&gt; or @\u200bhere");
  expect(JSON.parse((await blocked("/sendMessage")).body)).toMatchObject({ chat_id: "-42" });
  expect(await blocked("/topic-")).toMatchObject({
    method: "POST",
    body: expect.stringContaining("ask <!channel> or @here"),
    headers: { title: "project/main: a task is blocked", authorization: `Basic ${btoa(`me:${SECRET}`)}` },
  });
  await running.waitFor("could not notify $GONE_URL: it answered HTTP 404");
});

test("a question is told, with the command that answers it", async () => {
  const asked = async () => (await posts("/topic-")).filter(({ body }) => body.includes("Task asks"));
  await expect.poll(asked, { timeout: 60_000 }).toMatchObject([
    {
      body: expect.stringContaining("Which colour?\nTo answer: sandbox answer asks"),
      headers: { title: "project/main: a task has a question" },
    },
  ]);
});

test("the agent cannot find the URL, nor post to it if it knew it; the runner's identity opens nothing else", async () => {
  const places = "/proc/[0-9]*/{environ,cmdline} /etc /workspace /home /tmp /run /data /var/lib/sandbox";
  const search = ["bash", "-c", `read -r x; grep -rlsF -D skip -f <(echo "$x") ${places}; true`];
  const find = (user: string, input: string) => runExec(engine, container(project).id, { argv: search, user, input });
  expect((await find("agent", SECRET)).stdout).toBe("");
  expect((await find("root", SECRET)).stdout).toBe("");
  expect((await find("agent", "HTTPS_PROXY")).stdout).toContain("/etc/sandbox/env");

  const token = String(await readFileOut(engine, container(project, "proxy").id, "/var/lib/proxy/runner-token")).trim();
  const attempts = (flags: string, ...urls: string[]) =>
    inside(project, urls.map((url) => `curl -s -o /dev/null -w '%{http_code} ' -d x ${flags} ${url}; :`).join(";"));
  const urls = ["https://hooks.slack.com/tried", "https://hooks.example/tried", "http://ntfy.lan:8080/tried"];
  const as = (secret: string) => `--proxytunnel --proxy-header 'Proxy-Authorization: Notify ${secret}'`;
  expect(await attempts("", ...urls)).toBe("403 403 403");
  expect(await attempts(as("0".repeat(64)), ...urls)).not.toContain("200");
  expect(await attempts(as(token), "http://hooks.example:8080/tried")).not.toContain("200");
  expect(await posts("/tried")).toEqual([]);
  expect(await attempts(as(token), ...urls)).toBe("200 200 200");
});

test("the end is told with no controller there, to the URL of the last up, whatever other webhooks do", async () => {
  running.kill("SIGKILL");
  await run(project, "up --detach", 0, { env: { GONE_URL: `http://hooks.example:8080/status-410/${SECRET}` } });
  await inside(project, "touch ~/go");
  const [, start, end] = (await awaitPosts("/own/", 3)).map(({ body }) => JSON.parse(body));
  expect(start).toMatchObject({ event: "start", run: 1 });
  expect(end).toMatchObject({ v: 1, event: "end", stopReason: "blocked", tasks: { total: 3, done: 1, blocked: 2 } });

  await vi.waitFor(async () => {
    expect((await run(project, "status")).stdout).toContain("did not arrive at $GONE_URL: it answered HTTP 410");
  }, 20_000);
  expect(await project.status()).toMatchObject({ state: "idle", run: { stopReason: "blocked" } });
  expect(await posts("/hang/")).not.toEqual([]);
});

test("no view, log or label holds the URL", async () => {
  const views = ["logs --json", "logs --proxy", "denied --json", "status --json", "up --dry-run"];
  const outputs = await Promise.all(views.map(async (line) => (await run(project, line)).output));
  expect(outputs[1]).toContain("hooks.example:443/tried");
  for (const part of ["agent", "proxy"]) {
    const one = container(project, part);
    outputs.push(JSON.stringify(await one.inspect()), String(await one.logs({ stdout: true, stderr: true })));
  }
  expect([running.output(), ...outputs].join("\n")).not.toContain(SECRET);
});
