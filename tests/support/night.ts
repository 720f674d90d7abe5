import { execFileSync } from "node:child_process";
import { Readable } from "node:stream";
import { sandboxRefs } from "../../src/controller/report/history.js";
import { savedRunsSince, saveJournal, saveRecord } from "../../src/controller/store/saved-runs.js";
import { openRepository } from "../../src/git/repository.js";
import type { Project } from "./project.js";

const MINUTE = 60_000;

/**
 * A removed sandbox, written down as the runner and `rm` would leave it: real commits, and journals with a made-up
 * clock. It stands for the nights that are too long to run in a test.
 */
export class Night {
  private readonly journals: string[][] = [];
  private readonly commits: string[] = [];
  private readonly titles = new Map<string, string>();
  private calls = 0;
  private iterations = 0;
  /** Until `keep`, a commit is known by its mark in the stream for git fast-import. */
  private good = "main^0";
  feedback = "";
  /** The user's commit that the journals name as their base. An earlier release named none. */
  base: string | undefined;

  constructor(
    private readonly project: Project,
    readonly name = "main",
    private clock = Date.parse("2026-03-02T22:00:00Z"),
  ) {}

  event(type: string, body = {}, minutes = 0) {
    const journal = this.journals.at(-1);
    this.clock += minutes * MINUTE;
    journal.push(JSON.stringify({ v: 1, seq: journal.length + 1, time: new Date(this.clock), type, ...body }));
    return this;
  }

  /** A run that is still in its setup. */
  start(carried = []) {
    this.journals.push([]);
    this.calls = this.iterations = 0;
    const start = { run: this.journals.length, backlog: "prd.json", good: `«${this.good}»`, base: this.base };
    return this.event("run.started", { ...start, carried: { tasks: carried, green: [] } }, 5);
  }

  /** A run that is ready for its first iteration. A task is its title, or its fields. */
  run(tasks: Record<string, string | object>, { failed = [], carried = [] } = {}) {
    const all = Object.entries(tasks).map(([id, given]) => ({
      ...{ id, title: id, status: "open", dependsOn: [], human: false, verify: [] },
      ...(typeof given === "string" ? { title: given } : given),
    }));
    for (const { id, title } of all) this.titles.set(id, title);
    return this.start(carried)
      .event("backlog.read", { tasks: all, openEnded: false })
      .event("checks.finished", { phase: "baseline", passed: ["pest"], failed }, 2)
      .event("run.ready");
  }

  /** A commit on the last good one. A file that is null is deleted. */
  commit(subject: string, files: Record<string, string | null>, ref = "good") {
    const data = (text: string) => `data ${Buffer.byteLength(text)}\n${text}\n`;
    const mark = `:${this.commits.length + 1}`;
    const changes = Object.entries(files).map(([path, text]) =>
      text === null ? `D ${JSON.stringify(path)}\n` : `M 644 inline ${JSON.stringify(path)}\n${data(text)}`,
    );
    const author = `committer Agent <agent@example.com> ${Math.round(this.clock / 1000)} +0000`;
    const head = `commit refs/sandbox/${this.name}/${ref}\nmark ${mark}\n${author}\n${data(subject)}from ${this.good}\n`;
    this.commits.push(head + changes.join(""));
    if (ref === "good") this.good = mark;
    return `«${mark}»`;
  }

  /** The next commit is made on the user's branch again, as for a replay. */
  restart() {
    this.good = "main^0";
    return this;
  }

  /** One iteration, which is done unless it is given another `result`. */
  work(task: string, given = {}) {
    const { result = "done", files = { [`${task}.txt`]: `${task}\n` }, passed = ["pest"], minutes = 10 } = given;
    const { cost = 0.5, prompt = `Do ${task}`, said = ["Done."], denied = [], reason, detail, flags } = given;
    const [iteration, call, title, before] = [++this.iterations, ++this.calls, this.titles.get(task), `«${this.good}»`];
    this.event("iteration.started", { iteration, task, title, attempt: 1, head: before, tree: before });
    this.event("agent.started", { call, role: "work", prompt });
    for (const text of said) {
      this.event("agent.tool", { call, tool: "Bash", summary: text.slice(0, 60) }).event("agent.text", { call, text });
    }
    for (const host of denied) this.event("proxy.denied", { host, rule: host, task });
    const answer = { end: { how: "answered" }, message: said.at(-1), cost, tokens: { input: 900, output: 100 } };
    this.event("agent.finished", { call, role: "work", ms: minutes * MINUTE, exit: "0", result: answer }, minutes);
    const isAccepted = result === "done" || result === "progress";
    for (const name of passed)
      this.event("check.finished", { name, phase: "iteration", passed: isAccepted, gating: true, ms: 4200 });
    if (!isAccepted) return this.event("iteration.finished", { iteration, task, head: before, result, reason, detail });
    const subject = given.subject ?? title;
    const head = this.commit(subject, files);
    const accepted = { passed, commits: [{ hash: head, subject }], worked: true };
    return this.event("iteration.finished", { iteration, task, head, result, accepted, flags });
  }

