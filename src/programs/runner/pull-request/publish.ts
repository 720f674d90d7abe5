import { readOpenPull } from "../../../backlog/trackers/github/pulls.js";
import { openPull, type Pull, withReport } from "../../../backlog/trackers/pull-requests.js";
import { isAncestor } from "../../../git/git.js";
import { isGeneratedTitle, pullBody, pullTitle } from "../../../report/forms/pull-request.js";
import type { Stop } from "../../../run/stops.js";
import type { PullStatus } from "../../../wire/pull-request.js";
import type { PullContext } from "./context.js";
import { assignMissing, isRoundOpen, postReplies, startRound } from "./follow-ups.js";
import type { Pusher } from "./push.js";
import type { KnownPull } from "./record.js";
import { currentReport } from "./report.js";
import { ciRequests, reviewRequests } from "./requests.js";

/** One look at GitHub: what it found, and what failed in it. */
class Look {
  readonly problems: string[] = [];
  readonly errors: unknown[] = [];

  constructor(readonly ending: Stop | undefined) {}

  /** A part that fails does not keep the others from being done. */
  attempt<T>(work: Promise<T>): Promise<T | undefined> {
    return work.catch((error: unknown) => void this.errors.push(error));
  }
}

/** Brings GitHub into line with the run. Each step first reads what is there, so all of it is safe to repeat. */
export class Publisher {
  /** Whether the run has gone on since the report was written. */
  isStale = true;
  /** What the report last said is held back. */
  private held: string | undefined;
  private commit: string | undefined;
  /** Why what people or CI have asked for is left undone. It still holds when the run ends. */
  private unanswered: string | undefined;

  constructor(
    private readonly context: PullContext,
    private readonly pusher: Pusher,
  ) {
    this.commit = context.record.latest;
  }

  /** `ending` is given once the run is over. */
  async publish(ending: Stop | undefined): Promise<PullStatus & { errors: unknown[] }> {
    const look = new Look(ending);
    await look.attempt(this.update(look));
    const { pull } = this.context.record;
    const isOpen = pull?.run === this.context.journal.state.run;
    const where = isOpen && { number: pull.number, url: pull.url, commit: this.commit };
    return { ...where, problems: look.problems, errors: look.errors };
  }

  private async update(look: Look): Promise<void> {
    const { context } = this;
    const { journal, record, spec, folder, api, pulls } = context;
    const { state } = journal;
    let open = (record.pull && (await readOpenPull(api, record.pull.number))) ?? (await pulls.find(spec.branch));
    if (!open && record.pull?.run === state.run) {
      const remedy = `Reopen it, or open a new one: sandbox pr ${spec.name}`;
      look.problems.push(
        `pull request #${record.pull.number} is merged or closed, so this run pushes no more\n${remedy}`,
      );
      return;
    }
    // Whoever closed it wants no second one for the same commits.
    if (!open && record.pull && (await isAncestor(folder, state.good, this.commit ?? context.base()))) return;

    const pushed = await look.attempt(this.pusher.push(look.ending !== undefined));
    const { commit, held, remedy } = pushed ?? { commit: this.commit, held: "the last push has failed" };
    this.commit = commit;
    if (remedy) look.problems.push(`${held}\n${remedy}`);
    if (!open && pushed && commit && (await this.isOwnWork(commit))) open = await this.open(look, held);
    if (!open) return;

    const pull = this.remember(open);
    if (this.isStale || look.ending || held !== this.held) await look.attempt(this.rewrite(look, open, held));
    if (!commit) return;
    await look.attempt(postReplies(context, pull, commit));
    if (state.policy?.watch !== undefined && !look.ending && !state.stopping)
      await look.attempt(this.takeRequests(look, pull, commit));
    if (this.unanswered) look.problems.push(this.unanswered);
  }

  private async isOwnWork(commit: string): Promise<boolean> {
    const { folder, journal, base } = this.context;
    return (await isAncestor(folder, commit, journal.state.good)) && !(await isAncestor(folder, commit, base()));
  }

  private async open({ ending }: Look, held: string | undefined): Promise<Pull> {
    const { pulls, spec, journal } = this.context;
    const report = await currentReport(this.context, ending);
    const base = spec.base ?? (await pulls.defaultBranch());
    const body = withReport("", pullBody(report, held));
    const opened = await openPull(pulls, { branch: spec.branch, base, title: pullTitle(report), body });
    if (!opened.draft)
      journal.notice(
        "warning",
        `GitHub has no drafts in ${spec.site.repository}, so the pull request is open for review`,
      );
    return opened;
  }

  private remember({ number, url }: Pull): KnownPull {
    const { record, journal, save } = this.context;
    const { run } = journal.state;
    const known = record.pull?.number === number ? record.pull : undefined;
    if (known?.run === run) return known;
    record.pull = { number, url, rounds: 0, followUps: [], ...known, run };
    save();
    return record.pull;
  }

  private async rewrite({ ending }: Look, { number }: Pull, held: string | undefined): Promise<void> {
    const { api, pulls } = this.context;
    this.isStale = false;
    try {
      const report = await currentReport(this.context, ending);
      // A person may have edited the text while the branch was pushed and the report was made.
      const open = await readOpenPull(api, number);
      if (!open) return;
      const body = withReport(open.body, pullBody(report, held));
      const title = isGeneratedTitle(open.title, report) ? pullTitle(report) : open.title;
      if (body !== open.body || title !== open.title) await pulls.update(open, { body, title });
      this.held = held;
    } catch (error) {
      this.isStale = true;
      throw error;
    }
  }

  private async takeRequests(look: Look, pull: KnownPull, commit: string): Promise<void> {
    const { context } = this;
    assignMissing(context, pull);
    if (await isRoundOpen(context, pull, commit)) return;
    const seen = new Set(pull.followUps.flatMap(({ keys }) => keys));
    const byPeople = await look.attempt(reviewRequests(context, pull.number, seen));
    const byCi = await look.attempt(ciRequests(context, commit, seen));
    this.unanswered = await startRound(context, pull, [...(byPeople ?? []), ...(byCi ?? [])]);
  }
}
