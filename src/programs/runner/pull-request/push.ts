import { list } from "../../../base/format.js";
import { isAncestor, tryGit } from "../../../git/git.js";
import { isSyncing } from "../../../run/ready.js";
import type { PullContext } from "./context.js";
import { reasonToHold } from "./holds.js";

/** `commit` is the branch's tip on GitHub. `held` says why that is not the sandbox's tip, and `remedy` what to do. */
export type Pushed = { commit: string | undefined; held?: string; remedy?: string };

/**
 * How the branch on GitHub stands to the sandbox's. `free`: a push loses nothing of anybody else's. `ahead`: someone has
 * added commits to the sandbox's work. `rewritten`: someone has removed or replaced some of it. `foreign`: it is not
 * made of the sandbox's work.
 */
type Standing = "free" | "ahead" | "rewritten" | "foreign";

/** Keeps the branch on GitHub up with the sandbox's. */
export class Pusher {
  /** The tips that have passed their checks since the last push, oldest first. */
  private readonly tips = new Set<string>();
  /** By tip on GitHub, why its commits could not be taken in. They are tried once in a run. */
  private readonly offered = new Map<string, string>();
  /** A scan reads every new file, and a watch asks about the same commits all night. */
  private readonly verdicts = new Map<string, string | undefined>();

  constructor(private readonly context: PullContext) {}

  noteTip(): void {
    this.tips.add(this.context.journal.state.good);
  }

  /** Whether GitHub has a branch of this name that someone else has made of other work. */
  async isTaken(): Promise<boolean> {
    const { record, journal } = this.context;
    const seen = await this.look();
    return record.pushed === undefined && (await this.standing(seen, journal.state.good)) === "foreign";
  }

  /** With `isLast`, the run is over, and can take in no commit any more. */
  async push(isLast: boolean): Promise<Pushed> {
    const { journal, folder, spec, base } = this.context;
    const seen = await this.look();
    const [tip, restsOn] = [journal.state.good, base()];
    if (seen === tip || (await isAncestor(folder, tip, restsOn))) return { commit: seen };
    const standing = await this.standing(seen, tip);
    if (seen && standing !== "free") return { commit: seen, ...(await this.giveWay(seen, standing, isLast)) };

    const known = [restsOn, ...(seen ? [seen] : [])];
    const reason = await this.scan(known, tip);
    const commit = reason ? await this.lastSafeTip(known, tip) : tip;
    if (commit) await this.send(commit, seen);
    if (!reason) return { commit };
    return {
      commit: commit ?? seen,
      held: `${spec.branch} is held back until you have looked: ${reason}`,
      remedy: `Look, and push it if it is safe: sandbox pr ${spec.name}`,
    };
  }

  /** Reads the tip on GitHub, and notes who has put it there. */
  private async look(): Promise<string | undefined> {
    const { remote, record, save } = this.context;
    const seen = await remote.fetch();
    const before = JSON.stringify(record);
    if (seen && seen !== record.latest && (await this.isOwnPush(seen))) record.pushed = seen;
    if (seen !== record.pushed) record.theirs = seen;
    record.latest = seen ?? record.latest;
    if (JSON.stringify(record) !== before) save();
    return seen;
  }

  /** A push whose answer was lost has happened all the same. `sandbox pr` also pushes more of the sandbox's work. */
  private async isOwnPush(seen: string): Promise<boolean> {
    const { folder, record, journal } = this.context;
    if (seen === record.pushing) return true;
    return (await isAncestor(folder, record.pushed ?? seen, seen)) && isAncestor(folder, seen, journal.state.good);
  }

  private async standing(seen: string | undefined, tip: string): Promise<Standing> {
    const { folder, record, base } = this.context;
    const { pushed, theirs } = record;
    const has = (commit: string, ancestor: string) => isAncestor(folder, ancestor, commit);
    if (!seen) return "free";
    // The user has merged what was pushed, so it no longer says whose branch this is.
    const own = pushed && !(await has(base(), pushed)) ? pushed : undefined;
    if (own && (await has(tip, own)) && !(await has(seen, own))) return "rewritten";
    if (await has(tip, seen)) return "free";
    // A sync has rebuilt the sandbox's branch. The runner may replace its own pushes, and nobody else's.
    if (seen === pushed) return !theirs || (await has(tip, theirs)) ? "free" : "foreign";
    const shared = own ?? (await tryGit(folder, ["merge-base", seen, tip])).stdout;
    return shared && (await has(tip, shared)) && !(await has(base(), shared)) ? "ahead" : "foreign";
  }

  private async giveWay(seen: string, standing: Standing, isLast: boolean): Promise<Omit<Pushed, "commit">> {
    const { journal, spec, takeIn } = this.context;
    const { state } = journal;
    const { branch, name } = spec;
    if (standing !== "ahead") {
      const what =
        standing === "rewritten" ? "has removed or replaced commits" : "has pushed commits that the sandbox lacks";
      return {
        held: `nothing is pushed, because someone ${what} on ${branch} at GitHub`,
        remedy: `If the sandbox's work is to replace that branch, delete it there. Or push under another name: sandbox pr ${name} --branch OTHER`,
      };
    }
    const held = `nothing is pushed until the commits that someone has added to ${branch} at GitHub are in the sandbox`;
    if (isLast) return { held, remedy: `The next run takes them in: sandbox up ${name}` };
    // The answer to a request, and the end of a task that resolves one, each bring another look.
    if (state.requests.length > 0 || isSyncing(state)) return {};
    if (!this.offered.has(seen)) {
      const answer = await takeIn(seen);
      if (answer === "asked") this.offered.set(seen, "they could not be landed");
      if (typeof answer === "string") return {};
      this.offered.set(seen, `they conflict in ${list(answer.conflicts, 5)}`);
    }
    return {
      held: `${held}: ${this.offered.get(seen)}`,
      remedy: `Check out ${branch}, merge them into it, and run: sandbox pr ${name}`,
    };
  }

  private async scan(known: string[], tip: string): Promise<string | undefined> {
    const key = [tip, ...known].join();
    if (!this.verdicts.has(key)) this.verdicts.set(key, await reasonToHold(this.context, known, tip));
    return this.verdicts.get(key);
  }

  /** The work that had landed before what is held back need not wait with it. */
  private async lastSafeTip(known: string[], tip: string): Promise<string | undefined> {
    const { folder } = this.context;
    let safe: string | undefined;
    for (const earlier of this.tips) {
      if (known.includes(earlier) || !(await isAncestor(folder, earlier, tip))) continue;
      const isOnTop = await Promise.all(known.map((commit) => isAncestor(folder, commit, earlier)));
      if (!isOnTop.every(Boolean)) continue;
      if (await this.scan(known, earlier)) break;
      safe = earlier;
    }
    return safe;
  }

  private async send(commit: string, seen: string | undefined): Promise<void> {
    const { remote, record, save } = this.context;
    record.pushing = commit;
    save();
    await remote.push(commit, seen);
    record.pushed = record.latest = commit;
    save();
    this.verdicts.clear();
    for (const tip of [...this.tips].slice(0, [...this.tips].indexOf(commit) + 1)) this.tips.delete(tip);
  }
}
