import { together } from "../../../base/together.js";
import type { Input, OperationName, Output } from "../operations.js";
import { requireCommands } from "../setup/commands.js";
import { shareDownloads } from "../setup/download-cache.js";
import { ensureServices, setUp } from "../setup/setup.js";
import { backUpBranch, position, restore, rollBackTo } from "../workspace/branch.js";
import { showFeedback } from "../workspace/feedback.js";
import { recentCommits } from "../workspace/git.js";
import { storedObjects } from "../workspace/lfs.js";
import { finishMove, move } from "../workspace/move.js";
import { restsOn, withoutBacklog } from "../workspace/record.js";
import { repairRepository } from "../workspace/repair.js";
import { changedFiles } from "../workspace/trees.js";
import { callAgent } from "./agent/call.js";
import { forgetSession } from "./agent/session.js";
import { inspect, screen } from "./attempt.js";
import { copyBacklog, holdBacklog, readBacklog, writeBacklog } from "./backlog.js";
import { runCheck } from "./check.js";
import { checkOut } from "./clean-checkout.js";
import { commitLeftovers, commitStatus } from "./commits.js";
import type { Context } from "./context.js";
import { ignoredFiles } from "./ignored-files.js";
import { findRisks } from "./risks/find.js";

/** An operation with an empty result may return nothing. */
type Returned<Name extends OperationName> = Record<string, never> extends Output<Name> ? unknown : Output<Name>;

export const PERFORM: {
  [Name in Exclude<OperationName, "interrupt">]: (context: Context, input: Input<Name>) => Promise<Returned<Name>>;
} = {
  async open({ log }) {
    const damage = await repairRepository(restsOn());
    if (damage) log.notice("warning", damage);
    await finishMove();
    await backUpBranch(restsOn());
    return { restsOn: restsOn(), lfs: await storedObjects() };
  },

  publishDownloads: (context) => shareDownloads(context, { mayPublish: true }),
  setUp: (context, { how }) => setUp(context, how),
  requireCommands,

  async position() {
    const { head, tree } = await position(restsOn());
    return { head, tree, restsOn: restsOn(), isDirty: withoutBacklog(await changedFiles(head, tree)).length > 0 };
  },
  move: ({ log }, input) => move(log, input),
  async rollBack(_, { name }) {
    const from = await position(restsOn());
    return { from, rescue: await rollBackTo(from, { head: restsOn(), tree: restsOn() }, name) };
  },
  async restore(_, { to }) {
    await position(restsOn());
    await restore(to);
  },

  holdBacklog,
  readBacklog,
  writeBacklog,
  copyBacklog,

  async begin(context, { notes }) {
    context.denials.reset();
    await together(ensureServices(context), showFeedback(restsOn(), notes));
    const [{ head, tree }, commits] = await together(position(restsOn()), recentCommits());
    return { head, tree, recentCommits: commits };
  },
  callAgent,
  tell: async ({ notes }, { call, text }) => ({ isDelivered: notes.add(call, text) }),
  forgetSession: ({ log }, { agent, id }) => forgetSession(log, agent, id),

  inspect,
  screen,
  commit: commitLeftovers,
  commitStatus,
  findRisks: (_, input) => findRisks(input),
  changedFiles: async () => ({ files: await changedFiles(restsOn(), (await position(restsOn())).tree) }),
  ignoredFiles,

  checkOut,
  check: runCheck,
};
