import { dollars, duration } from "../base/format.js";
import type { RunEvent } from "../run/events.js";
import { BLANK, block, type Line, line } from "./line.js";

/** One agent process: what it was told, what it did and what it said. The last fields are null until it has ended. */
export type Call = {
  call: number;
  role: string;
  /** Only where the sandbox has several workers. */
  worker?: number;
  iteration: number | null;
  task: string | null;
  prompt: string;
  tools: { tool: string; summary: string }[];
  reply: string | null;
  ms: number | null;
  tokens: { input: number; output: number } | null;
  cost: number | null;
  exit: string | null;
  /** Why it ended without an answer. */
  failure: string | null;
};

const UNFINISHED = { reply: null, ms: null, tokens: null, cost: null, exit: null, failure: null };

/** Gathers calls from events. `push` gives each one as it ends, and `rest` those that never did. */
export function callCollector(): { push(event: RunEvent): Call[]; rest(): Call[] } {
  const open = new Map<number, Call>();
  const iterations = new Map<number, Pick<Call, "iteration" | "task">>();
  const rest = () => {
    const calls = [...open.values()];
    open.clear();
    return calls;
  };
  const push = (event: RunEvent) => {
    const { worker } = event;
    if (event.type === "iteration.started")
      iterations.set(worker ?? 1, { iteration: event.iteration, task: event.task });
    if (event.type === "iteration.finished") iterations.delete(worker ?? 1);
    if (event.type === "run.interrupted") return rest();
    if (!("call" in event)) return [];
    if (event.type === "agent.started") {
      const { call, role, prompt } = event;
      const within = iterations.get(worker ?? 1) ?? { iteration: null, task: null };
      open.set(call, { call, role, ...(worker && { worker }), ...within, prompt, tools: [], ...UNFINISHED });
    }
    const call = open.get(event.call);
    if (event.type === "agent.tool") call?.tools.push({ tool: event.tool, summary: event.summary });
    if (event.type !== "agent.finished" || !call) return [];
    open.delete(event.call);
    const { message, structured, tokens = null, cost = null, end } = event.result;
    const reply = message || (structured === undefined ? "" : JSON.stringify(structured, null, 2));
    return [{ ...call, reply, ms: event.ms, tokens, cost, exit: event.exit, failure: "why" in end ? end.why : null }];
  };
  return { push, rest };
}

export function callLines(call: Call): Line[] {
  const within = call.iteration === null ? "" : ` · iteration ${call.iteration} · ${call.task}`;
  return [
    line(`── Call ${call.call} (${call.role})${within}${call.worker ? ` · worker ${call.worker}` : ""}`, "heading"),
    line("Prompt:", "heading"),
    ...block(call.prompt, "  "),
    ...(call.tools.length > 0 ? [line("Tool calls:", "heading")] : []),
    ...call.tools.map(({ tool, summary }) => line(`  [${tool}] ${summary}`)),
    line("Reply:", "heading"),
    ...block(call.reply || "(none)", "  "),
    line(figures(call), "quiet"),
    BLANK,
  ];
}

function figures({ ms, tokens, cost, exit, failure }: Call): string {
  if (ms === null) return "It has not ended, or was interrupted.";
  return [
    `duration ${duration(ms)}`,
    tokens ? `tokens ${tokens.input} in, ${tokens.output} out` : "no tokens reported",
    cost === null ? "no cost reported" : `cost ${dollars(cost)}`,
    exit,
    failure,
  ]
    .filter(Boolean)
    .join(" · ");
}
