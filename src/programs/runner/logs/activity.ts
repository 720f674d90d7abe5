import { clip, size } from "../../../base/format.js";
import type { EventBody } from "../../../run/events.js";
import type { AgentActivity } from "../../../wire/agent.js";

/** What one agent process may add to the journal: bytes of activity, and characters of its prompt and last message. */
export type Allowance = { activity: number; prompt: number; message: number };

type Log = { size: number; append(...bodies: EventBody[]): void };

const NORMAL_ALLOWANCE: Allowance = { activity: 2 * 2 ** 20, prompt: Infinity, message: 256 * 1024 };
const REDUCED_ALLOWANCE: Allowance = { activity: 16 * 1024, prompt: 8_000, message: 8_000 };
const LARGE_JOURNAL_BYTES = 64 * 2 ** 20;
const TEXT_LENGTH = 16_000;
/** About what the journal adds to each event. */
const ENVELOPE_BYTES = 56;

/** Once the journal is large, each call gets less room in it. */
export function allowance(journal: Pick<Log, "size">): Allowance {
  return journal.size < LARGE_JOURNAL_BYTES ? NORMAL_ALLOWANCE : REDUCED_ALLOWANCE;
}

/** Returns a function that puts an agent's activity into the journal up to a number of bytes, and then says so. */
export function activityLog(
  journal: Pick<Log, "append">,
  call: number,
  most: number,
): (activities: AgentActivity[]) => void {
  let room = most;
  return (activities) => {
    const events: EventBody[] = [];
    for (const one of activities) {
      if (room < 0) break;
      const event = one.type === "agent.text" ? { ...one, call, text: clip(one.text, TEXT_LENGTH) } : { ...one, call };
      room -= Buffer.byteLength(JSON.stringify(event)) + ENVELOPE_BYTES;
      events.push(room < 0 ? cutNotice(call, most) : event);
    }
    journal.append(...events);
  };
}

function cutNotice(call: number, most: number): EventBody {
  const text = `the agent's output exceeded ${size(most)}, so the rest is left out of this log. See: sandbox logs --transcript ${call}`;
  return { type: "notice", level: "warning", text };
}
