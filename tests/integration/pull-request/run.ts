import { EventEmitter } from "node:events";
import { join } from "node:path";
import { expect, onTestFinished, vi } from "vitest";
import { filesThatRun } from "../../../src/controller/ship/risky/changes.js";
import { keepingPullRequest } from "../../../src/programs/runner/pull-request/keep.js";
import { parseEvent } from "../../../src/run/events.js";
import { applyEvent } from "../../../src/run/reduce.js";
import { emptyState } from "../../../src/run/state.js";
import { stop } from "../../../src/run/stops.js";
import { startLocalGitHub } from "../../support/github/local.js";
import { REPOSITORY } from "../../support/github/state.js";
import { Project } from "../../support/project.js";
import { LIMITS, task } from "../../unit/loop/world.js";

export const BRANCH = "sandbox/main";
export const until = <T>(check: () => T | Promise<T>) => vi.waitFor(check, { timeout: 40_000, interval: 20 });

class MemoryJournal extends EventEmitter {
  readonly state = emptyState();
  readonly events = [];

  append(...bodies: object[]) {
    const time = new Date().toISOString();
    const events = bodies.map((body, index) =>
      parseEvent(JSON.stringify({ v: 1, seq: this.events.length + index + 1, time, ...body })),
    );
    for (const event of events) applyEvent(this.state, event);
    this.events.push(...events);
    this.emit("event", events);
  }

  notice(level: string, text: string) {
    this.append({ type: "notice", level, text });
  }
}

/**
 * The runner's pull request, with real git and the stand-in for GitHub. The test plays the loop: it commits in the
 * project, which stands for the coordinator's repository, and writes the journal.
 */
export class PullRun {
  private readonly journals: MemoryJournal[] = [];
  private endWork = () => undefined;
  private kept: Promise<unknown> = Promise.resolve();
  private iteration = 0;
  base = "";
  /** The tips that the run was asked to take in. */
  readonly takenIn: string[] = [];

  private constructor(
    readonly project: Project,
    private readonly local: Awaited<ReturnType<typeof startLocalGitHub>>,
  ) {}

  static async create(files = {}) {
    const [project, local] = await Promise.all([Project.create({ files }), startLocalGitHub()]);
    const run = new PullRun(project, local);
    onTestFinished(async () => {
      await run.end();
      local.stop();
      await project.remove();
    });
    local.state.gitRoot = join(project.root, "github");
    project.write({ "../ca.pem": local.ca });
    await project.git("clone", "--quiet", "--bare", ".", run.origin);
    run.base = await run.head();
    return run;
  }

  get github() {
    return this.local.state;
  }

  get origin() {
    return join(this.github.gitRoot, `${REPOSITORY}.git`);
  }

  get journal() {
    return this.journals.at(-1);
  }

  get pulls() {
    return this.github.repositories[REPOSITORY].issues;
  }

  get pull() {
    return this.pulls.at(-1);
  }

  get problems() {
    return this.journal.state.pull?.problems.join("\n") ?? "";
  }

  /** The tasks that the pull request has given the run. */
  get followUps() {
    return [...this.journal.state.tasks.values()].filter(({ body }) => body !== undefined);
  }

  head() {
    return this.project.git("rev-parse", "HEAD");
  }

  /** The branch's tip on GitHub, or "". */
  pushed() {
    return this.project.git("-C", this.origin, "for-each-ref", "--format=%(objectname)", `refs/heads/${BRANCH}`);
  }

