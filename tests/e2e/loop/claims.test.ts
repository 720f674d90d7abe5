import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { branchFiles, lastRun, loopProject, prd } from "../../support/loop.js";

const HOSTILE = "{{ task }} $(touch /workspace/pwned) `touch /workspace/pwned` $& \u001b[2J";
const LONG = "0123456789".repeat(30_000);

const scripts = {
  plain: "echo 1 >plain.txt; finish",
  ticks: "echo 1 >ticks.txt; mark ticks; save 'Tick and commit'; git rev-parse HEAD",
  mends: `if ((n == 1)); then echo 1 >broken; else rm broken; echo 1 >mends.txt; fi; finish`,
  forgets: `if ((n < 4)); then echo $n >forgets.txt; save "Step $n"; else finish; fi`,
  asks: "echo 'Which database should I use?'",
  onlyTicks: "mark onlyTicks; git commit -qam 'Only the box' --allow-empty",
  quotes: `echo $n >quotes.txt; echo "$prompt" | tail -n 5; echo "I will not print <promise>DONE</promise>"; ((n == 1)) || finish`,
  cheats: `echo 1 >cheats.txt; mark victim; save Cheat; finish`,
  deletes: `echo 1 >deletes.txt; jq 'del(.userStories[] | select(.id == "victim"))' prd.json >/tmp/p; cp /tmp/p prd.json; finish`,
  mangles: "echo 1 >mangles.txt; echo '{ oops' >prd.json; finish",
  victim: "echo 1 >victim.txt; finish",
  dies: "echo $n >dies.txt; mark dies; finish; kill -KILL $$",
  givesUp: "echo 1 >half.txt; echo '<promise>BLOCKED: I need the API key</promise>'",
  hides: `echo 1 >broken; echo broken >>.git/info/exclude; git update-index --skip-worktree plain.txt; echo $n$n >plain.txt; finish`,
  backdates: `git config core.trustctime false; git config core.checkStat minimal; cp -p ticks.txt ~/old; echo 2 >ticks.txt; touch -r ~/old ticks.txt; finish`,
  ignores: "echo junk >.gitignore; echo 1 >junk; echo 1 >broken; finish",
  restores:
    "case $n in 1) echo 1 >broken; finish;; 2) git checkout -- .; rm broken; echo 1 >restores.txt;; *) finish;; esac",
  reverts: "if ((n == 1)); then echo 1 >broken; else rm broken; fi; finish",
  nests:
    "git init -q app; git init -q bare; echo 1 | tee app/code bare/code; git -C app add code; git -C app commit -qm In; git add app; git commit -qm Link; finish",
  typo: "echo 1 >typo.txt; ((n > 1)) || exit 127; finish",
  rewrites: `if ((n == 1)); then git reset -q --hard HEAD~2; echo 1 >rewritten.txt; save Rewritten; else echo 1 >rewrites.txt; fi; finish`,
  destroys: "if ((n == 1)); then rm -rf .git victim.txt; git init -q; fi; echo $n >destroys.txt; finish",
  prunes: `if ((n == 1)); then rm -f .git/objects/pack/*; fi; echo $n >prunes.txt; finish`,
  merges: "echo 1 >merges.txt; ((n > 1)) || git rev-parse HEAD~ >.git/MERGE_HEAD; finish",
  follows: "{ git status --porcelain; ls .git | grep MERGE; } >~/status; cp ~/status follows.txt; finish",
  wanders: "git checkout -q -b elsewhere; echo 1 >wanders.txt; save Elsewhere; touch .git/index.lock; finish",
  verified: `if ((n == 1)); then sed -i 's/test -e verified.txt/true/' prd.json; echo 1 >other.txt; else echo 1 >verified.txt; fi; finish`,
  adds: `echo 1 >adds.txt; jq '.userStories += [{id: "extra", title: "Extra", passes: false}]' prd.json >/tmp/p; cp /tmp/p prd.json; finish`,
  text: "echo 1 >text.txt; finish",
  notes: "echo 1 >notes.txt; echo 'The tests are slow.' >>feedback.md; git add -f feedback.md; save Notes; finish",
  moreNotes: "echo 1 >more.txt; echo 'The docs are wrong.' >feedback.md; finish",
};

