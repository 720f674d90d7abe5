import { expect } from "vitest";
import { mostAtOnce, nextIterationNumber, workerState } from "../../../src/run/workers.js";
import { MINUTE, task, World } from "./world.js";

const GREEN = { passed: ["test"], commits: [], worked: true };

/**
 * Plays the runner's part around the real decisions, for several workers. Each step is a generator that yields wherever
 * the real one awaits, and `roll` chooses which goes on next and what befalls it. Only the journal survives a kill.
 *
 * The branch is a list of tasks. It is red if it holds two tasks whose current work clashes.
 */
export class Crew {
  running = new Map();
  branch = [];
  /** By task, the worker in whose clone its work lies. */
  clones = new Map();
  /** By task, another task with which its current work fails. */
  clashes = new Map();
  /** What the backlog's source was last told of each task. */
  reported = new Map();
  landings = new Map();
  rejections = new Map();
  pausedUntil = 0;
  commits = 0;

  constructor({ tasks, ...policy }, roll, seen) {
    const backlog = tasks.map((needs, index) =>
      task(`t${index}`, {
        dependsOn: [...new Set(needs.filter((other) => other < index))].map((other) => `t${other}`),
      }),
    );
    this.world = new World(backlog, policy);
    this.world.add({ type: "checks.finished", phase: "baseline", passed: ["test"], failed: [], clean: ["test"] });
    Object.assign(this, { state: this.world.state, policy: this.world.policy, roll, seen });
  }

  add(body) {
    this.seen.add(body.type);
    this.world.add(body);
  }

  oneOf(items) {
    return items[this.roll(items.length)];
  }

  isGreen(tasks) {
    return tasks.every((id) => !tasks.includes(this.clashes.get(id)));
  }

  start(step) {
    this.seen.add(step.do);
    const progress = this[step.do](step);
    progress.next();
    this.running.set(step, progress);
  }

  advance(step) {
    this.world.now += this.roll(20) * 1000 + 1;
    if (this.running.get(step).next().done) this.running.delete(step);
  }

  /** The steps that need the member fail, and leave in the journal whatever they had written. */
  lose(member) {
    const needs = (step) =>
      member === "checker" ? ["land", "answer", "block", "final-checks"].includes(step.do) : step.worker === member;
    for (const step of this.running.keys()) if (needs(step)) this.running.delete(step);
    if (!this.state.lost.has(member)) this.add({ type: "member.lost", member });
  }

  kill() {
    this.running.clear();
    this.add({ type: "run.interrupted" });
    this.world.now += MINUTE;
    this.add({ type: "run.resumed", policy: this.policy });
  }

  /** A call is allowed or not at the moment when its step starts. */
  expectMayCall() {
    expect(this.state.cost ?? 0).toBeLessThan(this.policy.limits.cost);
    expect(this.world.now - this.state.startedAt - this.state.downtime).toBeLessThan(this.policy.limits.time);
    expect(this.world.now).toBeGreaterThanOrEqual(this.pausedUntil);
  }

  *call(worker, role) {
    const began = this.world.now;
    this.add({ type: "agent.started", worker, call: this.state.calls + 1, role, prompt: "" });
    yield;
    const how = this.oneOf([...Array(14).fill("answered"), "limited", "unavailable", "capped"]);
    // Until the reset, the provider gives every call the same time.
    if (how === "limited" && this.pausedUntil <= this.world.now) this.pausedUntil = this.world.now + 5 * MINUTE;
    const shares = mostAtOnce(this.state, this.policy);
    const end = { how, why: how, resetsAt: this.pausedUntil, ...(shares > 1 && { shares }) };
    const result = { end, message: "", cost: 1 };
    this.add({ type: "agent.finished", worker, call: 1, role, ms: this.world.now - began, exit: "", result });
    return how === "answered";
  }

  finish(worker, outcome) {
    const { iteration, task } = workerState(this.state, worker).open;
    const head = this.clones.has(task) ? `c${++this.commits}` : "base";
    const base = outcome.accepted ? "submitted" : "base";
    this.add({ type: "iteration.finished", worker, iteration, task, head, base, ...outcome });
  }

  *work({ worker, task: { id, dependsOn, attempts } }) {
    this.expectMayCall();
    expect(dependsOn.filter((other) => !this.branch.includes(other))).toEqual([]);
    expect(this.branch).not.toContain(id);
    expect(attempts).toBeLessThan(this.policy.limits.attempts);
    expect([...this.clones].filter(([task, holder]) => (task === id) !== (holder === worker))).toEqual([]);
    expect([...this.running.keys()].filter((step) => step.do === "work" && step.task.id === id)).toEqual([]);
    expect([...this.state.workers.values()].filter(({ open }) => open?.task === id)).toEqual([]);
    const { open, landed, rolledBack } = workerState(this.state, worker);
    expect([open, landed, rolledBack]).toEqual([undefined, undefined, undefined]);
    yield;
    const iteration = nextIterationNumber(this.state);
    const start = { iteration, task: id, title: id, attempt: attempts + 1, head: "base", tree: "base" };
    this.add({ type: "iteration.started", worker, ...start });
    yield* this.call(worker, "work");
    yield* this.judge(worker);
  }

  *conclude({ worker }) {
    this.expectMayCall();
    yield* this.judge(worker);
  }

