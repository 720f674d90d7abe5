import { afterAll, beforeAll, expect, test } from "vitest";
import * as library from "../../../dist/index.js";
import { loopProject, prd } from "../../support/loop.js";
import type { Project } from "../../support/project.js";
import { useSshKey } from "../../support/signing.js";
import { container, inside, run } from "./project.js";

// The cases follow the sandboxes `main` and `other` in this order.

let project: Project;
const states = async () => Object.fromEntries((await project.json("ls")).map(({ name, state }) => [name, state]));
const signatures = () => project.git("log", "--format=%G?", "start..main");
const pruning = () => project.json("prune", "--dry-run");

async function commit(files: Record<string, string | object>) {
  project.write(files);
  await project.commit(`Write ${Object.keys(files)}`);
}

/** Presses Ctrl-C once the command has said this, and gives all that it said. */
async function interrupt(args: string[], when: string) {
  const command = project.terminal(args);
  await command.waitFor(when);
  command.type("\x03");
  const { code, output } = await command.exited;
  expect(code, output).toBe(130);
  return output;
}

beforeAll(async () => {
  const scripts = {
    "sandbox-sync": "echo Resolving; sleep 600",
    asks: "echo '<promise>QUESTION: Which colour?</promise>'",
    "*": 'echo "$SANDBOX_TASK_ID" >>work.txt; finish',
  };
  const config = { checks: [{ name: "test", run: "while test -f slow && ! test -f /tmp/go; do sleep 0.1; done" }] };
  project = await loopProject(scripts, { files: { "prd.json": prd(["a", "b", "c", "asks"]) }, config });
  await project.git("tag", "start");
  await useSshKey(project);
  await project.git("config", "commit.gpgSign", "true");
  await Promise.all([run(project, "up --only a"), run(project, "up other --no-loop")]);
});
afterAll(() => project?.remove());

test("of several sandboxes a command takes the current branch's, but rm wants a name", async () => {
  expect((await project.status()).name).toBe("main");
  expect((await run(project, "logs")).stdout).toContain("Run 1 of main");
  expect((await run(project, "exec -- cat work.txt")).stdout).toBe("a\n");
  expect(await project.json("report", "--run", "1")).toMatchObject([{ name: "main" }]);
  expect((await run(project, "rm", 2)).stderr).toMatch(/several sandboxes\n +main\n +other/);

  await project.git("switch", "--quiet", "--create", "other");
  expect((await project.status()).name).toBe("other");
  await project.git("switch", "--quiet", "--create", "third");
  expect((await run(project, "merge", 2)).stderr).toContain("None of them is named after the current branch");
  await project.git("switch", "--quiet", "main");
});

test("merge says that the commits are unsigned, and after --sign they count as merged", async () => {
  expect((await run(project, "merge --dry-run")).stderr).toMatch(/commit\.gpgSign is set.*unsigned.*--sign/);
  expect((await pruning()).spared).toEqual([
    { name: "main", why: expect.stringContaining("not all merged") },
    { name: "other", why: "it is up, and has done no work yet" },
  ]);

  const { stdout, stderr } = await run(project, "merge --sign");
  expect(stdout).toContain("signed with your key");
  expect(stderr).not.toContain("unsigned");
  expect(await signatures()).toMatch(/^G(\nG)*$/);
  expect((await project.json("report", "main")).work.verdict).toBe("merged");
  expect(await project.json("fetch")).toMatchObject({ merged: true });
  expect(await project.json("merge", "--sign")).toMatchObject({ result: "unchanged" });
  expect((await pruning()).items).toMatchObject([{ name: "main", why: "idle, and its work is merged" }]);

  const asked = project.terminal(["prune"]);
  await asked.waitFor(/Remove these.*\[y\/N\]/);
  asked.type("n\r");
  expect((await asked.exited).code).toBe(1);

  await inside(project, "touch draft.txt");
  expect((await pruning()).spared).toContainEqual({ name: "main", why: "it has uncommitted changes" });
  await inside(project, "rm draft.txt");
});

test("the next up builds on the signed commits, and so does the next merge", async () => {
  await run(project, "up --only b");
  expect(await project.git("rev-list", "main", "^sandbox/main")).toBe("");
  const merged = await library.merge({ cwd: project.path, env: project.env, sign: true });
  expect(merged).toMatchObject({ name: "main", result: "merged", signed: true });
  expect([project.read("work.txt"), await signatures()]).toEqual(["a\nb\n", expect.stringMatching(/^G(\nG)+$/)]);
  await run(project, "sync");
  expect(await project.git("rev-parse", "sandbox/main")).toBe(await project.git("rev-parse", "main"));
  expect((await pruning()).items).toContainEqual(expect.objectContaining({ kind: "sandbox", name: "main" }));
});

test("prune spares a merged sandbox while a question waits, and while its answer does", async () => {
  await run(project, "up --only asks", 3);
  expect((await pruning()).spared).toContainEqual({ name: "main", why: "asks waits for your answer to a question" });
  await run(project, "answer asks Blue");
  expect((await pruning()).spared).toContainEqual({
    name: "main",
    why: expect.stringContaining("your answer to asks"),
  });
});