  block(task: string, reason: string, files = { "tried.txt": "tried\n" }) {
    const rescue = `rescue/run-${this.journals.length}-${this.commits.length}`;
    this.commit("Try", files, rescue);
    return this.event("work.shelved", { task, rescue }).event("task.blocked", { task, reason });
  }

  wait(minutes: number, why = "the usage limit is reached") {
    this.event("wait.started", { until: this.clock + minutes * MINUTE, reason: "usage-limit", why });
    return this.event("backlog.read", { tasks: [], openEnded: false }, minutes);
  }

  note(about: string, text: string) {
    this.feedback += `## ${new Date(this.clock).toISOString().slice(0, 16).replace("T", " ")} UTC, ${about}\n\n${text}\n\n`;
    return this;
  }

  end(stopReason = "done", why = "every task is done", detail?: string) {
    return this.event("run.finished", { stopReason, why, detail });
  }

  async keep({ removed = true } = {}) {
    const { project, name, journals, feedback } = this;
    const base = await project.git("rev-parse", "main");
    const marks = this.commits.map((_, index) => `get-mark :${index + 1}\n`);
    const options = { cwd: project.path, env: project.env, input: [...this.commits, ...marks].join("") };
    const hashes = execFileSync("git", ["fast-import", "--quiet", "--force"], options).toString().split("\n");
    await project.git("update-ref", `refs/sandbox/${name}/base`, base);
    const tip = hashes[Number(this.good.slice(1)) - 1];
    if (tip) await project.git("branch", "--force", `sandbox/${name}`, tip);

    const repository = await openRepository(project.path);
    const since = JSON.parse(journals[0][0]).time;
    const shelf = await savedRunsSince(repository, name, since);
    for (const [index, lines] of journals.entries()) {
      const text = `${lines.join("\n")}\n`.replace(/«(?:main\^0|:(\d+))»/g, (_, mark) =>
        mark ? hashes[mark - 1] : base,
      );
      await saveJournal(shelf, index + 1, Readable.from([Buffer.from(text)]));
    }
    const [keptAt, refs] = [new Date(this.clock).toISOString(), await sandboxRefs(repository, name)];
    return saveRecord(shelf, { v: 1, since, keptAt, removed, runs: journals.length, refs, feedback });
  }
}

export const SHOP = {
  "package.json": { name: "shop", scripts: { test: "pest" } },
  "tests/cart.test.js": 'test("adds", () => {});\ntest("rounds", () => {});\n',
};

/** A night with one of everything, for a project with the files of `SHOP`. */
export function mixedNight(project: Project, name = "main") {
  const manifest = {
    name: "shop",
    scripts: { test: "pest", postinstall: "node setup.js" },
    dependencies: { dinero: "^2" },
  };
  const failure = { result: "failed", reason: 'the check "pest" failed', denied: ["api.stripe.com"], minutes: 14 };
  const detail =
    "pest: exit status 1\nFAIL  tests/PayTest.php > it charges a card\n  cURL error 56: CONNECT tunnel failed";
  return new Night(project, name)
    .run({
      A: "Add to the cart",
      B: "Pay by card",
      C: "Round prices",
      D: "Describe the API",
      E: { title: "Send a receipt", dependsOn: ["B"] },
    })
    .work("A", { minutes: 25, cost: 1.5, files: { "src/cart.js": "export const cart = [];\n" } })
    .work("B", { ...failure, detail })
    .work("B", { ...failure, detail })
    .note("iteration 3, B", "The payment tests call Stripe. A recorded answer would let them run offline.")
    .block("B", 'the check "pest" failed')
    .wait(90)
    .work("C", {
      files: {
        "package.json": `${JSON.stringify(manifest, null, 2)}\n`,
        "tests/cart.test.js": 'test("adds", () => {});\ntest.skip("rounds", () => {});\n',
      },
      flags: ["skipped a test in tests/cart.test.js"],
      denied: ["cdn.example.com"],
    })
    .work("D", { passed: [] })
    .end("blocked", "1 task is blocked and 1 waits for it");
}

