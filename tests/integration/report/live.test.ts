import { once } from "node:events";
import { request } from "node:http";
import { createServer } from "node:net";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { buildReport, chapterOf, repositoryName } from "../../../src/controller/report/build.js";
import { servePage } from "../../../src/controller/report/live/server.js";
import { ifUnlocked, withLock } from "../../../src/controller/store/lock.js";
import { openRepository } from "../../../src/git/repository.js";
import { markupOf } from "../../../src/report/page/html.js";
import { LivePage } from "../../../src/report/page/live.js";
import { Workers } from "../../../src/report/page/workers.js";
import { Night, SHOP } from "../../support/night.js";
import { Project } from "../../support/project.js";

let project: Project;
let repository;
let chapter;

beforeAll(async () => {
  project = await Project.create({ files: SHOP });
  repository = await openRepository(project.path);
  const savedRuns = await new Night(project, "shop")
    .run({ A: "First", B: "Second" })
    .work("A")
    .keep({ removed: false });
  const source = { repository, savedRuns, state: "running" };
  chapter = await chapterOf({ source, report: await buildReport(source) }, 1);
});
afterAll(() => project.remove());

function working() {
  const workers = new Workers();
  let seq = 0;
  const push = (type: string, body = {}) => workers.push({ type, seq: ++seq, time: new Date().toISOString(), ...body });
  push("iteration.started", { task: "B", title: "Second" });
  return { workers, push, shown: () => markupOf(workers.render(Date.now())) };
}

async function served() {
  const { workers, push } = working();
  const sandbox = { chapter, workers, trouble: undefined };
  const server = await servePage(new LivePage("project", { sandboxes: [sandbox] }), 0);
  onTestFinished(server.close);
  const { port, search } = new URL(server.url);
  const open = async (path: string, options = {}) =>
    (await once(request({ host: "127.0.0.1", port, path, ...options }).end(), "response"))[0];
  const ask = async (path: string, options = {}) => {
    const response = await open(path, options);
    return { status: response.statusCode, headers: response.headers, body: await text(response) };
  };
  return { sandbox, push, port, search, open, ask };
}

test("the page is given only to a GET that has the token and names localhost", async () => {
  const { ask, search, port } = await served();
  const { status, headers, body } = await ask(`/${search}`);
  expect([status, body]).toEqual([200, expect.stringContaining("shop, run 1")]);
  expect(headers["content-security-policy"]).toMatch(/^default-src 'none'; script-src 'sha256-[^ ]+'; style-src 'sha/);
  expect(headers).toMatchObject({ "referrer-policy": "no-referrer", "cache-control": "no-store" });
  for (const host of ["localhost:8000", "[::1]", "LOCALHOST"])
    expect((await ask(`/${search}`, { headers: { host } })).status).toBe(200);

  for (const path of ["/", "/changes"]) {
    const refused = await Promise.all([
      ask(path),
      ask(`${path}${search}x`),
      ask(path + (await served()).search),
      ask(path + search, { headers: { host: `localhost.example:${port}` } }),
      ask(path + search, { method: "POST" }),
    ]);
    expect(refused.map(({ status }) => status)).toEqual([403, 403, 403, 403, 405]);
    expect(refused.filter(({ body }) => body.includes("shop"))).toEqual([]);
  }
  expect((await ask(`/other${search}`)).status).toBe(404);
});

test("it takes its port on no address but localhost's", async () => {
  const { port } = await served();
  const listen = (host: string) => {
    const server = createServer().listen(Number(port), host);
    return once(server, "listening").finally(() => server.close());
  };
  await expect(listen("127.0.0.1")).rejects.toMatchObject({ code: "EADDRINUSE" });
  await expect(listen("127.0.0.2")).resolves.toEqual([]);
});

test("a reader is sent each part once, and then only those that change", async () => {
  const { open, search, push, sandbox } = await served();
  const parts = [];
  createInterface({ input: await open(`/changes${search}`) })
    .on("line", (line) => line && parts.push(JSON.parse(line.replace("data: ", ""))))
    .on("error", () => parts.push("ended"));
  const latest = (wanted: string) => () => parts.findLast(({ id }) => id === wanted)?.markup;
  const soon = { timeout: 20_000 };
  await expect.poll(latest("status"), soon).toContain("Live");
  push("agent.text", { text: "<b>Hello</b>" });
  await expect.poll(latest("now-0"), soon).toMatch(/&(lt|#60);b&(gt|#62);Hello/);

  sandbox.trouble = "no Docker engine answers";
  await expect.poll(latest("status"), soon).toMatch(/Connection lost.*no Docker engine answers/);
  expect(latest("title")()).toBe("Connection lost · project: shop, run 1");
  expect(parts.filter(({ id }) => id === "report")).toHaveLength(1);
});

test("a worker's output is the end of its present task's, and shows a question", () => {
  const { push, shown } = working();
  for (let line = 1; line <= 300; line++) push("agent.text", { text: `line ${line}.` });
  expect(shown().match(/line \d+\./g)).toEqual(Array.from({ length: 200 }, (_, index) => `line ${index + 101}.`));
  for (let line = 1; line <= 50; line++) push("agent.text", { text: "x".repeat(100_000) });
  expect(shown().length).toBeLessThan(20_000);

  push("iteration.finished", { task: "B", result: "gave-up", question: "Which currency?" });
  expect(shown()).toContain("B asks: Which currency?");
  push("iteration.started", { task: "C", title: "Third" });
  expect(shown()).toMatch(/Third.*working.*<pre class="output"><\/pre>/);
});

test("no worker has a task once the run is interrupted", () => {
  const { push, shown } = working();
  expect(shown()).toContain("Second");
  push("run.interrupted");
  expect(shown()).not.toContain("Second");
});

test("the checker has a card only where there is one", () => {
  const { push, shown } = working();
  push("landing.started", { tasks: ["B"] });
  expect(shown()).not.toContain("checker");
  push("check.started", { checker: true, name: "pest" });
  expect(shown()).toMatch(/checker.*Second.*checking · pest/);
});

test("a linked worktree and a bare repository are named after the repository", async () => {
  await project.git("worktree", "add", "--quiet", "../elsewhere");
  const linked = await openRepository(`${project.root}/elsewhere`);
  expect([repository, linked, { gitDir: "/srv/shop.git" }].map(repositoryName)).toEqual(["project", "project", "shop"]);
});

test("the page does not wait for a command that is busy with the sandbox", async () => {
  const sandbox = { repository, name: "shop" };
  const attempt = () => ifUnlocked(sandbox, "containers", async () => "read");
  expect([await withLock(sandbox, "containers", attempt), await attempt()]).toEqual([undefined, "read"]);
});
