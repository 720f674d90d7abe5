import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect, onTestFinished, test, vi } from "vitest";
import { explain } from "../../../src/base/errors.js";
import { compareWithHead } from "../../../src/controller/report/against.js";
import { mergeWork } from "../../../src/controller/ship/merge/merge.js";
import { findReplaced } from "../../../src/controller/ship/merge/stale.js";
import { findContained, isMerged } from "../../../src/git/contained.js";
import { isOnABranch } from "../../../src/git/refs.js";
import { openRepository } from "../../../src/git/repository.js";
import { carryChanges, commitChanges } from "../../../src/git/uncommitted.js";
import { useSshKey } from "../../support/signing.js";
import { hostWith, stateOf } from "./merging.js";

const AGENT = ["-c", "user.name=Zoë Agent", "-c", "user.email=agent@example.org"];

/** A user's repository on `main`, and a branch sandbox/a to which `work` adds commits as an agent would. */
async function withSandbox() {
  const host = await hostWith({ "a.txt": "1\n2\n3\n4\n5\n6\n" });
  const git = host.git.bind(host);
  await git("branch", "sandbox/a");
  mkdirSync(join(host.path, ".git/sandbox/a"), { recursive: true });
  const inputs = { v: 1, base: await git("rev-parse", "HEAD"), good: "", flagged: [], lastUnchecked: null };
  const repository = await openRepository(host.path);
  let made = 0;
  const inSandbox = async (change: () => Promise<unknown>) => {
    await git("switch", "--quiet", "sandbox/a");
    await change();
    inputs.good = await git("rev-parse", "HEAD");
    await git("switch", "--quiet", "main");
    return inputs.good;
  };
  const work = (files: Record<string, string>, message = `Task ${made + 1}`) =>
    inSandbox(async () => {
      made += 1;
      host.write(files);
      await git("add", "--all");
      const env = {
        ...host.env,
        GIT_AUTHOR_DATE: `170000000${made} +0530`,
        GIT_COMMITTER_DATE: `170000100${made} -0800`,
      };
      const flags = ["--allow-empty", "--no-gpg-sign", "--cleanup=verbatim", "--message", message];
      await execa("git", [...AGENT, "commit", ...flags], { cwd: host.path, env, extendEnv: false });
    });
  return {
    ...{ host, git, inputs, repository, work, inSandbox },
    merge: (sign = true, isConfirmed = true) =>
      mergeWork(repository, "a", inputs, { confirm: async () => isConfirmed, sign }),
    merged: () => isMerged(repository, { tip: inputs.good, base: inputs.base }),
    /** Git's verdict on each commit's signature, G for good and N for none, with its subject. */
    signatures: async () => (await git("log", "--topo-order", "--reverse", "--format=%G? %s")).split("\n"),
  };
}

async function useGpgKey(host) {
  const home = join(host.root, "gpg");
  mkdirSync(home, { mode: 0o700 });
  vi.stubEnv("GNUPGHOME", home);
  host.env.GNUPGHOME = home;
  onTestFinished(async () => void (await execa("gpgconf", ["--homedir", home, "--kill", "all"])));
  // With no user.signingKey, git finds the key by the committer's name and address.
  const key = ["--quick-generate-key", "Test User <user@example.com>", "ed25519", "sign", "never"];
  await execa("gpg", ["--homedir", home, "--batch", "--passphrase", "", ...key]);
}

test.each([
  ["SSH", useSshKey],
  ["GPG", useGpgKey],
])("with %s, each commit is signed, and keeps its files, author, dates and message", async (_, useKey) => {
  const { host, git, work, merge, merged, signatures } = await withSandbox();
  await useKey(host);
  await git("config", "log.showSignature", "true");
  await work({ "b.txt": "b\n" }, "Añadir $(b)\n\n# No comment.  \n\n\nCo-authored-by: A <a@example.org>\n");
  await work({}, "Nothing");
  await git("config", "i18n.commitEncoding", "ISO-8859-1");

  expect(await merge()).toMatchObject({ result: "merged", commits: 2, signed: true, allChecked: true });
  await git("config", "--remove-section", "i18n");
  await git("config", "--remove-section", "log");
  expect(await signatures()).toEqual(["N Start", "G Añadir $(b)", "G Nothing"]);
  const facts = (ref: string) => git("log", "--format=%T|%an|%ae|%aI|%cI|%B|", ref);
  expect(await facts("main")).toBe(await facts("sandbox/a"));
  expect(await git("log", "-1", "--format=%an, %cn")).toBe("Zoë Agent, Test User");
  expect([await merged(), await git("status", "--porcelain")]).toEqual([true, ""]);
  expect(await merge()).toMatchObject({ result: "unchanged" });
});

test("nothing changes if the key is missing, or fails half-way, and a dry run does not use it", async () => {
  const { host, git, work, merge } = await withSandbox();
  await work({ "b.txt": "b\n" });
  await work({ "c.txt": "c\n" });
  const state = async () => [await stateOf(host), await git("for-each-ref")];
  const before = await state();
  await git("config", "gpg.format", "ssh");
  expect(await merge(true, false)).toMatchObject({ result: "planned", signed: true });
  expect(await merge().catch(explain)).toMatch(/cannot sign the commit \w+, so nothing was merged.*user\.signingkey/s);

  await useSshKey(host);
  const once = `#!/bin/sh\nmkdir '${host.root}/used' || { echo "the token is gone" >&2; exit 1; }\nexec ssh-keygen "$@"\n`;
  host.write({ "../once": once });
  await git("config", "gpg.ssh.program", join(host.root, "once"));
  expect(await merge().catch(explain)).toContain("the token is gone");
  expect(await state()).toEqual(before);
});

