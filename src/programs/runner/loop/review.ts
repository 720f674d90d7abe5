import * as z from "zod";
import { clip } from "../../../base/format.js";
import { agentForCall } from "../../../run/choose-agent.js";
import type { Role, Submission, TaskState } from "../../../run/events.js";
import { isOwnTask } from "../../../run/own-tasks.js";
import {
  bodyOf,
  describeTask,
  fenced,
  joinSections,
  pickPrompt,
  RECENT_COMMITS,
  section,
} from "../../../run/prompt.js";
import { choiceSchema, reviewSchema, verdictSchema } from "../../../run/reviewer-answers.js";
import { workerState } from "../../../run/workers.js";
import type { AgentSpec } from "../../../wire/agent-spec.js";
import { clock } from "../clock.js";
import type { Worker } from "../crew/member.js";
import { branchGit } from "../landing/repository.js";
import { callAgent } from "./call.js";
import type { Loop } from "./context.js";
import { refresh } from "./ready-worker.js";

/** `later` means that no agent was available, and `malformed` that one answered in the wrong form. */
type Answer<T> = { is: "given"; value: T } | { is: "malformed"; why: string } | { is: "later" };

const DIFF_LENGTH = 120_000;
const MOST_FINDINGS = 20;

export function answerFormat(schema: z.ZodType): Record<string, unknown> {
  const { $schema: _, ...format } = z.toJSONSchema(schema);
  return format;
}

/** Asks a fresh agent a question. Whatever it changes is undone. */
async function ask<T>(
  loop: Loop,
  worker: Worker,
  agent: AgentSpec,
  role: Role,
  prompt: string,
  schema: z.ZodType<T>,
): Promise<Answer<T>> {
  const call = {
    ...agentForCall(loop.state, loop.work, agent, clock.now()),
    role,
    prompt,
    limits: loop.work.policy.limits,
    task: workerState(loop.state, worker.id).open?.task,
    schema: answerFormat(schema),
  };
  const { end, structured } = await callAgent(loop, worker, call);
  if (end.how === "crashed" || (end.how === "capped" && !end.shares)) return { is: "malformed", why: end.why };
  if (end.how !== "answered") return { is: "later" };
  const parsed = schema.safeParse(structured);
  return parsed.success
    ? { is: "given", value: parsed.data }
    : { is: "malformed", why: "its answer was not in the form asked for" };
}

export async function pickTask(loop: Loop, worker: Worker, among: TaskState[]): Promise<void> {
  await refresh(loop, worker);
  const prompt = pickPrompt(loop.work, among, loop.content, await branchGit([...RECENT_COMMITS, worker.restsOn]));
  const answer = await ask(loop, worker, loop.work.agent, "pick", prompt, choiceSchema);
  if (answer.is === "later") return;
  const choice = answer.is === "given" ? answer.value : undefined;
  const chosen = among.find(({ id }) => id === choice?.task || `#${id}` === choice?.task);
  const task = chosen ?? among[0];
  const why =
    chosen && choice ? clip(choice.why, 500) : "the agent named no open task, so this is the first by priority";
  if (task) worker.record({ type: "task.picked", task: task.id, why });
}

export async function askForVerdict(
  loop: Loop,
  worker: Worker,
  role: "accept" | "confirm" | "judge",
  task: TaskState,
  { base, head }: Submission,
): Promise<Answer<z.infer<typeof verdictSchema>>> {
  const first = task.commits[0];
  const prompt = joinSections(
    loop.work.prompts[role],
    section("The specification", loop.work.specification),
    section("The task", describeTask(task, bodyOf(task, loop.content))),
    role === "confirm" ? undefined : await changesSection(first ? `${first.hash}^` : base, head),
  );
  return ask(loop, worker, loop.work.reviewer, role, prompt, verdictSchema);
}

/** Reviews the commits since the last review against the backlog. Findings become tasks, or amend open ones. */
export async function reviewCommits(loop: Loop, worker: Worker): Promise<void> {
  const { state, work, content } = loop;
  await refresh(loop, worker);
  const upTo = worker.restsOn;
  const recent = new Set((await branchGit(["rev-list", `${state.reviewed}..${upTo}`])).split("\n"));
  const tasks = [...state.tasks.values()];
  const worked = tasks.filter(({ commits }) => commits.some(({ hash }) => recent.has(hash)));
  const open = tasks.filter(({ status }) => status === "open");
  const describe = (length: number) => (task: TaskState) => describeTask(task, clip(bodyOf(task, content), length));
  const prompt = joinSections(
    work.prompts.review,
    section("The specification", work.specification ?? content.context),
    section("The tasks that the commits are for", worked.map(describe(20_000)).join("\n\n")),
    section("The open tasks", open.slice(0, 200).map(describe(600)).join("\n\n")),
    await changesSection(state.reviewed, upTo),
  );
  const answer = await ask(loop, worker, work.reviewer, "review", prompt, reviewSchema);
  if (answer.is === "later") return;
  if (answer.is === "malformed")
    worker.notice("warning", `the review gave no usable answer, so the next one covers its commits too: ${answer.why}`);

  const findings = answer.is === "given" ? answer.value.findings.slice(0, MOST_FINDINGS) : [];
  const amends = (id: string) => open.some((task) => task.id === id && !isOwnTask(task));
  const added = findings.filter(({ task }) => !amends(task)).map(({ title, detail }) => ({ title, body: detail }));
  const notes = findings
    .filter(({ task }) => amends(task))
    .map(({ task, title, detail }) => ({ id: task, note: `${title}\n${detail}` }));
  const isRecorded = findings.length === 0 || (await loop.source.amend?.(added, notes));
  worker.record({
    type: "review.finished",
    understood: answer.is === "given",
    added: isRecorded ? added.map(({ title }) => title) : [],
    amended: isRecorded ? notes.map(({ id }) => id) : [],
    remarks: isRecorded ? undefined : findings.map(({ title, detail }) => `- ${title}: ${detail}`).join("\n"),
  });
}

async function changesSection(from: string, to: string): Promise<string> {
  const log = await branchGit(["log", "--reverse", "--stat", "--no-show-signature", `${from}..${to}`]);
  const diff = await branchGit(["diff-tree", "-p", "--find-renames", from, to]);
  return section("The commits", joinSections(fenced(clip(log, DIFF_LENGTH / 6)), fenced(clip(diff, DIFF_LENGTH))));
}
