import type { Stop } from "../../run/decide.js";
import { runAudit } from "./audit.js";
import type { Job } from "./job.js";
import { runLoop } from "./loop/loop.js";
import { setUp } from "./setup/setup.js";

export async function doWork(job: Job): Promise<Stop> {
  const { work } = job.spec;
  if (work.job === "loop") return runLoop(job, work);
  if (work.job === "audit") return runAudit(job, work);
  await setUp(job);
  job.journal.append({ type: "run.ready" });
  return { do: "stop", reason: "done", why: "setup is complete" };
}
