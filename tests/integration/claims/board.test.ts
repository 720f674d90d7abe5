import { createHash } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, readdirSync, readFileSync, rmSync, utimesSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { build } from "esbuild";
import { execa } from "execa";
import { afterEach, beforeEach, expect, onTestFinished, test, vi } from "vitest";
import { assetPath } from "../../../src/assets.js";
import { Board } from "../../../src/programs/runner/claims/board.js";
import { taskKeys } from "../../../src/programs/runner/claims/engine.js";
import { Ledger } from "../../../src/programs/runner/claims/ledger.js";
import { Presence, SILENCE_MS } from "../../../src/programs/runner/claims/presence.js";

let folder: string;
beforeEach(() => {
  folder = mkdtempSync(join(tmpdir(), "claims-"));
});
afterEach(() => {
  vi.useRealTimers();
  rmSync(folder, { recursive: true, force: true });
});

async function enter(sandbox: string, more = {}) {
  const board = await Board.join(folder, { sandbox, existing: ["a", "b", "c"], isNew: false, retries: false, ...more });
  onTestFinished(() => board.close());
  return board;
}

async function seenBy(board: Board, key: string) {
  await board.refresh();
  const entry = board.foreignEntry(key);
  return entry && `${entry.state} in ${entry.sandbox}`;
}

/** A runner in a process of its own, which has joined as `name` when `script` starts. */
async function runners(names: string[], script: string) {
  const contents = `import { once } from "node:events";
    import { Board } from "./board.js";
    const board = await Board.join(process.argv[2], { sandbox: process.argv[3], existing: [], isNew: true });
    ${script}`;
  const outfile = join(folder, "runner.mjs");
  const stdin = { contents, resolveDir: assetPath("src/programs/runner/claims") };
  await build({ stdin, outfile, bundle: true, platform: "node", format: "esm" });
  return names.map((name) => {
    const child = execa(process.execPath, [outfile, folder, name], { reject: false, timeout: 60_000 });
    onTestFinished(() => void child.kill("SIGKILL"));
    return child;
  });
}

test("eight processes that race for 10,000 tasks get each exactly once", { timeout: 90_000 }, async () => {
  const racers = await runners(
    [..."abcdefgh"],
    `console.error("ready");
     await once(process.stdin, "data");
     const won = [];
     for (let task = 0; task < 10000; task++) {
       if (board.take("t" + task)) won.push(task), board.finish("t" + task, "c0ffee");
     }
     console.log(JSON.stringify(won));`,
  );
  await Promise.all(racers.map(({ stderr }) => once(stderr, "data")));
  for (const { stdin } of racers) stdin.end("go");
  const shares = (await Promise.all(racers)).map(({ stdout }) => JSON.parse(stdout));
  expect(shares.flat().sort((a, b) => a - b)).toEqual([...Array(10_000).keys()]);
  expect(shares.filter((won) => won.length > 0).length).toBeGreaterThan(1);
});

test("a runner that is frozen keeps its claims, and one that is killed keeps only those on done tasks", async () => {
  const [a] = await runners(["a"], `board.take("1"); board.finish("2"); console.log("ok"); process.stdin.resume();`);
  await once(a.stdout, "data");
  a.kill("SIGSTOP");
  const b = await enter("b");
  expect([await seenBy(b, "1"), b.take("1")]).toEqual(["working in a", false]);

  a.kill("SIGKILL");
  await a;
  expect([await seenBy(b, "1"), await seenBy(b, "2")]).toEqual([undefined, "done in a"]);
  expect([b.take("1"), b.take("2")]).toEqual([true, false]);
  // It comes back, and finds that its task has gone to another.
  expect((await enter("a")).take("1")).toBe(false);
});

test("the claims of a run that has ended do not come back with the sandbox's next run", async () => {
  const [a, b] = [await enter("a"), await enter("b")];
  a.take("1");
  expect(await seenBy(b, "1")).toBe("working in a");
  a.close();
  await enter("a");
  expect(await b.refresh()).toEqual(["a"]);
  expect(b.take("1")).toBe(true);
});

test("a blocked task is left alone by the runs of the time, and is free for a later one or a retry", async () => {
  const [a, b] = [await enter("a"), await enter("b")];
  a.take("1");
  a.block("1");
  expect(await seenBy(await enter("c"), "1")).toBe("blocked in a");
  expect(await seenBy(await enter("c", { retries: true }), "1")).toBeUndefined();
  a.close();
  expect(await seenBy(b, "1")).toBe("blocked in a");
  expect(await seenBy(await enter("c"), "1")).toBeUndefined();
});

