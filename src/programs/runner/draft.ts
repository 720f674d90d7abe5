import * as z from "zod";
import { type CheckedDraft, checkDraft } from "../../backlog/files/draft/check.js";
import { draftSchema } from "../../backlog/files/draft/schema.js";
import { clip } from "../../base/format.js";
import { backlogContent, backlogSection } from "../../run/backlog/content.js";
import { fenced, joinSections, section } from "../../run/prompt.js";
import type { Stop } from "../../run/stops.js";
import type { AgentResult } from "../../wire/agent.js";
import type { DraftSpec } from "../../wire/spec.js";
import { runAudit } from "./audit.js";
import type { Coordinator } from "./landing/coordinator.js";
import { callAgent } from "./loop/call.js";
import { answerFormat } from "./loop/review.js";

/** The first answer, and two chances to mend it. */
const MOST_ANSWERS = 3;
const MOST_PROBLEMS = 30;
const MESSAGE_LENGTH = 20_000;

/** Has the agent turn a specification into a backlog, and the reviewers audit that. The two share one budget. */
export async function runDraft(job: Coordinator, work: DraftSpec): Promise<Stop> {
  const { file, problems } = await draftBacklog(job, work);
  const { fatal } = job.journal.state;
  if (file) job.journal.append({ type: "draft.finished", text: file.text, problems });
  if (fatal) return { do: "stop", ...fatal };
  if (!file) return { do: "stop", reason: "error", why: `the agent gave no usable backlog:\n${problems.join("\n")}` };

  const { parsed } = file;
  const backlog = backlogSection(work.file, backlogContent(parsed.tasks, { ...parsed, openEnded: false }));
  const angles = work.audit.angles.map(({ name, prompt }) => ({ name, prompt: joinSections(prompt, backlog) }));
  return runAudit(job, { ...work.audit, angles });
}

/** Gives the last usable answer, because an attempt to mend one may make it worse. */
async function draftBacklog(job: Coordinator, { agent, prompt, file, audit }: DraftSpec): Promise<CheckedDraft> {
  const call = { agent, limits: audit.limits, schema: answerFormat(draftSchema) };
  let best: CheckedDraft | undefined;
  let feedback: string | undefined;
  for (let answers = 1; ; answers++) {
    const asked = joinSections(prompt, feedback);
    const result = await callAgent(job, job.crew.worker(1), { ...call, role: "plan", prompt: asked });
    const checked = checkAnswer(result, file);
    if (checked.file || !best?.file) best = checked;
    if (checked.problems.length === 0 || result.end.how !== "answered" || answers === MOST_ANSWERS) return best;
    const problems = checked.problems.slice(0, MOST_PROBLEMS).map((problem) => `- ${problem}`);
    job.journal.notice("info", ["the agent is asked to mend its backlog:", ...problems].join("\n"));
    feedback = feedbackOn(result, problems);
  }
}

function checkAnswer({ end, structured }: AgentResult, file: string): CheckedDraft {
  if (end.how !== "answered") return { problems: [end.why] };
  if (structured === undefined) return { problems: ["the answer is not JSON"] };
  const { data, error } = draftSchema.safeParse(structured);
  if (data) return checkDraft(data, file);
  return { problems: [`the answer is not in the form asked for:\n${clip(z.prettifyError(error), 2_000)}`] };
}

function feedbackOn({ structured, message }: AgentResult, problems: string[]): string {
  const answer = structured === undefined ? clip(message, MESSAGE_LENGTH) : JSON.stringify(structured);
  return joinSections(
    section("Your last answer", fenced(answer)),
    section("What is wrong with it", `${problems.join("\n")}\n\nMend that, and answer with the whole backlog again.`),
  );
}
