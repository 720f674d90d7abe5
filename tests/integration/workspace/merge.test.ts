import { existsSync, renameSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { describe, expect, it, vi } from "vitest";
import { mergeInScratchTree, mergeTrees } from "../../../src/git/merge/trees.js";
import { openRepository } from "../../../src/git/repository.js";
import { hostWith, stateOf, worked } from "./merging.js";

vi.setConfig({ testTimeout: 90_000 });

const todo = (...marks: string[]) => ({
  "TODO.md": marks.map((mark, index) => `- [${mark}] Task ${"abcd"[index]}\n`).join(""),
});
const OPEN = todo(" ", " ", " ");
const note = (text: string) => `## 2026-01-29 02:00 UTC, ${text}\n\nAbout ${text}\n`;
const status = (host) => host.git("status", "--porcelain");

describe("the backlog and the feedback", () => {
  it("of two sandboxes never conflict, and merging twice changes nothing", async () => {
    const host = await hostWith({ ...OPEN, "feedback.md": "Mine" });
    const a = (await worked(host, "a", { "a.txt": "a", ...todo("x", " ", " ") })).backlog(
      "TODO.md",
      OPEN,
      todo("x", " ", " "),
    );
    const b = await worked(host, "b", { "b.txt": "b", ...todo(" ", "x", " ") });
    b.backlog("TODO.md", OPEN, todo(" ", "x", "BLOCKED"));
    host.write({ ".git/sandbox/b/feedback.md": note("b") });

    expect(await a.merge()).toMatchObject({ result: "merged", commits: 1, to: a.good });
    const merged = await b.merge();
    expect(merged).toMatchObject({ files: 1, notes: 1, backlog: { tracked: true, leftOut: [] } });
    expect(merged.backlog.tasks.map(({ status }) => status)).toEqual(["done", "blocked"]);
    expect(await host.git("log", "-1", "--format=%P %s")).toBe(`${a.good} ${b.good} Merge sandbox/b`);
    expect(host.read("TODO.md")).toBe(todo("x", "x", "BLOCKED")["TODO.md"]);
    expect(host.read("feedback.md")).toBe(`Mine\n\n${note("b")}`);
    expect(await status(host)).toBe("");

    // What the user undoes afterwards stays undone.
    host.write({ ...todo("x", "x", " "), "feedback.md": "Read\n" });
    const before = await stateOf(host);
    expect([(await a.merge()).result, (await b.merge()).result]).toEqual(["unchanged", "unchanged"]);
    expect(await stateOf(host)).toBe(before);

    await host.git("reset", "--quiet", "--hard", "ORIG_HEAD");
    await b.merge();
    expect(host.read("TODO.md")).toBe(todo("x", "x", "BLOCKED")["TODO.md"]);
  });

  it("keep their uncommitted and staged edits, which stay so", async () => {
    const host = await hostWith({ ...OPEN, "other.txt": "1" });
    const a = (await worked(host, "a", todo("x", " ", " "))).backlog("TODO.md", OPEN, todo("x", " ", " "));
    host.write({ ...todo(" ", "x", " "), "other.txt": "2" });
    await host.git("add", "--all");
    host.write({ ...todo(" ", "x", " ", " "), "other.txt": "3" });
    await a.merge();
    const versions = [
      `${await host.git("show", "HEAD:TODO.md")}\n`,
      `${await host.git("show", ":TODO.md")}\n`,
      host.read("TODO.md"),
    ];
    expect(versions).toEqual(
      [todo("x", " ", " "), todo("x", "x", " "), todo("x", "x", " ", " ")].map((v) => v["TODO.md"]),
    );
    expect([await host.git("show", ":other.txt"), host.read("other.txt")]).toEqual(["2", "3"]);
  });

  it("are written and not committed where they are untracked, from a subfolder too", async () => {
    const host = await hostWith({ ".gitignore": "t/\n", "app/x": "x" });
    const sent = { "app/t/todo/1.md": "# One\n", "app/t/todo/2.md": "# Two\n" };
    const a = await worked(host, "a", { "a.txt": "a" });
    a.backlog("app/t", sent, { "app/t/done/1.md": "# One\n", "app/t/todo/2.md": "# Two\n" });
    host.write({ ...sent, "app/t/todo/1.md": "# One\nMore\n", ".git/sandbox/a/feedback.md": note("a") });
    expect(await a.merge(undefined, join(host.path, "app"))).toMatchObject({ to: a.good, backlog: { tracked: false } });
    expect([host.read("app/t/done/1.md"), existsSync(join(host.path, "app/t/todo/1.md"))]).toEqual([
      "# One\nMore\n",
      false,
    ]);
    expect([await status(host), host.read("feedback.md")]).toEqual(["?? feedback.md", note("a")]);
  });

  it("move tracked tickets, in a linked worktree on a detached HEAD", async () => {
    const sent = { "t/todo/1.md": "# One\n", "t/todo/2.md": "# Two\n", "t/README.md": "Old\n" };
    const host = await hostWith(sent);
    const a = await worked(host, "a", { "t/done/1.md": "# One\n", "t/README.md": "New\n" }, (at) =>
      rmSync(join(at, "t/todo/1.md")),
    );
    const { "t/README.md": _, ...tickets } = sent;
    a.backlog("t", tickets, { "t/done/1.md": "# One\n", "t/blocked/2.md": "# Two\n" });
    await host.git("worktree", "add", "--quiet", "--detach", "../linked");
    expect(await a.merge(undefined, join(host.root, "linked"))).toMatchObject({ into: null, result: "merged" });
    expect(await host.git("-C", "../linked", "ls-files")).toBe("t/README.md\nt/blocked/2.md\nt/done/1.md");
    expect([await host.git("-C", "../linked", "status", "-s"), host.read("../linked/t/README.md")]).toEqual([
      "",
      "New\n",
    ]);
    expect([await status(host), host.read("t/README.md")]).toEqual(["", "Old\n"]);
  });

  it("keep the line ends of a checkout with core.autocrlf", async () => {
    const host = await hostWith({ ...OPEN, "a.txt": "1\n" });
    const a = (await worked(host, "a", { "a.txt": "2\n" })).backlog("TODO.md", OPEN, todo("x", " ", " "));
    await host.git("config", "core.autocrlf", "true");
    for (const file of ["TODO.md", "a.txt"]) rmSync(join(host.path, file));
    await host.git("checkout", "--", ".");
    await a.merge();
    expect(await host.git("ls-files", "--eol")).toMatch(/^(i\/lf +w\/crlf .*\n?){2}$/);
    expect([await status(host), host.read("TODO.md")]).toEqual(["", expect.stringContaining("[x] Task a\r\n")]);
  });
});

describe("nothing changes", () => {
  it("on a conflict, and after git has resolved it the rest is brought", async () => {
    const host = await hostWith({ ...OPEN, "a.txt": "1\n" });
    const a = (await worked(host, "a", { "a.txt": "2\n" })).backlog("TODO.md", OPEN, todo("x", " ", " "));
    host.write({ "a.txt": "3\n" });
    await host.commit("Mine");
    expect(await a.refusal()).toMatch(/^sandbox\/a conflicts.*\na\.txt\n.*git merge sandbox\/a/);
    await expect(host.git("merge", "sandbox/a")).rejects.toThrow("CONFLICT");
    expect(await a.refusal()).toContain("a merge is in progress");
    await host.commit("Resolved");
    expect(await a.merge()).toMatchObject({ commits: 0, backlog: { tasks: [{ status: "done" }] } });
    expect(await status(host)).toBe("");
  });

  it("where it would overwrite what is uncommitted, untracked or ignored", async () => {
    const tracked = { edited: "1", staged: "1", hidden: "1", deleted: "1", "folder/old": "1", ".gitignore": "*.env\n" };
    const host = await hostWith(tracked);
    const incoming = {
      edited: "2",
      staged: "2",
      hidden: "2",
      untracked: "2",
      "x.env": "2",
      "file/in": "2",
      "link/in": "2",
      same: "2",
    };
    const a = await worked(host, "a", incoming, (at) => {
      rmSync(join(at, "deleted"));
      rmSync(join(at, "folder"), { recursive: true });
      host.write({ "../a/folder": "2" });
    });
    host.write({ staged: "mine" });
    await host.git("add", "staged");
    await host.git("update-index", "--assume-unchanged", "hidden");
    const mine = ["deleted", "edited", "file", "folder/y.env", "hidden", "untracked", "x.env"];
    host.write({ ...Object.fromEntries(mine.map((path) => [path, "mine"])), staged: "1", same: "2" });
    symlinkSync(host.home, join(host.path, "link"));
    const [first, ...rest] = (await a.refusal()).split("\n");
    expect(first).toContain("sandbox/a would overwrite 9 files");
    expect(rest.slice(0, -1)).toEqual([...mine, "link", "staged"].sort());
  });

  it("where the branch cannot move, or the commit cannot be signed", async () => {
    const host = await hostWith({ old: "1", gone: "1" });
    const a = await worked(host, "a", { old: "2", "new/file": "2" }, (at) => rmSync(join(at, "gone")));
    host.write({ ".git/refs/heads/main.lock": "" });
    expect(await a.refusal()).toMatch(/nothing was changed.*main\.lock/s);
    rmSync(join(host.path, ".git/refs/heads/main.lock"));

    const key = join(host.home, "key");
    const settings = { "merge.ff": "false", "commit.gpgSign": "true", "gpg.format": "ssh", "user.signingKey": key };
    for (const setting of Object.entries(settings)) await host.git("config", ...setting);
    expect(await a.refusal()).toContain("git cannot make the commit");
    await execa("ssh-keygen", ["-q", "-t", "ed25519", "-N", "", "-f", key]);
    host.write({ "../sign": '#!/bin/sh\necho mine >old\nexec ssh-keygen "$@"\n' });
    await host.git("config", "gpg.ssh.program", join(host.root, "sign"));
    // This edit is made while the commit is being signed.
    await expect(a.merge()).rejects.toThrow("would overwrite");
    expect(host.read("old")).toBe("mine\n");
    await host.git("config", "--unset", "gpg.ssh.program");
    host.write({ old: "1" });
    await a.merge();
    expect(await host.git("cat-file", "commit", "HEAD")).toMatch(/parent.*parent.*SSH SIGNATURE/s);
  });

  it("where the user says no, or edits a file while the question stands", async () => {
    const host = await hostWith({ "package.json": "{}" });
    const a = await worked(host, "a", { "package.json": '{"dependencies": {"left-pad": "1"}}' });
    a.handover.flagged.push({ task: "T1", commit: a.good, flags: ["skipped a test"] });
    const before = await stateOf(host);
    expect(await a.merge(async () => false)).toMatchObject({
      result: "planned",
      flagged: [{ what: "new dependency left-pad 1" }],
      flaggedTasks: [{ task: "T1", what: "skipped a test" }],
    });
    expect(await stateOf(host)).toBe(before);
    await expect(a.merge(async () => !host.write({ "package.json": "mine" }))).rejects.toThrow("would overwrite");
  });
});

it("runs no hook or filter that the merge brings, where git would, and filters with the user's own", async () => {
  const script = (mark: string) => `#!/bin/sh\ntouch ../${mark}\n${mark === "old" ? "tr a-zA-Z A-Za-z" : "cat"}\n`;
  const host = await hostWith({ ".gitattributes": "*.dat filter=case\n", "a-filter": script("old") });
  const hooks = ["post-merge", "post-index-change", "reference-transaction"].map((name) => [
    `hooks/${name}`,
    script("hook"),
  ]);
  const a = await worked(host, "a", { "a-filter": script("new"), "z.dat": "quiet\n", ...Object.fromEntries(hooks) });
  const settings = { "core.hooksPath": "hooks", "filter.case.smudge": "./a-filter", "filter.case.clean": "./a-filter" };
  for (const setting of Object.entries(settings)) await host.git("config", ...setting);
  const ran = () => ["old", "new", "hook"].filter((mark) => existsSync(join(host.root, mark)));
  await a.merge();
  expect([ran(), host.read("z.dat")]).toEqual([["old"], "QUIET\n"]);

  await host.git(
    "-c",
    "core.hooksPath=/dev/null",
    "-c",
    "filter.case.clean=",
    "-c",
    "filter.case.smudge=",
    "reset",
    "-q",
    "--hard",
    "ORIG_HEAD",
  );
  expect(ran()).toEqual(["old"]);
  await host.git("merge", "sandbox/a");
  expect(ran()).toEqual(["old", "new", "hook"]);
});

it("finishes a merge that was killed among its files, and leaves a submodule to the user", async () => {
  const host = await hostWith({ one: "1", two: "1" });
  const a = await worked(host, "a", { one: "2", two: "2", three: "2", "lib/x": "x" }, async (_, git) => {
    await git("-C", "lib", "init", "--quiet");
    await git("-C", "lib", "commit", "--quiet", "--allow-empty", "--message", "Lib");
  });
  host.write({ one: "2", three: "2" });
  expect(await a.merge()).toMatchObject({ to: a.good, submodules: ["lib"] });
  expect([await status(host), host.read("two")]).toEqual(["", "2"]);
});

it("gets the same tree and conflicts by the way for a git before 2.38", async () => {
  const lines = (first: string, last: string) => `${first}\n${"same\n".repeat(9)}${last}\n`;
  const host = await hostWith({ text: lines("1", "1") });
  const a = await worked(host, "a", { text: lines("2", "1") }, (at) => renameSync(join(at, "text"), join(at, "moved")));
  const b = await worked(host, "b", { text: lines("1", "2") });
  const c = await worked(host, "c", { text: lines("1", "3") });
  const [repository, before] = [await openRepository(host.path), await stateOf(host)];
  const clean = await mergeInScratchTree(repository, a.good, b.good);
  expect(clean).toEqual(await mergeTrees(repository, a.good, b.good));
  expect(`${await host.git("show", `${clean.tree}:moved`)}\n`).toBe(lines("2", "2"));
  expect(await mergeInScratchTree(repository, b.good, c.good)).toEqual({ conflicts: ["text"] });
  expect(await stateOf(host)).toBe(before);
});
