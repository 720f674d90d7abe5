import { sum } from "../../base/collections.js";
import { oneLine } from "../../base/format.js";
import { excerpt } from "../../run/checks/excerpt.js";
import type { RunEvent } from "../../run/events.js";
import type { Step } from "../report.js";
import { type Content, fitted, fold, type Html, h } from "./html.js";

const MOST_PER_CALL = 200_000;
/** An iteration that went wrong is the one that gets read. */
const LEAST_OUTPUT_LINES = 3;
const BYTES_PER_LINE = 120;
const FAILURE_WEIGHT = 3;
const TOOL = "▸ ";

type Call = { role: string; prompt: Html; transcript?: Html; said: string[]; hasText: boolean };

/** Each agent call's prompt and what it did, and each iteration's failing output, cut to their share of a budget. */
export class Transcripts {
  private readonly shares = new Map<number, number>();
  private readonly calls = new Map<number, Call>();
  /** By the iteration's last call. */
  private readonly outputs = new Map<number, Html>();
  /** By worker, its latest call. */
  private readonly last = new Map<number, number>();

  constructor(steps: Step[], budget: number) {
    const weightOf = (step: Step) => (step.kind === "iteration" && step.result !== "done" ? FAILURE_WEIGHT : 1);
    const unit = budget / sum(steps.map((step) => weightOf(step) * step.calls.length));
    for (const step of steps) {
      for (const call of step.calls) this.shares.set(call, Math.min(MOST_PER_CALL, unit * weightOf(step)));
    }
  }

  push(event: RunEvent): void {
    if (event.type === "iteration.finished" && event.detail) {
      const last = this.last.get(event.worker ?? 1) ?? 0;
      const room = this.share(last, 0.15);
      const lines = Math.max(LEAST_OUTPUT_LINES, Math.floor(room / BYTES_PER_LINE));
      const shown = event.detail.length > room ? excerpt(event.detail, lines) : event.detail;
      this.outputs.set(last, fitted(shown, room, plain));
    }
    if (event.type === "agent.started") {
      this.last.set(event.worker ?? 1, event.call);
      const prompt = fitted(event.prompt, this.share(event.call, 0.35), plain);
      this.calls.set(event.call, { role: event.role, prompt, said: [], hasText: false });
    }
    const call = "call" in event ? this.calls.get(event.call) : undefined;
    if (!call) return;
    if (event.type === "agent.tool") call.said.push(`${TOOL}${event.tool} ${oneLine(event.summary, 300)}`);
    if (event.type === "agent.retry") call.said.push(`${TOOL}tries again: ${oneLine(event.why, 300)}`);
    if (event.type === "agent.text") call.hasText = call.said.push(event.text) > 0;
    if (event.type === "agent.finished") {
      const { message, structured, end } = event.result;
      if (!call.hasText) call.said.push(message);
      if (structured !== undefined) call.said.push(JSON.stringify(structured, null, 2));
      if ("why" in end) call.said.push(`${TOOL}ended early: ${end.why}`);
      this.close(event.call, call);
    }
  }

  output({ calls }: Step): Content {
    return this.outputs.get(calls.at(-1) ?? -1);
  }

  folds({ calls }: Step): Content {
    return calls.map((number) => {
      const call = this.calls.get(number);
      if (!call) return undefined;
      const about = `call ${number}${call.role === "work" ? "" : `, ${call.role}`}`;
      return [
        fold("Prompt", about, call.prompt),
        fold("Transcript", about, call.transcript ?? this.close(number, call)),
      ];
    });
  }

  private close(number: number, call: Call): Html {
    call.transcript = fitted(call.said.join("\n").trim() || "(nothing)", this.share(number, 0.5), withQuietTools);
    call.said = [];
    return call.transcript;
  }

  private share(call: number, part: number): number {
    return (this.shares.get(call) ?? 0) * part;
  }
}

function plain(text: string): Html {
  return h("pre", text);
}

function withQuietTools(text: string): Html {
  const parts = text.split(/^((?:▸ .*\n?)+)/m).map((part, index) => (index % 2 ? h("i", part) : part));
  return h("pre", parts);
}
