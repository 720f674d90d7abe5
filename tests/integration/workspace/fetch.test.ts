import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Readable } from "node:stream";
import { execa } from "execa";
import { describe, expect, it } from "vitest";
import { importWork, knownCommits, noteBase } from "../../../src/controller/sandbox/import-work.js";
import { importWorkerWork } from "../../../src/controller/sandbox/import-worker.js";
import { isUnlanded } from "../../../src/git/names.js";
import { importPack } from "../../../src/git/quarantine.js";
import { openRepository } from "../../../src/git/repository.js";
import type { Export } from "../../../src/wire/replies.js";
import { projectWith } from "../config/planning.js";

/** A host repository, and a clone of it in the place of a sandbox's workspace. */
async function setUp() {
  const host = await projectWith({ "a.txt": "one\n".repeat(500) });
  await host.git("clone", "--quiet", ".", "../inside");
  const repository = await openRepository(host.path);
  const base = await host.git("rev-parse", "HEAD");
  const cwd = join(host.root, "inside");
  const inside = async (args: string[], input: string | Buffer = "") =>
    Buffer.from(
      (await execa("git", args, { cwd, env: host.env, input, encoding: "buffer", stripFinalNewline: false })).stdout,
    );
  const hash = async (args: string[], input?: string | Buffer) => `${await inside(args, input)}`.trim();

  const commit = async (text: string, parent: string) => {
    const blob = await hash(["hash-object", "-w", "--stdin"], `${"one\n".repeat(500)}${text}\n`);
    const tree = await hash(["mktree"], `100644 blob ${blob}\ta.txt\n`);
    return hash(["commit-tree", tree, "-p", parent, "-m", text]);
  };
  const packOf = (...tips: string[]) =>
    inside(["pack-objects", "--revs", "--thin", "--stdout"], `${tips.join("\n")}\n^${base}\n`);
  const fetch = async (given: Partial<Export>, bytes?: Buffer, name = "main") => {
    const exported = { base, good: base, refs: {}, onlyBacklog: false, feedback: "", pack: true, ...given };
    const pack = bytes ?? (await packOf(exported.good, ...Object.values(exported.refs)));
    return importWork(repository, name, exported, Readable.from([pack]));
  };
  const at = (ref: string) => host.git("rev-parse", ref);
  return { host, repository, base, inside, hash, commit, packOf, fetch, at };
}

