import pLimit from "p-limit";
import { SandboxError } from "../../base/errors.js";
import type { Emit } from "../../base/progress.js";
import type { BasicEngine, Engine, RunnerConnection } from "../../engines/engine.js";
import type { Identity } from "../../engines/spec.js";
import { branchOf } from "../../git/names.js";
import type { Repository } from "../../git/repository.js";
import { type Member, memberName } from "../../wire/members.js";
import type { ActiveRun } from "../../wire/replies.js";
import { RunnerClient } from "../runner-client/client.js";

/** Where a command is given, and where it shows its progress. */
export type Context = { cwd: string; env: NodeJS.ProcessEnv; emit: Emit };

/** A sandbox that a Compose project's control container can drive too. */
export type BasicSandbox = Sandbox<BasicEngine>;

type ConnectionKind = "live" | "reader";

/**
 * A handle on one sandbox, which need not exist yet. It connects to the runner when first asked, and shares that
 * connection between all requests. Declare it with `await using`, so that the connection is closed.
 */
export class Sandbox<E extends BasicEngine = Engine> {
  readonly identity: Identity;
  readonly branch: string;
  readonly env: NodeJS.ProcessEnv;
  readonly emit: Emit;
  private readonly clients = new Map<ConnectionKind, RunnerClient>();
  private readonly others = new Map<Member, Sandbox<E>>();
  private readonly oneAtATime = pLimit(1);

  constructor(
    readonly engine: E,
    readonly repository: Repository,
    readonly name: string,
    { env, emit }: Omit<Context, "cwd">,
    /** The member whose runner this handle talks to. */
    readonly which: Member = 1,
  ) {
    this.identity = { repository: repository.id, name };
    this.branch = branchOf(name);
    this.env = env;
    this.emit = emit;
  }

  /** A handle on another member, which is closed with this one. It shows no progress, as that would repeat this one's. */
  member(which: Member): Sandbox<E> {
    const context = { env: this.env, emit: () => undefined };
    const handle = this.others.get(which) ?? new Sandbox(this.engine, this.repository, this.name, context, which);
    this.others.set(which, handle);
    return handle;
  }

  inform(text: string): void {
    this.emit({ type: "info", text });
  }

  warn(text: string): void {
    this.emit({ type: "warning", text });
  }

  /** The running runner. Undefined where the sandbox is stopped. */
  liveRunner(): Promise<RunnerClient | undefined> {
    return this.client("live", () => this.engine.connect(this.identity, this.which));
  }

  /** A runner that only reads, and that works where the sandbox is stopped or stuck. Undefined without volumes. */
  reader(): Promise<RunnerClient | undefined> {
    return this.client("reader", () => this.engine.connectReader(this.identity, this.which));
  }

  /** Ends the reader, and with it any container that was started for it. */
  closeReader(): Promise<void> {
    return this.oneAtATime(async () => {
      const reader = this.clients.get("reader");
      this.clients.delete("reader");
      await reader?.close();
    });
  }

  /** The running runner if there is one, and else a reader. */
  async anyRunner(): Promise<RunnerClient | undefined> {
    return (await this.liveRunner()) ?? this.reader();
  }

  /** The running runner, for a request that no reader can answer. */
  async runner(): Promise<RunnerClient> {
    const runner = await this.liveRunner();
    if (runner) return runner;
    const what = this.which === 1 ? this.name : `${memberName(this.which)} of ${this.name}`;
    throw new SandboxError(`${what} has stopped`, { remedy: `Start it again: sandbox up ${this.name}` });
  }

  async activeRun(): Promise<ActiveRun | undefined> {
    return (await (await this.liveRunner())?.ask("state", {}))?.active;
  }

  /** Call it before the sandbox's containers change. The next request connects again. */
  disconnect(): Promise<void> {
    return this.oneAtATime(async () => {
      const open = [...this.clients.values()];
      this.clients.clear();
      const others = [...this.others.values()];
      await Promise.all([...open.map((client) => client.close()), ...others.map((other) => other.disconnect())]);
    });
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.disconnect();
  }

  private client(kind: ConnectionKind, connect: () => Promise<RunnerConnection | undefined>) {
    return this.oneAtATime(async () => {
      const known = this.clients.get(kind);
      if (known?.isOpen) return known;
      this.clients.delete(kind);
      await known?.close();
      const connection = await connect();
      if (connection) this.clients.set(kind, new RunnerClient(connection));
      return this.clients.get(kind);
    });
  }
}
