import { EventEmitter } from "node:events";
import {
  closeSync,
  createReadStream,
  fdatasyncSync,
  ftruncateSync,
  mkdirSync,
  openSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { wholeLines } from "../../base/lines.js";
import { type EventBody, JOURNAL_VERSION, parseEvent, type RunEvent } from "../../run/events.js";
import { applyEvent } from "../../run/reduce.js";
import { emptyState } from "../../run/state.js";
import { summarize } from "../../run/summary.js";
import { journalFile, runFolder, SUMMARY_FILE } from "../../wire/paths.js";
import { DiskFull, fitsOnDisk } from "./monitor/disk.js";
import { store } from "./store.js";

/** These must outlast a power cut, or a task could be done twice. */
const DURABLE = /^(iteration\.finished|branch\.moved|task\.blocked|note\.added|work\.shelved|run\.finished)$/;
/** These change what `status` shows. */
const SUMMARIZED =
  /^(run|iteration|task|backlog|wait|work|notification|pull|branch|landing|note|sync)\.|^agent\.(started|finished)$/;

const RETRY_MS = 1_000;

/** By run, the journals that are ahead of their files, because the disk is full. */
const unsavedJournals = new Map<number, Journal>();

/** A run's events on disk, and the state that they add up to. Emits "event" with the events that were just added. */
export class Journal extends EventEmitter {
  readonly state = emptyState();
  seq = 0;
  /** The length of all its lines. */
  size = 0;
  /** The last lines, if the disk had no room for them. A full disk ends the run, so they stay few. */
  private unsaved = Buffer.alloc(0);
  private readonly due = { sync: false, summary: false };
  private retry: NodeJS.Timeout | undefined;

  private constructor(readonly run: number) {
    super();
    this.setMaxListeners(0);
  }

  static create(run: number): Journal {
    rmSync(runFolder(run), { recursive: true, force: true });
    mkdirSync(runFolder(run), { recursive: true });
    writeFileSync(journalFile(run), "");
    return new Journal(run);
  }

  /** Replays a journal. A last line that a kill has torn is left out, and later written over. */
  static async open(run: number): Promise<Journal> {
    const known = unsavedJournals.get(run);
    if (known) return known;
    const journal = new Journal(run);
    for await (const line of wholeLines(createReadStream(journalFile(run)))) {
      const event = parseEvent(line);
      applyEvent(journal.state, event);
      journal.seq = event.seq;
      journal.size += Buffer.byteLength(line) + 1;
    }
    return journal;
  }

  /** A run that has ended, though its file does not say so yet. */
  static endedUnsaved(run: number): Journal | undefined {
    const journal = unsavedJournals.get(run);
    return journal?.state.ending && journal;
  }

  /** Writes every unsaved journal or throws, because no job may build on events that are not on disk. */
  static saveAll(): void {
    for (const journal of [...unsavedJournals.values()]) journal.save();
    if (unsavedJournals.size > 0) throw new DiskFull();
  }

  append(...bodies: EventBody[]): void {
    if (bodies.length === 0) return;
    const time = new Date().toISOString();
    const events = bodies.map(
      (body, index): RunEvent => ({ v: JOURNAL_VERSION, seq: this.seq + index + 1, time, ...body }),
    );
    const bytes = Buffer.from(events.map((event) => `${JSON.stringify(event)}\n`).join(""));
    this.unsaved = Buffer.concat([this.unsaved, bytes]);
    this.seq += events.length;
    this.size += bytes.length;
    for (const event of events) applyEvent(this.state, event);
    this.due.sync ||= events.some(({ type }) => DURABLE.test(type));
    this.due.summary ||= events.some(({ type }) => SUMMARIZED.test(type));
    this.save();
    this.emit("event", events);
  }

  notice(level: "info" | "warning", text: string): void {
    this.append({ type: "notice", level, text });
  }

  /** Reads the journal's bytes from `start` up to `end`, including those that are not on disk yet. */
  async *read(start: number, end: number): AsyncGenerator<Buffer> {
    const { unsaved } = this;
    const saved = this.size - unsaved.length;
    if (start < saved) yield* createReadStream(journalFile(this.run), { start, end: Math.min(end, saved) - 1 });
    if (end > saved) yield unsaved.subarray(Math.max(0, start - saved), end - saved);
  }

  saveSummary(): void {
    this.due.summary = true;
    this.save();
  }

  private save(): void {
    clearTimeout(this.retry);
    if (fitsOnDisk(() => this.write())) return void unsavedJournals.delete(this.run);
    unsavedJournals.set(this.run, this);
    this.retry = setTimeout(() => this.save(), RETRY_MS);
  }

  private write(): void {
    const { due, unsaved } = this;
    if (unsaved.length > 0) {
      const fd = openSync(journalFile(this.run), "a");
      try {
        // Drops what a kill or a full disk left of a line.
        ftruncateSync(fd, this.size - unsaved.length);
        writeFileSync(fd, unsaved);
        if (due.sync) fdatasyncSync(fd);
      } finally {
        closeSync(fd);
      }
      this.unsaved = Buffer.alloc(0);
    }
    if (due.summary && this.run > 0) store(SUMMARY_FILE, summarize(this.state));
    due.sync = due.summary = false;
  }
}