test("Ctrl-C withdraws a sync, and leaves the sandbox up or stopped as it was", async () => {
  await run(project, "up --only c");
  const before = await project.git("rev-parse", "sandbox/main");
  await commit({ slow: "" });
  expect(await interrupt(["sync"], "checking the result")).toContain("is withdrawn. Nothing has changed in main.");
  expect((await states()).main).not.toBe("stopped");

  expect((await run(project, "down nowhere main other", 2)).stderr).toMatch(/no sandbox named nowhere.*: nowhere/s);
  expect(await states()).toEqual({ main: "stopped", other: "stopped" });
  const head = await project.git("rev-parse", "HEAD");
  expect(await interrupt(["merge"], "checking the result")).toMatch(/withdrawn.*stopping main.*Nothing was merged/s);
  expect((await states()).main).toBe("stopped");
  await run(project, "fetch");
  expect(await project.git("rev-parse", "sandbox/main", "HEAD")).toBe(`${before}\n${head}`);
  await project.git("reset", "--quiet", "--hard", "HEAD~");
});

test("a busy run says why a request waits, and nothing comes of one that is withdrawn", async () => {
  const up = project.start(["up", "--only", "c", "--watch"]);
  await up.waitFor("watching");
  up.kill();
  await run(project, "fetch");
  const before = await project.git("rev-parse", "sandbox/main");
  await commit({ slow: "" });

  const stop = new AbortController();
  const first = library.sync({ cwd: project.path, env: project.env, signal: stop.signal }).catch((error) => error);
  const log = project.start(["logs", "--follow"]);
  await log.waitFor("checking the result");
  const { stderr } = await run(project, "reject c --why Wrong --wait 5s", 1);
  expect(stderr).toMatch(/not got to the request in 5 s: an earlier request goes first.*withdrawn/s);
  expect(await interrupt(["reject", "c", "--why", "Wrong"], "goes first")).toContain("Nothing has changed in main.");
  stop.abort("no longer wanted");
  expect(await first).toBe("no longer wanted");
  log.kill();

  // The withdrawn sync's check now passes, and a later request is answered after it.
  await container(project, "checker")
    .exec({ Cmd: ["touch", "/tmp/go"] })
    .then((exec) => exec.start({ Detach: true }));
  await project.git("reset", "--quiet", "--hard", "HEAD~");
  expect(await project.json("merge", "--verify", "--dry-run")).toMatchObject({ verified: ["test"] });
  await run(project, "stop");
  expect(await project.git("rev-parse", "sandbox/main")).toBe(before);
  expect((await run(project, "sync --wait 5", 2)).stderr).toMatch(/--wait.*with its unit/);
});

test("sync does not wait for an agent that resolves an earlier one, and prune spares that run", async () => {
  await commit({ "work.txt": "mine\n" });
  const up = project.start(["up"]);
  await up.waitFor("Resolving");
  up.kill();
  await commit({ "more.txt": "more\n" });
  expect(await project.json("sync")).toMatchObject({
    result: "assigned",
    why: expect.stringContaining("earlier sync"),
  });
  expect((await pruning()).spared).toEqual([{ name: "main", why: "a run is going on" }]);
});

test("prune removes a sandbox that is up and idle, once its work is merged", async () => {
  await commit({ "prd.json": prd(["d"]) });
  await run(project, "up other");
  await run(project, "merge other");
  expect((await states()).other).toBe("idle");
  const { items, spared } = await project.json("prune", "--yes");
  expect(items, JSON.stringify(spared)).toContainEqual(expect.objectContaining({ name: "other", removed: true }));
  expect(Object.keys(await states())).toEqual(["main"]);
  await expect(container(project, "agent", "other").inspect()).rejects.toMatchObject({ statusCode: 404 });
});

test("down --all stops each sandbox", async () => {
  await Promise.all([run(project, "stop --now"), run(project, "up other --no-loop")]);
  await inside(project, "git commit --quiet --allow-empty --all --message Unchecked");
  await run(project, "down --all");
  expect(await states()).toEqual({ main: "stopped", other: "stopped" });
});

test("rm --all removes the others where one cannot be removed", async () => {
  // `down` has fetched, and a lock stops only a fetch that has a ref to write.
  await project.git("update-ref", "-d", "refs/sandbox/main/head");
  project.write({ ".git/refs/sandbox/main/head.lock": "" });
  const { stdout, stderr } = await run(project, "rm --all", 1);
  expect([stdout, stderr]).toEqual([
    expect.stringContaining("Removed other."),
    expect.stringMatching(/main was not removed.*Not removed: main/s),
  ]);

  const here = { cwd: project.path, env: project.env };
  expect(await library.remove({ ...here, names: ["other", "main"], force: true })).toEqual([
    { name: "other", error: expect.any(library.UsageError) },
    { name: "main", work: undefined },
  ]);
  expect((await run(project, "down --all")).stdout).toBe("This repository has no sandbox.\n");
});
