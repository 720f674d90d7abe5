import { mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { execa } from "execa";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import * as library from "../../../dist/index.js";
import { assetPath } from "../../../src/assets.js";
import { startLocalGitHub } from "../../support/github/local.js";
import { REPOSITORY } from "../../support/github/state.js";
import { CONFIG, checklist, inDocker, projectWith, subjects } from "./project.js";

let project;
let here;
beforeAll(async () => {
  project = await projectWith(["one", "noisy-two"]);
  here = { cwd: project.path, env: project.env };
  // The harness cleans up only after a project that has run the CLI.
  await project.json("ls");
});
afterAll(() => project?.remove());

test("it exports what is promised, and no more", () => {
  expect(Object.keys(library).sort().join(" ")).toBe(
    "SandboxError UsageError allow answer denied down events fetch forward list merge plan pr prune reject remove report reports serveReport status stop sync tasks tell up",
  );
});

test("wrong options, and a file that is not approved, are refused before anything is made", async () => {
  await expect(library.up({ ...here, maxIteration: 5 })).rejects.toBeInstanceOf(library.UsageError);
  await expect(library.up({ ...here, maxIterations: 0 })).rejects.toBeInstanceOf(library.UsageError);
  project.configure({ ...CONFIG, protect: ["noisy-*"], network: { allow: ["docs.example"] } });
  await expect(library.up(here)).rejects.toThrow("not approved");
  expect(await library.list(here)).toEqual([]);
});

test("up hands over events, and resolves with the status once the work is fetched", async () => {
  expect(await library.tasks(here)).toMatchObject([{ id: "one" }, { id: "noisy-two" }]);
  const events = [];
  const approve = (lines) => lines.join().includes("docs.example");
  const status = await library.up({ ...here, only: ["one"], approve, onEvent: (event) => events.push(event) });
  expect(status).toMatchObject({ name: "main", state: "idle", run: { stopReason: "done", iterations: 1 } });
  expect(events).toContainEqual(
    expect.objectContaining({ type: "agent.text", text: expect.stringContaining("Working on one") }),
  );
  expect(events.at(-1).type).toBe("run.finished");
  expect(events.map(({ type }) => type)).not.toContain("backlog.read");
  expect(await subjects(project)).toContain("Do one");
});

test("the example in the docs runs as it stands", async () => {
  const [, example] = /```js\n(.*?)```/s.exec(readFileSync(assetPath("docs/reference/library.md"), "utf8"));
  project.write({ "../example.mjs": example });
  mkdirSync(`${project.root}/node_modules`);
  symlinkSync(assetPath("."), `${project.root}/node_modules/sandbox`);
  const { stdout } = await execa(process.execPath, ["../example.mjs"], { ...here, extendEnv: false });
  expect(stdout.split("\n")).toEqual(["noisy-two: done", "every task is done", "2 tasks done, look"]);
});

test("an earlier run's events and report can be read, and what was denied can be allowed", async () => {
  const tasks = [];
  for await (const event of library.events({ ...here, run: 1 }))
    if (event.type === "iteration.started") tasks.push(event.task);
  expect(tasks).toEqual(["one"]);
  await expect(library.events({ ...here, run: 3 }).next()).rejects.toThrow("main has no run 3");
  expect(await library.report({ ...here, run: 1, format: "markdown" })).toContain("# main, run 1 of 2");

  const [{ rules }] = await library.denied(here);
  expect(rules).toEqual(["denied.example"]);
  const answer = async () => (await project.sandbox(["exec", "--", "curl", "-s", "https://denied.example"])).stdout;
  expect(await answer()).toContain("not on the allowlist");
  await library.allow({ ...here, rules });
  expect(await answer()).not.toContain("not on the allowlist");
});

test("a signal leaves the run going, for stop, down and remove to end", async () => {
  project.write({ "PROGRESS.md": checklist("one", "noisy-two", "slow-three") });
  const leave = new AbortController();
  const onEvent = ({ type }) => type === "agent.text" && leave.abort(new Error("seen enough"));
  await expect(library.up({ ...here, onEvent, signal: leave.signal })).rejects.toThrow("seen enough");
  for await (const { type } of library.events(here)) if (type === "agent.text") break;
  const tired = new AbortController();
  const follow = async () => {
    for await (const { type } of library.events({ ...here, signal: tired.signal })) {
      if (type === "agent.text") setTimeout(() => tired.abort(new Error("nothing new")), 50);
    }
  };
  await expect(follow()).rejects.toThrow("nothing new");
  expect(await library.status(here)).toMatchObject({ state: "running", denials: [{ host: "denied.example" }] });

  expect(await library.stop({ ...here, now: true })).toMatchObject({ branch: "sandbox/main" });
  await library.down(here);
  expect(await library.list(here)).toMatchObject([{ state: "stopped", run: { stopReason: "stopped" } }]);
  expect((await library.fetch(here)).checked).toBeGreaterThan(0);
  expect(await library.prune(here)).toMatchObject({ items: [], spared: [{ name: "main" }] });
  await library.remove(here);
  expect(await inDocker(project)).toEqual([]);
});

test("pr and merge ship a removed sandbox's work, and what is flagged only once it is approved", async () => {
  const github = await startLocalGitHub();
  onTestFinished(() => github.stop());
  await project.git("init", "--quiet", "--bare", "../remote.git");
  await project.git("remote", "add", "origin", `https://github.com/${REPOSITORY}.git`);
  await project.git("config", `url.${project.root}/remote.git.insteadOf`, `https://github.com/${REPOSITORY}.git`);
  await project.git("config", "include.path", `${project.home}/.gitconfig`);
  project.write({ "../xdg/sandbox/config.yaml": "network: { ca: ca.pem }\n", "../xdg/sandbox/ca.pem": github.ca });
  const proxies = { HTTPS_PROXY: github.uri, https_proxy: github.uri, NO_PROXY: "", no_proxy: "" };
  const env = { ...project.env, ...proxies, GH_TOKEN: github.state.token, XDG_CONFIG_HOME: `${project.root}/xdg` };
  const approve = (flagged) => flagged.every(({ kind, path }) => kind === "protected" && path === "noisy-two.txt");

  await expect(library.pr({ ...here, env })).rejects.toThrow("not approved");
  expect(await library.pr({ ...here, env, approve })).toMatchObject({ result: "opened", number: 1, base: "main" });
  await expect(library.merge({ ...here, dryrun: true })).rejects.toBeInstanceOf(library.UsageError);
  expect(await library.merge({ ...here, dryRun: true })).toMatchObject({ result: "planned" });
  await expect(library.merge(here)).rejects.toThrow("not approved");
  expect(await subjects(project, "main")).not.toContain("Do one");
  expect(await library.merge({ ...here, approve })).toMatchObject({ result: "merged" });
  expect(await subjects(project, "main")).toContain("Do one");
  expect(await library.reports(here)).toMatchObject([{ state: "removed", work: { verdict: "merged" } }]);
});
