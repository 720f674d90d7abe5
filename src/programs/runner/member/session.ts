import type { Writable } from "node:stream";
import { messageOf, SandboxError } from "../../../base/errors.js";
import type { EventBody } from "../../../run/events.js";
import { watchDenials } from "../monitor/denials.js";
import { isOutOfSpace } from "../monitor/disk.js";
import { isOperationName, type Line, OPERATIONS, type OperationName } from "../operations.js";
import { SetupError } from "../setup/steps.js";
import { NoteQueues } from "./agent/note-queues.js";
import { type Context, Log } from "./context.js";
import { PERFORM } from "./perform.js";

const MOST_UNSENT = 100;

/** Only one job works in a member at a time. */
let current: Session | undefined;

/** One job's use of this member, which lasts as long as the coordinator's connection. */
export class Session {
  private readonly abort = new AbortController();
  private readonly running = new Map<Log, Promise<unknown>>();
  /** What the proxy refused while no operation was running. It goes with the next. */
  private readonly unsent: EventBody[] = [];
  private readonly notes = new NoteQueues();
  private job: Pick<Context, "spec" | "denials"> | undefined;

  /** Runs an operation, and writes its events and then its result as lines. */
  async operate(name: string, params: unknown, output: Writable): Promise<void> {
    const send = (line: Line) => void (output.destroyed || output.write(`${JSON.stringify(line)}\n`));
    const log = new Log((events) => send({ events }));
    log.append(...this.unsent.splice(0));
    const ended = this.perform(name, params, log).then(
      (result) => send({ result: result ?? {} }),
      (error: unknown) => send({ failure: describe(error) }),
    );
    this.running.set(log, ended);
    await ended;
    this.running.delete(log);
  }

  /** Resolves once nothing that this job started is running. */
  async close(): Promise<void> {
    this.abort.abort();
    await Promise.all(this.running.values());
    this.job?.denials.stop();
  }

  private async perform(name: string, params: unknown, log: Log): Promise<unknown> {
    if (name === "interrupt") return this.abort.abort();
    if (name === "open") await this.open(OPERATIONS.open.params.parse(params).setup);
    if (!isOperationName(name) || name === "interrupt" || !this.job) throw new Error(`cannot ${name} now`);
    const context = { ...this.job, log, notes: this.notes, signal: this.abort.signal };
    return dispatch(name, context, params).finally(context.denials.flush);
  }

  private async open(spec: Context["spec"]): Promise<void> {
    const earlier = current;
    current = this;
    await earlier?.close();
    const denials = watchDenials((event) => {
      const [log] = this.running.keys();
      if (log) log.append(event);
      else if (this.unsent.length < MOST_UNSENT) this.unsent.push(event);
    });
    this.job = { spec, denials };
  }
}

function dispatch<Name extends Exclude<OperationName, "interrupt">>(name: Name, context: Context, params: unknown) {
  return PERFORM[name](context, OPERATIONS[name].params.parse(params));
}

function describe(error: unknown): Extract<Line, { failure: unknown }>["failure"] {
  const message = messageOf(error);
  if (isOutOfSpace(error)) return { kind: "disk", message };
  if (!(error instanceof SandboxError)) {
    return { kind: "unexpected", message, detail: error instanceof Error ? error.stack : undefined };
  }
  return {
    kind: error instanceof SetupError ? "setup" : "explained",
    message,
    detail: error.detail,
    remedy: error.remedy,
  };
}
