import { auditSchema } from "../../run/reviewer-answers.js";
import type { Stop } from "../../run/stops.js";
import type { AuditSpec } from "../../wire/spec.js";
import type { Coordinator } from "./landing/coordinator.js";
import { callAgent } from "./loop/call.js";
import { answerFormat } from "./loop/review.js";

/** Has a reviewer per angle compare the backlog with its specification, side by side. */
export async function runAudit(job: Coordinator, { reviewer, limits, angles }: AuditSpec): Promise<Stop> {
  const schema = answerFormat(auditSchema);
  const failures = await Promise.all(
    angles.map(async ({ name, prompt }) => {
      const { end, structured } = await callAgent(job, job.crew.worker(1), {
        agent: reviewer,
        role: "audit",
        prompt,
        limits,
        schema,
        among: angles.length,
      });
      const answer = end.how === "answered" ? auditSchema.safeParse(structured).data : undefined;
      if (!answer) return [`${name}: ${end.how === "answered" ? "its answer was not in the form asked for" : end.why}`];
      job.journal.append({ type: "audit.finished", angle: name, findings: answer.findings });
      return [];
    }),
  );
  const { fatal } = job.journal.state;
  if (fatal) return { do: "stop", ...fatal };
  if (failures.flat().length === 0) return { do: "stop", reason: "done", why: "every reviewer answered" };
  return { do: "stop", reason: "error", why: `the audit is not complete. ${failures.flat().join("; ")}` };
}