test.each([
  ["removed", undefined],
  ["merged", "done in a"],
])(
  "once a sandbox is %s, a run that is going on sees its done task as %s, and a later run as free",
  async (how, seen) => {
    const [a, b] = [await enter("a"), await enter("b")];
    a.finish("1");
    a.close();
    writeFileSync(join(folder, `${how}.a`), "");
    expect(await seenBy(b, "1")).toBe(seen);
    expect(await seenBy(await enter("c"), "1")).toBeUndefined();

    (await enter("a", { isNew: true })).finish("2");
    expect(await seenBy(b, "2")).toBe("done in a");
  },
);

test("a sandbox that went without a word loses its claims, also to a new one of its name", async () => {
  for (const name of ["a", "b"]) {
    const board = await enter(name);
    board.finish(name);
    board.close();
  }
  await enter("b", { isNew: true });
  expect(await seenBy(await enter("c"), "a")).toBe("done in a");
  const c = await enter("c", { existing: ["b", "c"] });
  expect([await seenBy(c, "a"), await seenBy(c, "b")]).toEqual([undefined, undefined]);
});

test("across kernels a runner is alive until it has been silent for a minute in which the machine was awake", async () => {
  const [here, there] = [new Presence(folder), new Presence(folder)];
  onTestFinished(() => [here, there].forEach((presence) => void presence.close()));
  const foreign = { ...there.session, kernel: "gvisor" };
  expect(await here.isAlive(foreign)).toBe(true);

  const longAgo = new Date(Date.now() - SILENCE_MS);
  utimesSync(join(folder, foreign.id), longAgo, longAgo);
  expect([await here.isAlive(foreign), await here.isAlive(there.session)]).toEqual([false, true]);

  vi.setSystemTime(Date.now() + 3_600_000);
  expect(await here.isAlive(foreign)).toBe(true);
});

test("a task is the same by its backlog, branch, id and title, and an issue by its number", () => {
  const key = ({ path = "prd.json", branch = "main", id = "US-1", title = "Add a cart" } = {}) =>
    taskKeys({ from: "files", path, files: [] }, branch)({ id, title }).key;
  expect(key({ title: "Add a **cart** (urgent)" })).toBe(key());
  const others = [{ path: "next.json" }, { branch: "next" }, { id: "US-2" }, { title: "Add a till" }];
  expect(new Set([key(), ...others.map(key)]).size).toBe(5);

  const issue = (repository, branch, title) => taskKeys({ from: "github", repository }, branch)({ id: "7", title }).key;
  expect(issue("Acme/Shop", "main", "Old")).toBe(issue("acme/shop", "next", "New"));
});

test("a task with a reused id, or a reopened one, has a new key, and the keys of release 0.1.0 are still looked up", () => {
  const keys = (title, reopened?) =>
    taskKeys({ from: "files", path: "TODO.md", files: [] }, "main")({ id: "T1", title, reopened });
  const released = (words) =>
    createHash("sha256")
      .update(JSON.stringify(["main", "TODO.md", "T1", words]))
      .digest("base64url")
      .slice(0, 16);
  const [first, second] = [keys("Make parse() reject tabs in load()"), keys("Make parse() accept comments in save()")];
  expect([second.key, ...second.earlier]).not.toContain(first.key);
  expect([second.key, ...second.earlier]).not.toContain(keys("Make parse()").key);
  expect(first.earlier).toContain(released("make parse"));
  expect(keys("Add a cart").earlier).toContain(released("t1 add a cart"));
  const reopened = keys("Add a cart", "abc");
  expect([reopened.key, ...reopened.earlier]).not.toContain(keys("Add a cart").key);
});

test("a ledger of version 1 opens whole", async () => {
  const ledger = new Ledger(join(folder, "ledger-v1"), () => undefined);
  const lines = readFileSync(assetPath("tests/fixtures/stored/claims-v1.txt"), "utf8").trim().split("\n");
  for (const line of [...lines, "a word of a later release"]) ledger.add(line);
  const c = await enter("c");
  const key = (id) => taskKeys({ from: "files", path: "prd.json", files: [] }, "main")({ id, title: `Task ${id}` }).key;
  expect(c.foreignEntry(key("A"))).toMatchObject({
    sandbox: "a",
    state: "done",
    commit: expect.stringMatching(/^\w{20}$/),
  });
  expect([c.foreignEntry(key("B")), c.foreignEntry(key("C"))]).toEqual([undefined, undefined]);
  expect(readdirSync(join(folder, "ledger-v1"))).toHaveLength(lines.length + 2);
});