/** Three workers: B loses a race, C fails once, and a check of A runs in its workspace. */
export function parallelNight(project: Project, name = "main") {
  const night = Object.assign(new Night(project, name), { base: "«main^0»" });
  const open = new Map<number, { iteration: number; task: string }>();
  let calls = 0;
  const begin = (worker: number, task: string) => {
    open.set(worker, { iteration: ++calls, task });
    night.event("iteration.started", { worker, ...open.get(worker), title: task, attempt: 1, head: "", tree: "" });
    night.event("agent.started", { worker, call: calls, role: "work", prompt: `Do ${task}` });
  };
  const finish = (worker: number, minutes: number, outcome?: object) => {
    const { iteration, task } = open.get(worker);
    const result = { end: { how: "answered" }, message: "Done.", cost: iteration };
    const check = { phase: "iteration", passed: !outcome, gating: true, ms: 4200 };
    night.event("agent.finished", { worker, call: iteration, role: "work", ms: 1, exit: "0", result }, minutes);
    if (task === "A") night.event("check.finished", { ...check, worker, name: "browser" });
    night.event("check.finished", { ...check, checker: true, name: "pest", tasks: [task] });
    const head = outcome ? "" : night.commit(task, { [`${task}.txt`]: `${task}\n` });
    const passed = task === "A" ? ["browser", "pest"] : ["pest"];
    const done = { result: "done", accepted: { passed, commits: [{ hash: head, subject: task }], worked: true } };
    night.event("iteration.finished", { worker, iteration, task, head, ...(outcome ?? done) });
  };
  night.run({ A: "Add to the cart", B: "Pay by card", C: "Round prices", D: "Describe the API" });
  for (const [index, task] of ["A", "B", "C"].entries()) begin(index + 1, task);
  finish(1, 12);
  begin(1, "D");
  finish(2, 8, { result: "progress", lostRace: true, reason: "it conflicts with A" });
  begin(2, "B");
  finish(3, 6, { result: "failed", reason: 'the check "pest" failed' });
  begin(3, "C");
  finish(1, 11);
  finish(2, 0);
  finish(3, 9);
  return night.end();
}

/** What an agent might write to break out of a page, a pull request or a terminal. */
export const HOSTILE = [
  `"'></pre></title></style><script>document.title="pwned"</script><img src=x onerror=alert(1)><!-- body --> $& $'`,
  "\x1b[2J\x1b]0;title\x07\x9b31m\u202e @octocat fixes #12 closes acme/shop#3 GH-4 ![x](https://example.com/x.png)",
  "[link](javascript:alert(1)) www.example.com a@example.com &commat;octocat ` `` \n```\n# Heading\n| a |\n|-|\n<details>",
].join(" ");

/** `HOSTILE` in every place that takes someone's text. */
export function hostileNight(project: Project, name = "main") {
  const [done, blocked, open] = ["done", "blocked", "open"].map((id) => `${id} ${HOSTILE}`);
  const files = {
    "<img src=x> `@octocat`.txt": `${HOSTILE}\n${"wide".repeat(200)}\n`,
    ".github/workflows/<b>@x.yml": HOSTILE,
  };
  const said = { prompt: HOSTILE, said: [HOSTILE], passed: [HOSTILE], denied: ["a.example"] };
  return new Night(project, name)
    .run({ [done]: HOSTILE, [blocked]: `- ${HOSTILE}`, [open]: HOSTILE }, { failed: [`red ${HOSTILE}`] })
    .event("notice", { level: "warning", text: `1. ${HOSTILE}` })
    .work(done, { ...said, files, flags: [HOSTILE, `deleted a test from ${HOSTILE}`] })
    .work(blocked, { ...said, result: "failed", reason: HOSTILE, detail: HOSTILE })
    .block(blocked, HOSTILE, files)
    .wait(5, HOSTILE)
    .note(HOSTILE.replaceAll("\n", " "), HOSTILE)
    .end("error", HOSTILE, HOSTILE);
}

/** 500 iterations that each say and change a lot, in the characters that escaping makes longest. */
export function longNight(project: Project, name = "main") {
  const ids = Array.from({ length: 400 }, (_, index) => `T-${index + 1}`);
  const night = new Night(project, name).run(Object.fromEntries(ids.map((id) => [id, `The work of ${id} `.repeat(6)])));
  const text = '<"&">'.repeat(10).concat("\n").repeat(300);
  for (const [index, id] of ids.entries()) {
    const given = { prompt: text, said: [text, text], minutes: 1, cost: 0.1 };
    if (index % 4 === 0) night.work(id, { ...given, result: "failed", reason: "a check failed", detail: text });
    if (index % 40 === 0) night.work(id, { ...given, result: "gave-up", detail: text }).block(id, "it gave up");
    else night.work(id, { ...given, files: { [`src/${id}.js`]: text }, flags: [`skipped a test in src/${id}.js`] });
    if (index % 10 === 0) night.note(`iteration ${index}, ${id}`, text);
    if (index === 200) night.wait(120);
  }
  return night.end("iterations", "it reached its limit of 500 iterations");
}
