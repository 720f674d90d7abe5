import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { branchFiles, lastRun, loopProject } from "../../support/loop.js";

const PRE_COMMIT = `#!/bin/bash
id -un >~/hook-user; echo cache >.hook-cache
if git diff --cached | grep -q '^+FORBIDDEN'; then git stash -q; echo 'a forbidden word'; exit 1; fi
for file in $(git diff --cached --name-only -- '*.fmt'); do sed -i s/ugly/pretty/ "$file"; git add "$file"; done
if grep -qs ugly fixed.txt; then sed -i s/ugly/pretty/ fixed.txt; exit 1; fi
`;
const COMMIT_MSG = `#!/bin/sh
grep -qE '^(feat|chore): [a-z]' "$1" && { test ! -e strict.txt || grep -q JIRA "$1"; } || { echo 'not conventional'; exit 1; }
`;
const CONFLICT = `git checkout -q -b side$SANDBOX_TASK_ID; echo side >shared.txt; save 'feat: side'; git checkout -q -
echo ours$RANDOM >shared.txt; save 'feat: ours'`;
const MARKERS = String.raw`printf '<<<<<<< HEAD\na\n=======\nb\n>>>>>>> side\n'`;
const BAD_COMMIT = String.raw`echo 1 >kept.txt; git add -A; git update-ref HEAD $(
printf 'tree %s\nparent %s\nauthor Nobody 1 +0000\ncommitter Nobody 1 +0000\n\nBad\n' $(git write-tree) $(git rev-parse HEAD) |
git hash-object -w -t commit --literally --stdin)`;
const BAD_MODULES = String.raw`printf '[submodule "x"]\npath = x\nurl = -bad\n' >.gitmodules; echo 1 >beside.txt`;
const TOKEN = ["ghp", "wWPw5k4aXcaT4fNP0UcnZwJUVFk6LO0pINUx"].join("_");

const firstTime = (bad: string) => `if ((n == 1)); then ${bad}\nelse echo 1 >$SANDBOX_TASK_ID.txt; fi; finish`;

