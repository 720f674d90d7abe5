import { sum } from "../../base/collections.js";
import { clip, duration, oneLine } from "../../base/format.js";
import { excerpt } from "../../run/checks/excerpt.js";
import type { RunEvent } from "../../run/events.js";
import type { Member } from "../../wire/members.js";
import { Activity, type MemberActivity, memberOf } from "../activity.js";
import { joined, MARKS, type Mood } from "../forms/wording.js";
import { type Html, h } from "./html.js";
import { titled } from "./tasks.js";

/** How much of a member's latest output is kept, in characters and in entries. */
const MOST_OUTPUT = 16_000;
const MOST_ENTRIES = 200;
const MOST_PER_ENTRY = 4_000;
const FAILURE_LINES = 12;

type Entry = { text: string; mood?: Mood };

/** What each worker and the checker are doing now, with the end of their output since their task began. */
export class Workers {
  private readonly activity = new Activity();
  private readonly outputs = new Map<Member, (Entry & { seq: number })[]>();
  private readonly titles = new Map<string, string>();
  /** A sandbox that shares the user's working tree has none. */
  private hasChecker = false;

  push(event: RunEvent): void {
    this.hasChecker ||= event.checker === true;
    this.activity.push(event);
    const member = memberOf(event);
    if (event.type === "iteration.started") {
      this.titles.set(event.task, event.title);
      this.outputs.delete(member);
    }
    const entry = entryOf(event);
    if (!entry) return;
    const entries = this.outputs.get(member) ?? [];
    entries.push({ ...entry, text: clip(entry.text, MOST_PER_ENTRY), seq: event.seq });
    let length = sum(entries.map(({ text }) => text.length));
    while (length > MOST_OUTPUT || entries.length > MOST_ENTRIES) length -= entries.shift()?.text.length ?? 0;
    this.outputs.set(member, entries);
  }

  render(now: number): Html {
    const members = this.activity.members(now).filter(({ member }) => member !== "checker" || this.hasChecker);
    const cards = members.map((member) => this.card(member));
    return h("div.members", cards);
  }

  private card({ member, label, task, phase, time, activity }: MemberActivity): Html {
    const step = (phase === "checking" || phase === "setup") && activity && oneLine(activity, 60);
    const heading = h(
      "summary",
      h("b.member", label),
      h("span.label", task !== undefined && titled({ id: task, title: this.titles.get(task) ?? task })),
      h("span.facts", joined([phase, step, time])),
    );
    const entries = (this.outputs.get(member) ?? []).map(({ seq, text, mood }) =>
      h(mood ? `span.tinted.${mood}` : "span", { "data-key": seq }, text),
    );
    // The checker's output is seldom wanted, so it starts folded.
    const attributes = { "data-key": label, open: member === "checker" ? undefined : "" };
    return h(
      member === "checker" ? "details.card.checker" : "details.card",
      attributes,
      heading,
      h("pre.output", entries),
    );
  }
}

function entryOf(event: RunEvent): Entry | undefined {
  switch (event.type) {
    case "agent.text":
      return { text: event.text };
    case "agent.tool":
      return { text: `▸ ${event.tool} ${oneLine(event.summary, 300)}`, mood: "quiet" };
    case "agent.retry":
      return { text: `the agent tries again: ${event.why}`, mood: "warning" };
    case "note.delivered":
      return { text: "the agent has been passed your note", mood: "quiet" };
    case "proxy.denied":
      return { text: `the proxy refused ${event.host}`, mood: "warning" };
    case "setup.finished":
      return result(event.ok, `setup: ${event.step} (${duration(event.ms)})`);
    case "check.finished": {
      const output = !event.passed && event.output && excerpt(event.output, FAILURE_LINES);
      return result(event.passed, joined([`check ${event.name} (${duration(event.ms)})`, output], "\n"));
    }
    case "iteration.finished":
      if (event.result === "done") return result(true, `${event.task} is done`);
      if (event.question) return { text: `${event.task} asks: ${event.question}`, mood: "warning" };
      return { text: joined([`${event.task} is not done`, event.reason], ": "), mood: "warning" };
    default:
      return undefined;
  }
}

function result(isGood: boolean, text: string): Entry {
  const mood = isGood ? "good" : "bad";
  return { text: `${MARKS[mood]} ${text}`, mood };
}