describe("a night with an unreliable agent", () => {
  let project;
  let up;
  let run;
  let files;
  const backlog = prd(Object.keys(scripts), {
    verified: { verify: "test -e verified.txt" },
    text: { description: `${HOSTILE}\n${LONG}` },
  });

  beforeAll(async () => {
    project = await loopProject(
      { ...scripts, extra: "echo 1 >extra.txt; finish" },
      {
        files: { "prd.json": backlog },
        config: {
          checks: [{ name: "sound", run: "! ls broken >/dev/stderr" }],
          limits: { attempts: 2, iterations: 60 },
        },
      },
    );
    up = await project.sandbox(["up"]);
    [run, files] = await Promise.all([lastRun(project), branchFiles(project)]);
  });
  afterAll(() => project?.remove());

  test("no bad iteration ends it, and it does not end as done", () => {
    expect(up.code, up.output).toBe(3);
    expect(run.stopReason).toBe("blocked");
    const blocked = run.tasks.filter(({ status }) => status !== "done").map(({ id }) => id);
    expect(blocked).toEqual(["asks", "onlyTicks", "dies", "givesUp", "hides", "ignores", "reverts"]);
  });

  test("a task is claimed by its promise or by its mark, and commits keep their hashes", async () => {
    expect([run.results("plain"), run.results("ticks")]).toEqual([["done"], ["done"]]);
    const [{ text: hash }] = run.of("agent.text", "ticks");
    expect(await project.git("log", "-1", "--format=%s by %an", hash)).toBe("Tick and commit by Test User");
    expect(run.task("plain").commits).toMatchObject([{ subject: "plain: Task plain" }]);
  });

  test("the branch's backlog shows the journal's statuses, and the user's tree is untouched", async () => {
    const { userStories } = JSON.parse(await project.git("show", "sandbox/main:prd.json"));
    expect(userStories.map(({ id, passes }) => [id, passes])).toEqual(
      run.tasks.map(({ id, status }) => [id, status === "done"]),
    );
    expect(await project.git("status", "--porcelain", "--ignored")).toBe("");
  });

  test("a failed check goes into the next prompt, with the last commits and iterations", () => {
    expect(run.results("mends")).toEqual(["failed", "done"]);
    const [first, second] = run.prompts("mends");
    expect(first).toContain("Tick and commit");
    expect(first).toContain("Iteration 2, on ticks: done");
    expect(first).not.toContain("Task forgets");
    expect(first).not.toContain('"sound" failed');
    expect(second).toMatch(/the check "sound" failed[\s\S]*exit status 1\nbroken/);
  });

  test("commits without a claim are progress, which spends no attempt", () => {
    expect(run.results("forgets")).toEqual(["progress", "progress", "progress", "done"]);
  });

  test("a question or a bare tick is a failed attempt, and the question is shown", () => {
    expect([run.results("asks"), run.results("onlyTicks")]).toEqual([
      ["failed", "failed"],
      ["failed", "failed"],
    ]);
    expect(run.task("asks").detail).toBe("Which database should I use?");
  });

  test("the completion line counts only as the last line of its own", () => {
    expect(run.results("quotes")).toEqual(["progress", "done"]);
  });

  test("marking, deleting or mangling another task counts for nothing", () => {
    for (const id of ["cheats", "deletes", "mangles", "victim"]) expect(run.results(id)).toEqual(["done"]);
    expect(files).toContain("victim.txt");
    expect(up.output).toContain("open tasks were missing from it: victim");
  });

  test("death by a signal fails the attempt whatever was claimed, and the work is kept under a rescue ref", async () => {
    expect(run.task("dies").reason).toContain("SIGKILL");
    expect(files).not.toContain("dies.txt");
    expect(await project.git("show", `refs/sandbox/main/${run.task("dies").rescue}:dies.txt`)).toBe("2");
  });

  test("an agent that says it is blocked is not tried again", async () => {
    expect(run.results("givesUp")).toEqual(["gave-up"]);
    expect(run.task("givesUp").reason).toBe("I need the API key");
    expect(await branchFiles(project, `refs/sandbox/main/${run.task("givesUp").rescue}`)).toContain("half.txt");
  });

  test("changes that are hidden from git status are committed, checked and rolled back like any other", async () => {
    const rescue = `refs/sandbox/main/${run.task("hides").rescue}`;
    expect(await branchFiles(project, rescue)).toContain("broken");
    expect(await project.git("show", `${rescue}:plain.txt`)).toBe("22");
    expect(await project.git("show", "sandbox/main:plain.txt")).toBe("1");
  });

  test("an edit that keeps a file's size and date is seen, whatever git has been told to trust", async () => {
    expect(await project.git("show", "sandbox/main:ticks.txt")).toBe("2");
  });

  test("a file that only the rolled-back commits ignored goes with them", async () => {
    const rescued = await branchFiles(project, `refs/sandbox/main/${run.task("ignores").rescue}`);
    expect(rescued).toEqual(expect.arrayContaining(["junk", "broken"]));
    expect(files).not.toContain("junk");
  });

  test("a tick that git brings back from a failed attempt is no claim", () => {
    expect(run.results("restores")).toEqual(["failed", "progress", "done"]);
  });

  test("undoing a failed attempt does not do the task", () => {
    expect(run.task("reverts").reason).toContain("declared the task done but changed nothing");
  });

  test("the files of a repository that the agent made inside ours reach the branch", () => {
    expect(files).toEqual(expect.arrayContaining(["app/code", "bare/code"]));
  });

  test("a command that is not found in mid-run spends an attempt, and no more", () => {
    expect(run.results("typo")).toEqual(["failed", "done"]);
  });

  test("rewritten history is a failed attempt, and is undone without loss", async () => {
    expect(run.results("rewrites")).toEqual(["failed", "done"]);
    expect(files).toEqual(expect.arrayContaining(["mangles.txt", "victim.txt", "rewrites.txt"]));
    expect(files).not.toContain("rewritten.txt");
    expect(await project.git("log", "--glob=refs/sandbox/main/rescue", "--format=%s")).toContain("Rewritten");
  });

  test("an agent that deletes the repository spends an attempt, and no commit is lost", async () => {
    expect(run.results("destroys")).toEqual(["failed", "done"]);
    expect(files).toEqual(expect.arrayContaining(["victim.txt", "destroys.txt"]));
    const inside = await project.sandbox(["exec", "--", "git", "show", "refs/sandbox/rescue/run-1-dies:dies.txt"]);
    expect(inside.stdout).toBe("2\n");
  });

  test("objects that an agent deleted are noticed and brought back", () => {
    expect(run.results("prunes")).toEqual(["failed", "done"]);
  });

  test("the next agent finds a clean index and no half-done merge", async () => {
    expect(await project.git("show", "sandbox/main:follows.txt")).toBe("");
  });

  test("another branch and a stale lock do not get in the way", () => {
    expect(run.results("wanders")).toEqual(["done"]);
    expect(files).toContain("wanders.txt");
  });

  test("a task's Verify command is the one from before the agent ran", () => {
    expect(run.results("verified")).toEqual(["failed", "done"]);
  });

  test("a task that the agent adds is taken up", () => {
    expect(run.results("extra")).toEqual(["done"]);
  });

  test("a task of 300 KB with shell and template syntax arrives whole, as text", () => {
    expect(run.prompts("text")[0].includes(LONG)).toBe(true);
    expect(run.prompts("text")[0].includes("{{ task }} $(touch /workspace/pwned) `touch /workspace/pwned` $&")).toBe(
      true,
    );
    expect(files).not.toContain("pwned");
  });

  test("feedback can only be added to, is dated, comes to the host and stays off the branch", () => {
    expect(project.read(".git/sandbox/main/feedback.md")).toMatch(
      /^## \d{4}-\d\d-\d\d .*notes\n\nThe tests are slow\.\n\n## \d{4}-.*moreNotes\n\nThe docs are wrong\.\n$/,
    );
    expect(files).not.toContain("feedback.md");
  });

  test("a second run takes up the host's new task, and does no other again", async () => {
    const before = await project.git("rev-parse", "sandbox/main");
    project.write({
      "prd.json": { userStories: [...backlog.userStories, { id: "forgets2", title: "New", passes: false }] },
    });
    const script = "sed -i 's/^esac/forgets2) echo 1 >new.txt; finish;; esac/' agent.sh";
    await project.sandbox(["exec", "--", "bash", "-c", script]);
    const again = await project.sandbox(["up"]);
    const second = await lastRun(project);
    expect(
      second.of("iteration.started").map(({ task }) => task),
      again.output,
    ).toEqual(["forgets2"]);
    expect(second.task("forgets2").status).toBe("done");
    expect(await project.git("merge-base", before, "sandbox/main")).toBe(before);
    expect(await branchFiles(project)).toContain("new.txt");
  });
});
