import { connectEngine } from "../../../engines/connect.js";
import type { Engine } from "../../../engines/engine.js";
import type { Repository } from "../../../git/repository.js";
import type { Context } from "../../sandbox/sandbox.js";
import { readSummary } from "../../sandbox/status.js";
import { chapterOf, type FoundReport } from "../build.js";
import { findReport } from "../find.js";
import { poll } from "./poll.js";
import { WatchedReport } from "./watch.js";

/** The reports on a served page: those that `sandbox report [NAME]` would show by now. */
export class WatchedReports {
  sandboxes: WatchedReport[] = [];
  private engine: Engine | undefined;

  constructor(
    private readonly context: Context,
    private readonly repository: Repository,
    private readonly name: string | undefined,
  ) {}

  /** They take the place of the removed sandboxes. */
  async add(found: FoundReport[]): Promise<WatchedReport[]> {
    const kept = this.sandboxes.filter(({ isRemoved }) => !isRemoved);
    const share = 1 / (kept.length + found.length);
    const added: WatchedReport[] = [];
    for (const one of found) added.push(new WatchedReport(this.context, one.source, await chapterOf(one, share)));
    this.sandboxes = [...kept, ...added];
    for (const report of this.sandboxes) report.share = share;
    return added;
  }

  /** Keeps each report current until the signal, and takes in every sandbox that starts a run meanwhile. */
  async watch(signal: AbortSignal): Promise<void> {
    const watching = this.sandboxes.map((report) => report.watch(signal));
    const takeInNewcomers = async () => {
      for await (const name of this.newcomers()) {
        const added = await this.add([await findReport(this.context, { name })]);
        watching.push(...added.map((report) => report.watch(signal)));
      }
    };
    for await (const _ of poll(takeInNewcomers, this.context.emit, signal));
    await Promise.all(watching);
  }

  private async *newcomers(): AsyncGenerator<string> {
    this.engine ??= await connectEngine(this.context);
    const { engine } = this;
    for (const { identity, agent, isForeign } of await engine.list(this.repository.id)) {
      const { name } = identity;
      const isShown = this.sandboxes.some((report) => report.name === name && !report.isRemoved);
      const isWanted = name === (this.name ?? name) && !isShown && !isForeign;
      if (isWanted && agent?.isRunning && (await readSummary({ engine, identity }))) yield name;
    }
  }
}
