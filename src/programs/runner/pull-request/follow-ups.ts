import { markedPost, type PostFormat } from "../../../backlog/trackers/posting.js";
import { count, list } from "../../../base/format.js";
import { isAncestor } from "../../../git/git.js";
import { words } from "../../../report/forms/markdown-text.js";
import type { TaskState } from "../../../run/events.js";
import { answerOutcome } from "../../../run/steering.js";
import type { PullContext } from "./context.js";
import { secretMask } from "./holds.js";
import type { FollowUp, KnownPull } from "./record.js";
import type { Request } from "./requests.js";

/** The rest waits for the next round. */
const MOST_IN_A_ROUND = 30;
const REASON_LENGTH = 2_000;
/** The texts below are escaped where they quote someone. */
const AS_IT_IS: PostFormat = { escape: (text) => text, hidesComments: true, maxChars: 60_000 };

/** Puts the follow-ups into the run that the record has and the journal lacks, as after a kill. */
export function assignMissing({ journal }: PullContext, { followUps }: KnownPull): void {
  journal.append(
    ...followUps.flatMap(({ task, title, body }) =>
      body === undefined || journal.state.tasks.has(task) ? [] : { type: "task.assigned" as const, task, title, body },
    ),
  );
}

/** Whether a task of the last round still has no result on GitHub, whose tip is `commit`. */
export async function isRoundOpen(context: PullContext, pull: KnownPull, commit: string): Promise<boolean> {
  for (const { task: id, body } of pull.followUps) {
    const task = context.journal.state.tasks.get(id);
    if (body !== undefined && !(task && (await hasResult(context, task, commit)))) return true;
  }
  return false;
}

/** Makes tasks of the requests. Returns what to tell the user where the pull request has had all its rounds. */
export async function startRound(
  context: PullContext,
  pull: KnownPull,
  requests: Request[],
): Promise<string | undefined> {
  const { spec, reviews, save } = context;
  if (requests.length === 0) return undefined;
  if (pull.rounds >= spec.rounds) {
    const rounds = count(pull.rounds, "round");
    const text = `The sandbox has had its ${rounds} on this pull request, so it takes up no further comment or failed run.`;
    await reviews.reply(pull.number, undefined, markedPost(AS_IT_IS, text));
    return `pull request #${pull.number} has had its ${rounds}, so new comments and failed CI runs become no tasks\nTo go on, raise pr.rounds in sandbox.yaml and start a new run.`;
  }
  const texts: string[] = [];
  for (const { body } of requests.slice(0, MOST_IN_A_ROUND)) texts.push(await body());
  // Nothing is awaited from here on, so a round is recorded whole or not at all.
  for (const [index, request] of requests.slice(0, MOST_IN_A_ROUND).entries()) {
    const followUp = reopenedBy(context, pull, request) ?? addFollowUp(pull, request);
    followUp.keys.push(...request.keys);
    followUp.body = texts[index];
  }
  pull.rounds += 1;
  save();
  assignMissing(context, pull);
  return undefined;
}

/** What is said in the thread of a blocked task is the answer that the task waits for. */
function reopenedBy({ journal }: PullContext, pull: KnownPull, { thread, news }: Request): FollowUp | undefined {
  const followUp = pull.followUps.findLast((one) => one.thread === thread);
  if (!followUp || news === undefined || journal.state.tasks.get(followUp.task)?.status !== "blocked") return undefined;
  journal.append(...answerOutcome(journal.state, true, news, followUp.task).events);
  return followUp;
}

function addFollowUp({ number, followUps }: KnownPull, { title, thread }: Request): FollowUp {
  const followUp = { task: `pr-${number}-${followUps.length + 1}`, title, thread, keys: [] };
  followUps.push(followUp);
  return followUp;
}

/** Replies to what each follow-up answers, once its result is on GitHub, whose tip is `commit`. */
export async function postReplies(context: PullContext, pull: KnownPull, commit: string): Promise<void> {
  const { journal, reviews, save } = context;
  for (const followUp of pull.followUps) {
    const task = journal.state.tasks.get(followUp.task);
    if (!task) continue;
    // A sync may change the commits' hashes, and that is no reason for a second reply.
    const result = [task.id, followUp.keys.at(-1), task.status === "done" ? "done" : task.reason].join("\n");
    const { marker } = markedPost(AS_IT_IS, "", result);
    if (followUp.replied === marker || !(await hasResult(context, task, commit))) continue;
    const text = replyText(task, commit, followUp, await secretMask([task.reason ?? "", task.question ?? ""]));
    await reviews.reply(pull.number, followUp.thread, markedPost(AS_IT_IS, text, result));
    followUp.replied = marker;
    followUp.body = undefined;
    save();
    journal.notice("info", `replied on pull request #${pull.number} for ${task.id}`);
  }
}

async function hasResult({ folder }: PullContext, { status, commits }: TaskState, pushed: string): Promise<boolean> {
  const last = commits.at(-1);
  return status === "blocked" || (status === "done" && (!last || (await isAncestor(folder, last.hash, pushed))));
}

/** GitHub makes a link of a bare hash. */
function replyText(task: TaskState, tip: string, { title, thread }: FollowUp, mask: (text: string) => string): string {
  const about = thread === undefined ? `> ${words(title)}\n\n` : "";
  const hashes = task.commits.map(({ hash }) => hash);
  if (task.status === "blocked" && task.question !== undefined)
    return `${about}The agent has a question, as of ${tip}: ${words(mask(task.question), REASON_LENGTH)}`;
  if (task.status === "blocked")
    return `${about}Not done, as of ${tip}: ${words(mask(task.reason ?? "it is blocked"), REASON_LENGTH)}`;
  if (hashes.length === 0) return `${about}This needed no change, as of ${tip}.`;
  const red = task.failedChecks ? ` These checks fail, as they did before: ${words(list(task.failedChecks))}.` : "";
  return `${about}Addressed in ${list(hashes, 20)}.${red}`;
}
