import { type LoopSpec, sourceLabel } from "../wire/spec.js";
import { reconcile, reopenings } from "./backlog/reconcile.js";
import { decide } from "./decide.js";
import { type EventBody, JOURNAL_VERSION } from "./events.js";
import { withNotes } from "./notes.js";
import { type BacklogContent, pickPrompt, workPrompt } from "./prompt.js";
import { applyEvent } from "./reduce.js";
import { emptyState } from "./state.js";
import type { RunSummary } from "./summary.js";

export type FirstStep = { about: string; prompt?: string };

/** Simulates the runner's decisions up to its first agent call. `last` is the sandbox's last run. */
export function firstStep(
  spec: LoopSpec,
  content: BacklogContent | undefined,
  commits: string,
  last?: RunSummary,
): FirstStep {
  if (!content)
    return { about: "There is no first prompt yet: the backlog is read only once sandbox.yaml is approved." };
  const state = emptyState();
  const add = (body: EventBody) =>
    applyEvent(state, { v: JOURNAL_VERSION, seq: 0, time: new Date(0).toISOString(), ...body });
  const backlog = sourceLabel(spec.source);
  const tasks = last?.backlog === backlog && !content.openEnded ? last.tasks : [];
  add({ type: "run.started", run: (last?.number ?? 0) + 1, backlog, good: "", carried: { tasks, green: [] } });
  add(reconcile(state, content, true));
  reopenings(state, spec.retry, spec.policy.only).forEach(add);
  // A run that is resumed keeps all its notes.
  const { notes = [], unreadNotes = 0 } = last ?? {};
  for (const text of last?.stopReason ? notes.slice(notes.length - unreadNotes) : notes)
    add({ type: "note.added", text });

  for (;;) {
    const next = decide(state, spec.policy, 0);
    if (next.do === "read") add(reconcile(state, content, true));
    else if (next.do === "report") add({ type: "task.reported", task: next.task.id });
    else if (next.do === "block") add({ type: "task.blocked", task: next.task.id, reason: next.reason });
    else if (next.do === "work") {
      const prompt = withNotes(workPrompt(spec, state, next.task, content, commits), state, next.task.id);
      return { about: `The first prompt, for ${next.task.id}:`, prompt };
    } else if (next.do === "pick") {
      const prompt = withNotes(pickPrompt(spec, next.among, content, commits), state);
      return { about: "The first prompt, in which the agent chooses a task:", prompt };
    } else return { about: `There would be no prompt: ${next.do === "stop" ? next.why : "no task is left"}.` };
  }
}
