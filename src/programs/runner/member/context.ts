import type { EventBody } from "../../../run/events.js";
import type { DenialWatch } from "../monitor/denials.js";
import type { Input } from "../operations.js";
import type { NoteQueues } from "./agent/note-queues.js";

/** Where an operation's events go. They end up in the coordinator's journal. */
export class Log {
  constructor(private readonly send: (events: EventBody[]) => void) {}

  append(...events: EventBody[]): void {
    if (events.length > 0) this.send(events);
  }

  notice(level: "info" | "warning", text: string): void {
    this.append({ type: "notice", level, text });
  }
}

/** What an operation works with. */
export type Context = {
  spec: Input<"open">["setup"];
  log: Log;
  denials: DenialWatch;
  notes: NoteQueues;
  /** Aborts when the run is to stop now, or the coordinator is gone. */
  signal: AbortSignal;
};
