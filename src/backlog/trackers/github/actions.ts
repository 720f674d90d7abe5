import * as z from "zod";
import type { RepositoryApi } from "./api.js";

const runSchema = z.object({
  id: z.number(),
  workflow_id: z.number(),
  name: z.string().nullish(),
  path: z.string(),
  conclusion: z.string().nullable(),
  head_branch: z.string().nullable(),
  head_repository: z.object({ full_name: z.string() }).nullable(),
});
const jobSchema = z.object({ id: z.number(), name: z.string(), conclusion: z.string().nullable() });

export type FailedRun = { id: number; workflow: number; name: string };

function hasFailed({ conclusion }: { conclusion: string | null }): boolean {
  return conclusion === "failure" || conclusion === "timed_out";
}

/** The runs of GitHub Actions that have failed on this commit of the repository's own branch, one for each workflow. */
export async function failedRuns(api: RepositoryApi, branch: string, commit: string): Promise<FailedRun[]> {
  const schema = z.object({ workflow_runs: z.array(runSchema) });
  const { workflow_runs: runs } = await api.get(`/actions/runs?head_sha=${commit}&per_page=100`, schema);
  // Anybody can have the same commit run from a fork.
  const own = runs.filter(
    (run) =>
      run.head_branch === branch && run.head_repository?.full_name.toLowerCase() === api.repository.toLowerCase(),
  );
  // A workflow may run twice, for the push and for the pull request.
  const failed = new Map(own.filter(hasFailed).map((run) => [run.workflow_id, run]));
  return [...failed].map(([workflow, { id, name, path }]) => ({ id, workflow, name: name || path }));
}

export async function failedJobs(api: RepositoryApi, run: number): Promise<{ id: number; name: string }[]> {
  const { jobs } = await api.get(`/actions/runs/${run}/jobs?per_page=100`, z.object({ jobs: z.array(jobSchema) }));
  return jobs.filter(hasFailed);
}

/** A job's log up to its last error, without the time on each line. What follows that error is clean-up. */
export async function jobLog(api: RepositoryApi, job: number): Promise<string> {
  const lines = (await api.download(`/actions/jobs/${job}/logs`)).replace(/^\d{4}-[\dT:.-]+Z /gm, "").split(/\r?\n/);
  const end = lines.findLastIndex((line) => line.startsWith("##[error]"));
  return lines.slice(0, end < 0 ? undefined : end + 1).join("\n");
}
