import pLimit from "p-limit";
import { SandboxError } from "../../base/errors.js";
import type { Emit } from "../../base/progress.js";
import type { BasicEngine, Engine, RunnerConnection } from "../../engines/engine.js";
import type { Identity } from "../../engines/spec.js";
import { branchOf } from "../../git/names.js";
import type { Repository } from "../../git/repository.js";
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
  private readonly oneAtATime = pLimit(1);

  constructor(
    readonly engine: E,
    readonly repository: Repository,
    readonly name: string,
    { env, emit }: Omit<Context, "cwd">,
  ) {
    this.identity = { repository: repository.id, name };
    this.branch = branchOf(name);
    this.env = env;
    this.emit = emit;
  }

  inform(text: string): void {
    this.emit({ type: "info", text });
  }

  warn(text: string): void {
    this.emit({ type: "warning", text });
  }

  /** The running runner. Undefined where the sandbox is stopped. */
  liveRunner(): Promise<RunnerClient | undefined> {
    return this.client("live", () => this.engine.connect(this.identity));
  }

  /** A runner that only reads, and that works where the sandbox is stopped or stuck. Undefined without volumes. */
  reader(): Promise<RunnerClient | undefined> {
    return this.client("reader", () => this.engine.connectReader(this.identity));
  }

  /** The running runner if there is one, and else a reader. */
  async anyRunner(): Promise<RunnerClient | undefined> {
    return (await this.liveRunner()) ?? this.reader();
  }

  /** The running runner, for a request that no reader can answer. */
  async runner(): Promise<RunnerClient> {
    const runner = await this.liveRunner();
    if (runner) return runner;
    throw new SandboxError(`${this.name} has stopped`, { remedy: `Start it again: sandbox up ${this.name}` });
  }

  async activeRun(): Promise<ActiveRun | undefined> {
    return (await (await this.liveRunner())?.ask("state", {}))?.active;
  }

  /** Call it before the sandbox's containers change. The next request connects again. */
  disconnect(): Promise<void> {
    return this.oneAtATime(async () => {
      const open = [...this.clients.values()];
      this.clients.clear();
      await Promise.all(open.map((client) => client.close()));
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