  /** Resolves once the run is ready for its first task, and rejects if it is refused. */
  async start({ watch = true, ...more }: { watch?: boolean; rounds?: number; base?: string; branch?: string } = {}) {
    const { project, local, journals } = this;
    const journal = new MemoryJournal();
    const policy = { only: [], pick: "order", limits: LIMITS, watch: watch ? 30 : undefined };
    const start = { run: journals.push(journal), backlog: "prd.json", good: await this.head(), base: this.base };
    journal.append({ type: "run.started", ...start, policy, carried: { tasks: [], green: [] } });
    const site = { url: "https://github.com", repository: REPOSITORY };
    const spec = { site, branch: BRANCH, name: "main", rounds: 5, filesThatRun: filesThatRun(), ...more };
    // The real proxy adds the token. Here git and the client send it themselves.
    const header = `Authorization: Basic ${btoa(`x-access-token:${local.state.token}`)}`;
    await project.git("config", "http.extraHeader", header);
    const env = { GIT_DIR: join(project.path, ".git"), GIT_WORK_TREE: undefined, HOME: project.home };
    const sandbox = {
      journal,
      inBranch: { asRoot: true, cwd: project.path, env },
      recordFile: join(project.root, "pull-request.json"),
      base: () => this.base,
      events: (number: number) => journals[number - 1].events,
      feedback: () => "",
      takeIn: async (pushed: string) => {
        this.takenIn.push(pushed);
        journal.append({
          type: "request.placed",
          request: { do: "sync", id: "take-in", head: pushed, branch: BRANCH },
        });
        return "asked" as const;
      },
    };
    const routes = {
      api: { token: local.state.token, proxy: { uri: local.uri }, ca: [local.ca] },
      git: { proxy: local.uri, caFile: join(project.root, "ca.pem") },
      stopped: new AbortController().signal,
    };
    await new Promise<void>((resolve, reject) => {
      this.kept = keepingPullRequest(spec, sandbox, routes, () => {
        const tasks = ["A", "B", "C"].map((id) => task(id, { title: `Task ${id}` }));
        journal.append({ type: "backlog.read", tasks, openEnded: false }, { type: "run.ready" });
        resolve();
        return new Promise((end) => {
          this.endWork = () => void end(stop("done", "every task is done"));
        });
      }).catch(reject);
    });
    return this;
  }

  async end() {
    this.endWork();
    await this.kept;
    if (this.journal?.state.ending) return;
    this.journal?.append({ type: "run.finished", stopReason: "done", why: "every task is done" });
  }

  /** Lands a task with a commit for each set of files, and returns the last. A file that is null is deleted. */
  async land(id: string, ...changes: Record<string, string | null>[]) {
    const { project } = this;
    const before = await this.head();
    const commits = [];
    for (const files of changes.length > 0 ? changes : [{ [`${id}.txt`]: `${id}\n` }]) {
      for (const [path, text] of Object.entries(files)) {
        if (text === null) await project.git("rm", "--quiet", path);
        else project.write({ [path]: text });
      }
      await project.commit(`Do ${id}`);
      commits.push({ hash: await this.head(), subject: `Do ${id}` });
    }
    const [iteration, head] = [++this.iteration, commits.at(-1).hash];
    const accepted = { passed: ["test"], commits, worked: true };
    this.journal.append(
      { type: "iteration.started", iteration, task: id, title: id, attempt: 1, head: before, tree: before },
      { type: "iteration.finished", iteration, task: id, head, result: "done", accepted },
    );
    return head;
  }

  /** Lands a task, and waits until the pull request is at its commit. */
  async publish(id: string, ...changes: Record<string, string | null>[]) {
    const commit = await this.land(id, ...changes);
    await until(() => expect(this.journal.state.pull).toMatchObject({ commit, problems: [] }));
    return commit;
  }

  ask(id: string, question: string) {
    const [iteration, head, reason] = [++this.iteration, this.journal.state.good, `the agent asks: ${question}`];
    this.journal.append(
      { type: "iteration.started", iteration, task: id, title: id, attempt: 1, head, tree: head },
      { type: "iteration.finished", iteration, task: id, head, result: "gave-up", reason, question },
      { type: "task.blocked", task: id, reason, question },
    );
  }

  /** Has the branch move to the project's HEAD, as a sync does. */
  async moveBranch() {
    this.journal.append({ type: "branch.moved", head: await this.head(), base: this.base, passed: [] });
  }

  /** Someone else's commit on this parent, pushed to the sandbox's branch by force. */
  async pushByHand(parent: string) {
    const theirs = await this.project.git("commit-tree", "-p", parent, "-m", "By a colleague", `${parent}^{tree}`);
    await this.project.git("push", "--quiet", "--force", this.origin, `${theirs}:refs/heads/${BRANCH}`);
    return theirs;
  }

  /** Waits until a whole look at GitHub has begun and ended, after which what did not happen will not. */
  async looked() {
    const isLook = ({ path }) => path.includes("service=git-upload-pack");
    const before = this.github.requests.filter(isLook).length;
    await until(() => expect(this.github.requests.filter(isLook).length).toBeGreaterThan(before + 2));
  }
}
