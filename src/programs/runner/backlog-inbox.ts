import type { Params, Reply } from "../../wire/requests.js";
import type { RunSpec, SourceSpec } from "../../wire/spec.js";
import type { Journal } from "./journal.js";
import { readRecord } from "./workspace/record.js";

/** Where the host's newer backlog waits until a run that watches is between two iterations. */
export class Inbox {
  backlog: SourceSpec | undefined;
  private latest: SourceSpec | undefined;

  constructor(
    { work }: RunSpec,
    private readonly journal: Journal,
  ) {
    this.latest = work.job === "loop" && work.policy.watch !== undefined ? work.source : undefined;
  }

  get isOpen(): boolean {
    return this.latest !== undefined;
  }

  put({ source, branch }: Params<"backlog">): Reply<"backlog"> {
    const { latest } = this;
    if (latest?.from !== "files" || latest.path !== source.path) return { refused: "it does not watch that backlog" };
    if (JSON.stringify(latest.files) === JSON.stringify(source.files)) return {};
    const { follows, branch: own } = readRecord();
    if (branch !== follows && branch !== own) {
      return { refused: `it follows ${follows ?? "a detached HEAD"}, and you are on ${branch ?? "a detached HEAD"}` };
    }
    this.latest = this.backlog = source;
    this.journal.append({ type: "backlog.received" });
    return { isNew: true };
  }
}