describe("a fetch", () => {
  it("puts checked commits on the branch and the rest under refs, and leaves the working tree alone", async () => {
    const { host, repository, base, commit, fetch, at } = await setUp();
    const good = await commit("good", base);
    const head = await commit("head", good);
    const refs = { head, wip: await commit("wip", head), "rescue/1-2": await commit("failed", base) };
    expect(await fetch({ good, refs })).toEqual({
      branch: "sandbox/main",
      checked: 1,
      moved: true,
      unchecked: 1,
      head: "refs/sandbox/main/head",
      wip: "refs/sandbox/main/wip",
      rescues: ["refs/sandbox/main/rescue/1-2"],
    });
    expect(await at("sandbox/main")).toBe(good);
    expect(await host.git("status", "--porcelain", "--branch")).toBe("## main");
    expect((await knownCommits(repository, "main")).sort()).toEqual([base, good, ...Object.values(refs)].sort());
    expect(await knownCommits(repository, "mai")).toEqual([base]);
    expect(await fetch({ good, refs, pack: false, onlyBacklog: true })).toMatchObject({ moved: false, wip: undefined });
    await host.git("fsck", "--strict");
  });

  it("keeps another worker's work under rescue refs until it has landed, and moves no branch for it", async () => {
    const { host, repository, base, commit, packOf, at } = await setUp();
    const good = await commit("good", base);
    const head = await commit("head", good);
    const refs = { head, wip: await commit("wip", head), "rescue/7": await commit("failed", base) };
    const fetch = async (given: Partial<Export>) => {
      const exported = { base, good, refs, onlyBacklog: false, feedback: "", pack: true, ...given };
      const pack = Readable.from([await packOf(...Object.values(exported.refs))]);
      return importWorkerWork(repository, "main", 2, exported, pack);
    };
    const names = ["", "-wip", "-7"].map((suffix) => `refs/sandbox/main/rescue/worker-2${suffix}`);
    expect(await fetch({})).toEqual(names);
    expect(names.map(isUnlanded)).toEqual([true, true, false]);
    expect(await Promise.all(names.map(at))).toEqual(Object.values(refs));
    expect(await host.git("branch", "--list", "sandbox/*")).toBe("");

    expect(await fetch({ good: head, onlyBacklog: true })).toEqual([names[2]]);
    expect(await host.git("for-each-ref", "--format=%(refname)", "refs/sandbox/main/rescue")).toBe(names[2]);
    expect(await host.git("for-each-ref", "--contains", refs.wip)).toContain("kept/rescue-worker-2-wip");
  });

  it("makes no branch before there is a checked commit", async () => {
    const { host, base, fetch } = await setUp();
    expect(await fetch({ refs: { head: base }, pack: false })).toMatchObject({ checked: 0, moved: false });
    expect(await host.git("branch", "--list", "sandbox/*")).toBe("");
  });

  it("moves the branch to one that a sync has rebuilt, unless it is checked out or has the user's commits", async () => {
    const { host, repository, base, commit, fetch, at } = await setUp();
    await noteBase(repository, "main", base);
    const old = await commit("task", base);
    await fetch({ good: old });
    const amended = await commit("amended", base);
    const rebuilt = { base: amended, good: await commit("task", amended) };

    await host.git("switch", "--quiet", "sandbox/main");
    expect((await fetch(rebuilt)).stuck).toMatch(/checked out/);
    await host.git("commit", "--quiet", "--allow-empty", "--message", "Mine");
    await host.git("switch", "--quiet", "main");
    expect((await fetch(rebuilt)).stuck).toMatch(/diverged/);

    await host.git("branch", "--force", "sandbox/main", old);
    const { moved, replaced = "" } = await fetch(rebuilt);
    expect([moved, await at("sandbox/main"), await at(replaced)]).toEqual([true, rebuilt.good, old]);
    expect(await at("refs/sandbox/main/base")).toBe(amended);
  });

  it("leaves nothing unreachable that an earlier one brought", async () => {
    const { host, base, commit, fetch } = await setUp();
    const brought = [];
    for (const round of ["first", "second"]) {
      const [good, head, wip, rescue] = await Promise.all([1, 2, 3, 4].map((part) => commit(`${round} ${part}`, base)));
      await fetch({ good, refs: { head, wip, "rescue/1": rescue } });
      brought.push(good, head, wip, rescue);
    }
    await fetch({ refs: { head: base } });
    await expect(host.git("rev-parse", "--verify", "refs/sandbox/main/wip")).rejects.toThrow();
    await host.git("reflog", "expire", "--expire=now", "--all");
    await host.git("gc", "--quiet", "--prune=now");
    expect((await host.git("rev-list", "--all")).split("\n")).toEqual(expect.arrayContaining(brought));
  });

  it("is safe beside others", async () => {
    const { base, commit, fetch, at } = await setUp();
    const first = await commit("first", base);
    const second = await commit("second", first);
    const rounds = [first, second, first, second];
    const results = await Promise.all(rounds.map((good) => fetch({ good, refs: { head: good }, feedback: "note\n" })));
    expect(results.map(({ stuck }) => stuck)).toEqual(rounds.map(() => undefined));
    expect(await at("sandbox/main")).toBe(second);
    expect(readFileSync(results[0].feedback, "utf8")).toBe("note\n");
  });

  it.each(["main", "id"])("only adds to the feedback of %s, also from a later sandbox of that name", async (name) => {
    const { fetch } = await setUp();
    let path = "";
    for (const feedback of ["a\n", "a\nb\n", "a\n", "", "c\n", "c\nd\n"]) {
      path = (await fetch({ feedback }, undefined, name)).feedback;
    }
    expect(readFileSync(path, "utf8")).toBe("a\nb\n\nc\nd\n");
  });
});

