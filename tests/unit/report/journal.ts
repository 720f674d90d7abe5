import { applyEvent } from "../../../src/run/reduce.js";
import { emptyState } from "../../../src/run/state.js";
import { summarize } from "../../../src/run/summary.js";
import { plainText } from "../../../src/views/line.js";

export function task(id, more = {}) {
  return { id, title: `Title of ${id}`, status: "open", dependsOn: [], human: false, verify: [], ...more };
}

export function iteration(number, id, outcome, ...between) {
  const head = `${number}`.repeat(40);
  return [
    { type: "iteration.started", iteration: number, task: id, title: `Title of ${id}`, attempt: 1, head, tree: head },
    ...between,
    { type: "iteration.finished", iteration: number, task: id, head, ...outcome },
  ];
}

export function accepted(...passed) {
  return { result: "done", accepted: { passed, commits: [{ hash: "abcdef0123", subject: "Add it" }], worked: true } };
}

export function summaryOf(tasks, ...bodies) {
  const state = emptyState();
  const start = { type: "run.started", run: 1, backlog: "prd.json", good: "0", carried: { tasks: [], green: [] } };
  for (const [seq, body] of [start, { type: "backlog.read", tasks, openEnded: false }, ...bodies].entries()) {
    applyEvent(state, { v: 1, seq, time: new Date(seq * 1000).toISOString(), ...body });
  }
  return summarize(state);
}

export function shown(lines) {
  return lines.map(plainText).join("\n");
}
