import { decide } from "../../../src/run/decide.js";
import { parseEvent } from "../../../src/run/events.js";
import { applyEvent } from "../../../src/run/reduce.js";
import { emptyState } from "../../../src/run/state.js";
import { workerState } from "../../../src/run/workers.js";

export const MINUTE = 60_000;

export const LIMITS = {
  iterations: 50,
  time: 480 * MINUTE,
  iterationTime: 60 * MINUTE,
  idle: 20 * MINUTE,
  cost: 50,
  attempts: 3,
  stalls: 3,
  cooldown: 0,
  reserve: 0,
};

export const task = (id, more = {}) => ({
  id,
  title: id,
  status: "open",
  dependsOn: [],
  human: false,
  verify: [],
  ...more,
});

/** A journal in memory, with a clock of its own. Every event goes through JSON and the schema, as on disk. */
export class World {
  state = emptyState();
  lines = [];
  now = Date.parse("2026-01-01T00:00:00Z");
  policy;

  constructor(tasks, { limits = {}, ...policy } = {}) {
    this.policy = { only: [], pick: "order", ...policy, limits: { ...LIMITS, ...limits } };
    const carried = { tasks: [], green: [] };
    this.add({ type: "run.started", run: 1, backlog: "prd.json", good: "c0", policy: this.policy, carried });
    this.add({ type: "backlog.read", tasks, openEnded: false });
  }

  add(body) {
    const line = JSON.stringify({ v: 1, seq: this.lines.length + 1, time: new Date(this.now).toISOString(), ...body });
    this.lines.push(line);
    applyEvent(this.state, parseEvent(line));
  }

  decide(running) {
    return decide(this.state, this.policy, this.now, running);
  }

  /** The next decision that is more than bookkeeping. */
  next() {
    for (;;) {
      const next = this.decide();
      if (next.do === "read") this.add({ type: "backlog.read", tasks: [], openEnded: this.state.openEnded });
      else if (next.do === "report") this.add({ type: "task.reported", task: next.task.id });
      else return next;
    }
  }

  begin(id, head = this.state.good) {
    const iteration = this.state.iterations + 1;
    this.add({ type: "iteration.started", iteration, task: id, title: id, attempt: 1, head, tree: head });
  }

  agentEnds(result, role = "work") {
    const whole = { end: { how: "answered" }, message: "", ...result };
    this.add({ type: "agent.finished", call: 1, role, ms: 1, exit: "exit status 0", result: whole });
  }

  finish(head, outcome) {
    const { iteration, task } = workerState(this.state).open;
    this.add({ type: "iteration.finished", iteration, task, head, ...outcome });
  }

  /** One whole iteration. */
  iterate(id, result, { agent = {}, commits = result !== "void", ...more } = {}) {
    this.begin(id);
    this.agentEnds(agent);
    const accepted = ["done", "progress"].includes(result)
      ? { passed: ["test"], commits: [], worked: true }
      : undefined;
    this.finish(commits ? `c${this.lines.length}` : this.state.good, { result, accepted, ...more });
  }
}