test.each([true, false])("a later merge brings only the new commits, with sign: %s", async (sign) => {
  const { host, git, inputs, repository, work, merge, merged, signatures } = await withSandbox();
  await useSshKey(host);
  const first = await work({ "a.txt": "one\n2\n3\n4\n5\n6\n" });
  Object.assign(inputs, { lastUnchecked: first, flagged: [{ task: "T1", commit: first, flags: ["skipped a test"] }] });
  expect(await merge()).toMatchObject({ allChecked: false, flaggedTasks: [{ task: "T1" }] });
  const signed = await git("rev-parse", "HEAD");

  await work({ "a.txt": "uno\n2\n3\n4\n5\n6\n" });
  expect([await merged(), await findReplaced(repository, inputs)]).toEqual([false, undefined]);
  expect(await compareWithHead(repository, { from: inputs.base, to: inputs.good }, "prd.json")).toBeUndefined();
  expect(await merge(sign)).toMatchObject({ commits: 1, files: 1, allChecked: true, flaggedTasks: [] });
  expect(await signatures()).toEqual(["N Start", "G Task 1", `${sign ? "G" : "N"} Task 2`]);
  expect([await git("rev-parse", "HEAD~"), await merged()]).toEqual([signed, true]);
});

test("a later commit that conflicts with yours is offered to git on top of the signed ones", async () => {
  const { host, git, work, merge } = await withSandbox();
  await useSshKey(host);
  await work({ "b.txt": "b\n" });
  await merge();
  await work({ "b.txt": "theirs\n" });
  host.write({ "b.txt": "mine\n" });
  await host.commit("Mine");
  const [, tip] = /git merge (\w+)/.exec(await merge().catch(explain));
  expect(await git("log", "--format=%s", `HEAD..${tip}`)).toBe("Task 2");
});

test("your own commits keep their hashes, and a sync's merge and the merge commit are signed", async () => {
  const { host, git, inputs, repository, work, inSandbox, merge, merged, signatures } = await withSandbox();
  await useSshKey(host);
  await work({ "a.txt": "one\n2\n3\n4\n5\n6\n" });
  await git("switch", "--quiet", "--create", "feature");
  host.write({ "feature.txt": "" });
  await host.commit("Feature");
  inputs.base = await git("rev-parse", "HEAD");
  await inSandbox(() => git("merge", "--quiet", "--message", "Sync", "feature"));
  host.write({ "mine.txt": "" });
  await host.commit("Mine");

  await merge();
  expect((await signatures()).sort()).toEqual(
    ["G Merge sandbox/a", "G Sync", "G Task 1", "N Feature", "N Mine", "N Start"].sort(),
  );
  await git("merge-base", "--is-ancestor", "feature", "main");
  host.write({ "a.txt": "rewritten\n" });
  await host.commit("Later");
  expect(await merged()).toBe(true);
  expect(await findContained(repository, { tip: inputs.good, base: inputs.base }, "main")).toBe(inputs.good);
  expect(await isOnABranch(repository, { tip: inputs.good, exact: true })).toBe(true);
});

test("what an agent has mended in a sync's merge counts as merged once it is signed, and not before", async () => {
  const { host, git, inputs, work, inSandbox, merge, merged } = await withSandbox();
  await useSshKey(host);
  await work({ "b.txt": "b\n" });
  host.write({ "mine.txt": "" });
  await host.commit("Mine");
  const mine = await git("rev-parse", "HEAD");
  await merge();
  await inSandbox(async () => {
    await git("merge", "--quiet", "--no-commit", mine);
    host.write({ "fix.txt": "fix\n" });
    await host.commit("Sync");
  });
  inputs.base = mine;

  expect(await merged()).toBe(false);
  expect(await merge()).toMatchObject({ result: "merged", files: 1 });
  expect([await merged(), host.read("fix.txt")]).toEqual([true, "fix\n"]);
});

test("uncommitted changes that were sent along are signed too, and a sync does not bring them back", async () => {
  const { host, git, inputs, repository, inSandbox, merge, signatures } = await withSandbox();
  await useSshKey(host);
  host.write({ "draft.txt": "draft\n" });
  inputs.base = await commitChanges(repository, { head: inputs.base, sent: [] });
  await git("clean", "--quiet", "--force");
  await git("branch", "--force", "sandbox/a", inputs.base);
  await inSandbox(async () => {
    await git("mv", "draft.txt", "final.txt");
    await host.commit("Finish");
  });

  await merge();
  expect(await signatures()).toEqual(["N Start", "G Uncommitted changes from the host", "G Finish"]);
  const head = await git("rev-parse", "HEAD");
  expect(await carryChanges(repository, inputs.base, head)).toBe(head);
});

test("upstream's commits, which the pull request's branch has merged in, are not signed as the user's", async () => {
  const { host, git, work, inSandbox, merge } = await withSandbox();
  await useSshKey(host);
  const upstream = await git(...AGENT, "commit-tree", "--no-gpg-sign", "-p", "main", "-m", "Upstream", "main^{tree}");
  await work({ "b.txt": "b\n" });
  await inSandbox(() => git("merge", "--quiet", "--no-gpg-sign", "--message", "Update branch", upstream));
  await merge();
  expect(await git("rev-parse", "HEAD^2")).toBe(upstream);
  expect(await git("log", "--first-parent", "-2", "--format=%G? %s")).toBe("G Update branch\nG Task 1");
});