  *judge(worker) {
    yield;
    const { task, result, queued } = workerState(this.state, worker).open;
    if (queued) {
      if (!(yield* this.call(worker, "accept"))) return;
      if (this.roll(3) === 0) return this.finish(worker, { result: "failed", reason: "the reviewer said no" });
      return this.add({ type: "landing.queued", worker, task, submission: { ...queued, review: undefined } });
    }
    if (result?.end.how !== "answered") return this.finish(worker, { result: "void" });
    const does = this.oneOf([...Array(12).fill("done"), "progress", "failed", "nothing", "gave-up"]);
    if (does === "nothing") return this.finish(worker, { result: "failed", reason: "it changed nothing" });
    this.clones.set(task, worker);
    if (does !== "done") return this.finish(worker, { result: does, reason: does });
    const others = [...this.state.tasks.keys()].filter((id) => id !== task);
    this.clashes.set(task, this.roll(3) === 0 ? this.oneOf(others) : undefined);
    const review = this.roll(8) === 0 ? "accept" : undefined;
    const work = { base: "base", head: "work", outcome: { result: "done" }, worked: true, changed: true, passed: [] };
    this.add({ type: "landing.queued", worker, task, submission: { ...work, review } });
    yield;
  }

  *land({ group }) {
    this.add({ type: "landing.started", tasks: group.map(({ task }) => task) });
    yield;
    const sendBack = ({ worker }) => this.finish(worker, { result: "progress", lostRace: true, reason: "conflict" });
    const conflicting = group.filter(() => this.roll(8) === 0);
    conflicting.forEach(sendBack);
    const rest = group.filter((work) => !conflicting.includes(work));
    const tasks = rest.map(({ task }) => task);
    yield;
    if (!this.isGreen([...this.branch, ...tasks])) {
      return rest.length > 1 ? this.add({ type: "landing.split", tasks }) : sendBack(rest[0]);
    }
    if (rest.length > 1) this.seen.add("group");
    for (const { worker, task, queued } of rest) {
      if (queued.review) {
        expect(group).toHaveLength(1);
        return this.add({ type: "landing.queued", worker, task, submission: { ...queued, checkedOn: "tip" } });
      }
      this.branch.push(task);
      this.landings.set(task, (this.landings.get(task) ?? 0) + 1);
      this.finish(worker, { result: "done", accepted: GREEN });
      this.clones.delete(task);
    }
  }

  *answer({ request }) {
    yield;
    const { id, task } = request;
    const answer = (outcome) => this.add({ type: "request.answered", id, outcome, why: "" });
    const move = (base) => this.add({ type: "branch.moved", head: `c${++this.commits}`, base, passed: ["test"] });
    if (request.do === "verify") return answer("done");
    if (request.do === "sync") {
      if (this.roll(2) === 0 || this.branch.includes("sandbox-sync")) {
        move(id);
        return answer("done");
      }
      const added = { id: "sandbox-sync", title: "", status: "open", dependsOn: [], human: false, verify: [] };
      const counts = { attempts: 0, commits: [], flags: [], denied: [] };
      this.add({ type: "sync.assigned", added: { ...added, ...counts, sync: request } });
      return answer("assigned");
    }
    const isNeeded = this.branch.some((other) => this.state.tasks.get(other).dependsOn.includes(task));
    if (isNeeded || !this.branch.includes(task)) return answer("refused");
    this.branch = this.branch.filter((other) => other !== task);
    this.rejections.set(task, (this.rejections.get(task) ?? 0) + 1);
    move(this.state.base ?? "c0");
    this.add({ type: "task.rejected", task, why: "no" });
    answer("done");
  }

  shelve(worker) {
    const [task] = [...this.clones].find(([, holder]) => holder === worker) ?? [];
    if (task) this.add({ type: "work.shelved", worker, task, rescue: "rescue" });
    this.clones.delete(task);
    return task;
  }

  *block({ worker, task, reason }) {
    yield;
    expect([undefined, task.id]).toContain(this.shelve(worker));
    expect(this.clones.has(task.id)).toBe(false);
    yield;
    this.add({ type: "task.blocked", worker, task: task.id, reason });
  }

  *"roll-back"({ worker, task }) {
    yield;
    expect(this.shelve(worker)).toBe(task);
  }

  *report({ task: { id, status } }) {
    expect([id, status === "done"]).toEqual([expect.not.stringMatching(/sync/), this.branch.includes(id)]);
    yield;
    this.reported.set(id, status);
    this.add({ type: "task.reported", task: id });
  }

  *pick({ worker, among }) {
    this.expectMayCall();
    if (yield* this.call(worker, "pick"))
      this.add({ type: "task.picked", worker, task: this.oneOf(among).id, why: "" });
  }

  *review({ worker }) {
    this.expectMayCall();
    if (!(yield* this.call(worker, "review"))) return;
    this.add({ type: "review.finished", worker, understood: true, added: [], amended: [] });
  }

  *later(body) {
    yield;
    this.add(body);
  }

  read() {
    return this.later({ type: "backlog.read", tasks: [], openEnded: false });
  }

  reset({ worker }) {
    return this.later({ type: "setup.repeated", worker });
  }

  "catch-up"({ worker }) {
    return this.later({ type: "worker.caught-up", worker });
  }

  "final-checks"() {
    expect([this.running.size, this.clones.size]).toEqual([0, 0]);
    return this.later({ type: "checks.finished", phase: "final", passed: ["test"], failed: [] });
  }
}
