import type { Readable } from "node:stream";
import type { Backlog } from "../../../backlog/files/index.js";
import { SandboxError } from "../../../base/errors.js";
import { wholeLines } from "../../../base/lines.js";
import { ConnectionLost, type RunnerClient } from "../../../controller/runner-client/client.js";
import type { EventBody } from "../../../run/events.js";
import { type Member as MemberId, type MemberLink, memberName } from "../../../wire/members.js";
import type { Params, RequestName } from "../../../wire/requests.js";
import { DiskFull } from "../monitor/disk.js";
import { type Input, type Line, lineSchema, OPERATIONS, type OperationName, type Output } from "../operations.js";
import { SetupError } from "../setup/steps.js";
import { connectMember } from "./link.js";

/** This is not a SandboxError, so that no code takes it for a fault of the work at hand. */
export class MemberLost extends Error {
  constructor(readonly member: Member) {
    super(`${memberName(member.id)} has stopped. No work is lost, and \`sandbox up\` goes on with it`);
  }
}

export type Worker = Member<number>;

/** The coordinator's handle on one member, for the length of a job. */
export class Member<Id extends MemberId = MemberId> {
  /** The commit of the branch on which its clone rests. */
  restsOn = "";
  /** The Git LFS objects that it has. */
  lfs = new Set<string>();
  /** The setup that it needs before an agent or a check runs in it. */
  dueSetup: "first" | "again" | undefined = "first";
  /** The backlog as it was last written to its clone. */
  backlog: Backlog | undefined;
  /** The notes that its agent was shown, until what that one has added to them is collected. */
  notes: string | undefined;
  private client: RunnerClient | undefined;

  /** `record` puts an event of this member into the journal. */
  constructor(
    readonly id: Id,
    private readonly link: MemberLink | undefined,
    readonly record: (...events: EventBody[]) => void,
  ) {}

  async open(input: Input<"open">, patience: number, signal?: AbortSignal): Promise<void> {
    await this.close();
    this.client = await connectMember(this.link, patience, signal);
    const { restsOn, lfs } = await this.run("open", input);
    Object.assign(this, { restsOn, lfs: new Set(lfs), dueSetup: "first" });
  }

  notice(level: "info" | "warning", text: string): void {
    this.record({ type: "notice", level, text });
  }

  run<Name extends OperationName>(name: Name, params: Input<Name>): Promise<Output<Name>> {
    return this.read("operate", { name, params }, async (body) => {
      for await (const text of wholeLines(body.iterator({ destroyOnReturn: false }))) {
        const line = lineSchema.parse(JSON.parse(text));
        if ("events" in line) this.record(...line.events);
        else if ("failure" in line) throw toError(line.failure);
        else return OPERATIONS[name].result.parse(line.result);
      }
      throw new MemberLost(this);
    });
  }

  /** Asks for something that bytes follow, and has `take` read them. */
  read<Name extends RequestName, T>(
    name: Name,
    params: Params<Name>,
    take: (body: Readable) => Promise<T>,
  ): Promise<T> {
    return this.connected(async (client) => {
      const { body, finish, close } = await client.download(name, params);
      const [taken] = await Promise.allSettled([take(body)]);
      // Bytes that were cut short fail their reader too, but the cause is in the member.
      await finish().finally(close);
      if (taken.status === "rejected") throw taken.reason;
      return taken.value;
    });
  }

  async write(name: "unpack" | "lfs", upload: Readable): Promise<void> {
    await this.connected((client) => client.ask(name, {}, { upload }));
  }

  async close(): Promise<void> {
    await this.client?.close();
    this.client = undefined;
  }

  private async connected<T>(use: (client: RunnerClient) => Promise<T>): Promise<T> {
    if (!this.client) throw new MemberLost(this);
    return use(this.client).catch((error: unknown) => {
      throw error instanceof ConnectionLost ? new MemberLost(this) : error;
    });
  }
}

function toError({ kind, message, ...details }: Extract<Line, { failure: unknown }>["failure"]): Error {
  if (kind === "disk") return new DiskFull();
  if (kind === "unexpected") return Object.assign(new Error(message), { stack: details.detail });
  return kind === "setup" ? new SetupError(message, details) : new SandboxError(message, details);
}