describe("a night on a project with git hooks", () => {
  let project;
  let up;
  let run;
  let files;
  const show = (path, ref = "sandbox/main") => project.git("show", `${ref}:${path}`);
  const failure = (id) => run.of("iteration.finished", id)[0];
  const undone = (id) => `refs/sandbox/main/${run.of("work.shelved", id)[0].rescue}`;

  beforeAll(async () => {
    project = await loopProject(
      {
        stubborn: "((n > 1)) || echo FORBIDDEN >forbidden.txt; finish",
        mends: "if ((n == 1)); then echo FORBIDDEN >mends.txt; else sed -i s/FORBIDDEN/fine/ mends.txt; fi; finish",
        formats: "echo ugly >a.fmt; echo ugly >fixed.txt; finish",
        commits: "echo 1 >own.txt; git add own.txt; git commit -qm 'feat: own'; rm .hook-cache; finish",
        merges: firstTime(`${CONFLICT}; git merge sidemerges`),
        rebases: firstTime(`${CONFLICT}; git rebase siderebases`),
        markers: `if ((n == 1)); then ${MARKERS} >marked.txt; else echo a >marked.txt; fi; finish`,
        fixture: `${MARKERS} >fixture.txt; echo 'fixture.txt conflict-marker-size=32' >.gitattributes; git mv old-conflict.txt moved.txt
printf 'Heading\\n=======\\n' >notes.rst; finish`,
        badCommit: firstTime(BAD_COMMIT),
        badModules: firstTime(BAD_MODULES),
        leaks: `echo "token = ${TOKEN.slice(0, 9)}""${TOKEN.slice(9)}" >config.ini; head -c 6000000 /dev/zero >dump.bin
git add config.ini dump.bin; git commit -qm 'feat: oops'; cp config.ini kept.ini; echo >>kept.ini; git rm -q config.ini dump.bin
echo '*.log' >>.gitignore; mkdir vendor; touch vendor/{1..600}; echo "test('a', () => {});" >a.test.js; finish`,
        strict: `echo 1 >strict.txt; ((n == 1)) || save 'feat: strict, JIRA-1'; finish`,
      },
      {
        files: {
          ".hooks/pre-commit": PRE_COMMIT,
          ".hooks/commit-msg": COMMIT_MSG,
          ".gitignore": "node_modules\n",
          "shared.txt": "base\n",
          "old-conflict.txt": "<<<<<<< a\n=======\n>>>>>>> b\n",
          "a.test.js": "test('a', () => { assert.ok(works()); });\n",
        },
        config: {
          setup: ["mkdir -p .git/own-hooks; install .hooks/* .git/own-hooks; git config core.hooksPath .git/own-hooks"],
          checks: ["true"],
        },
      },
    );
    up = await project.sandbox(["up"]);
    [run, files] = await Promise.all([lastRun(project), branchFiles(project)]);
  });
  afterAll(() => project?.remove());

  test("only the task that the hook refuses every time is left, and its work is kept", async () => {
    expect(
      run.tasks.filter(({ status }) => status !== "done").map(({ id }) => id),
      up.output,
    ).toEqual(["stubborn"]);
    expect(run.task("stubborn").reason).toContain("pre-commit hook refused");
    expect(files).not.toContain("forbidden.txt");
    expect(await show("forbidden.txt", `refs/sandbox/main/${run.task("stubborn").rescue}`)).toBe("FORBIDDEN");
  });

  test("the next agent gets the hook's output and the refused changes, though the hook stashed them", async () => {
    expect(run.results("mends")).toEqual(["failed", "done"]);
    expect(run.prompts("mends")[1]).toContain("a forbidden word");
    expect(await show("mends.txt")).toBe("fine");
    expect((await project.sandbox(["exec", "--", "cat", "/home/agent/hook-user"])).stdout).toBe("agent\n");
  });

  test("what a formatter rewrites is committed, and its cache is not", async () => {
    expect(run.results("formats")).toEqual(["done"]);
    expect([await show("a.fmt"), await show("fixed.txt")]).toEqual(["pretty", "pretty"]);
    expect(await branchFiles(project, run.task("formats").commits[0].hash)).not.toContain(".hook-cache");
  });

  test("the runner words its messages to suit the hook, and leaves to the agent one that it cannot", () => {
    const subjects = (id) => run.task(id).commits.map(({ subject }) => subject);
    expect(subjects("formats")).toEqual(["chore: task formats"]);
    expect(subjects("commits")).toEqual(["feat: own", "chore: mark commits as done"]);
    expect(run.results("strict")).toEqual(["failed", "done"]);
    expect(failure("strict").detail).toContain("not conventional");
  });

  test("an unfinished merge or rebase fails the attempt and is undone", async () => {
    expect([failure("merges").reason, failure("rebases").reason]).toEqual([
      "it left a merge unfinished",
      "it left a rebase unfinished",
    ]);
    expect(await show("shared.txt")).toBe("base");
    expect(await show("shared.txt", undone("merges"))).toContain("ours");
  });

  test("new conflict markers fail the attempt, but old ones, a declared fixture and a heading do not", () => {
    expect(failure("markers").detail).toContain("marked.txt");
    expect([run.results("markers"), run.results("fixture")]).toEqual([["failed", "done"], ["done"]]);
  });

  test("an object that the host would refuse fails the attempt, and its files can still be fetched", async () => {
    expect(failure("badCommit").detail).toContain("missingEmail");
    expect(failure("badModules").detail).toContain("gitmodulesUrl");
    expect(await show("kept.txt", undone("badCommit"))).toBe("1");
    expect(await branchFiles(project, undone("badModules"))).toEqual(
      expect.arrayContaining(["beside.txt", ".gitmodules.refused"]),
    );
    expect((await project.sandbox(["fetch"])).code).toBe(0);
    await project.git("fsck", "--strict");
  });

  test("risky changes are flagged, also where a later commit removed them, and the secret is not shown", async () => {
    expect(run.task("leaks").flags).toEqual([
      "committed a possible secret (github) in kept.ini, line 1",
      expect.stringMatching(/secret.*config\.ini.*still in the history/),
      expect.stringMatching(/5\.7 MiB.*dump\.bin.*still in the history/),
      "added 602 files, 600 of them in vendor/",
      "changed .gitignore",
      "emptied a test in a.test.js",
    ]);
    expect(run.tasks.filter(({ flags }) => flags.length > 0)).toHaveLength(1);
    await project.sandbox(["report", "--html", "page.html"]);
    const page = project.read("page.html");
    expect(page).toContain("it may hold a secret");
    expect(page + up.output + (await project.sandbox(["report"])).output).not.toContain(TOKEN);
  });
});