describe("the branch stays, and the reason is given", () => {
  it.each([
    ["checked out", ["switch", "--quiet", "--create", "sandbox/main"]],
    ["checked out", ["worktree", "add", "--quiet", "-b", "sandbox/main", "../linked"]],
    ['named "sandbox"', ["branch", "sandbox"]],
    ["sandbox/main/mine", ["branch", "sandbox/main/mine"]],
  ])("%s", async (reason, command) => {
    const { host, base, commit, fetch, at } = await setUp();
    await host.git(...command);
    const branches = await host.git("for-each-ref", "refs/heads");
    const good = await commit("good", base);
    expect(await fetch({ good, refs: { head: good } })).toMatchObject({
      moved: false,
      stuck: expect.stringContaining(reason),
    });
    expect(await host.git("for-each-ref", "refs/heads")).toBe(branches);
    expect(await at("refs/sandbox/main/good")).toBe(good);
  });

  it("diverged", async () => {
    const { base, commit, fetch, at } = await setUp();
    const first = await commit("first", base);
    await fetch({ good: first });
    expect((await fetch({ good: await commit("other", base) })).stuck).toContain("diverged");
    expect(await at("sandbox/main")).toBe(first);
  });
});

describe("a bad pack leaves no trace", () => {
  type Scene = Awaited<ReturnType<typeof setUp>>;

  async function expectRefused({ host, fetch }: Scene, head: string, pack: Buffer, cause: RegExp) {
    const traces = () => readdirSync(join(host.path, ".git"), { recursive: true }).sort();
    const before = traces();
    await expect(fetch({ good: head, refs: { head } }, pack)).rejects.toMatchObject({
      message: expect.stringContaining("none was imported"),
      detail: expect.stringMatching(cause),
    });
    expect(traces()).toEqual(before);
  }

  it("cut short, damaged or empty", async () => {
    const scene = await setUp();
    const head = await scene.commit("work", scene.base);
    const pack = await scene.packOf(head);
    await expectRefused(scene, head, pack.subarray(0, -25), /early EOF/);
    await expectRefused(scene, head, Buffer.concat([pack.subarray(0, -20), Buffer.alloc(20)]), /corrupt/);
    await expectRefused(scene, head, Buffer.alloc(0), /early EOF/);
    expect((await scene.fetch({ good: head }, pack)).moved).toBe(true);
  });

  it("without a commit's files, without the commit, or with a tree for a tip", async () => {
    const scene = await setUp();
    const head = await scene.commit("work", scene.base);
    const tree = await scene.hash(["rev-parse", `${head}^{tree}`]);
    await expectRefused(scene, head, await scene.inside(["pack-objects", "--stdout"], `${head}\n`), new RegExp(tree));
    await expectRefused(scene, head, await scene.packOf(scene.base), /missing/);
    await expectRefused(scene, tree, await scene.packOf(head), /expected a commit/);
  });

  it.each([".git", ".GIT", ".."])("with a path named %s", async (name) => {
    const scene = await setUp();
    const blob = Buffer.from(await scene.hash(["rev-parse", "HEAD:a.txt"]), "hex");
    const entry = Buffer.concat([Buffer.from(`100644 ${name}\0`), blob]);
    const tree = await scene.hash(["hash-object", "-w", "-t", "tree", "--literally", "--stdin"], entry);
    const head = await scene.hash(["commit-tree", tree, "-p", scene.base, "-m", "Odd"]);
    await expectRefused(scene, head, await scene.packOf(head), /hasDot/);
  });

  it("over the size cap, or on a connection that breaks", async () => {
    const { repository, base, commit, packOf } = await setUp();
    const head = await commit("work", base);
    const pack = await packOf(head);
    await expect(importPack(repository, Readable.from([pack]), [head], 50)).rejects.toMatchObject({
      detail: expect.stringContaining("exceeds maximum"),
    });
    async function* breaking() {
      yield pack.subarray(0, 40);
      throw new Error("connection reset");
    }
    await expect(importPack(repository, Readable.from(breaking()), [head])).rejects.toThrow("none was imported");
  });
});
