import { holderOf } from "../../backlog/trackers/github/claim-label.js";
import { messageOf } from "../../base/errors.js";
import { wholeLines } from "../../base/lines.js";
import { withIssues } from "../../config/backlog-github.js";
import { loadConfig } from "../../config/load.js";
import { parseEvent } from "../../run/events.js";
import { applyEvent } from "../../run/reduce.js";
import { emptyState } from "../../run/state.js";
import { type RunSummary, summarize } from "../../run/summary.js";
import { approvedCas } from "../backlog.js";
import type { Sandbox } from "./sandbox.js";
import { claimScope } from "./start.js";
import { readSummary } from "./status.js";

const DEADLINE_MS = 15_000;

/** Deletes the claims that a sandbox's runs have left on GitHub. Its runner may be gone, so this machine does it. */
export async function releaseLabels(sandbox: Sandbox): Promise<void> {
  const runs = await runsOnGitHub(sandbox).catch((error: unknown) => {
    sandbox.emit({ type: "warning", text: `cannot tell whether it has claims on GitHub: ${messageOf(error)}` });
  });
  for (const [repository, summaries] of runs ?? []) await releaseIn(sandbox, repository, summaries);
}

async function releaseIn(sandbox: Sandbox, repository: string, runs: RunSummary[]): Promise<void> {
  const { env } = sandbox;
  const holder = holderOf(sandbox.identity.name, claimScope(sandbox));
  const done = runs.flatMap(({ tasks }) => tasks.filter(({ status }) => status === "done"));
  const last = runs.at(-1);
  const isUnsettled = !last?.stopReason || last.tasks.some((task) => task.status === "done" && task.unreported);
  if (!isUnsettled && done.length === 0) return;
  // A done issue keeps its claim only under `close: human`. The config may have changed since, so it decides only
  // whether a failure is worth a warning.
  let isExpected = true;
  try {
    const config = await loadConfig(sandbox.repository, env);
    isExpected = isUnsettled || config.github?.close === "human";
    if (config.network?.uplink) throw new Error("only the sandbox had a way to GitHub, through network.uplink");
    const source = { repository, labels: { include: [], exclude: [] } };
    const cas = await approvedCas(sandbox.repository, config, env);
    await withIssues(source, { env, cas, signal: AbortSignal.timeout(DEADLINE_MS) }, (issues) =>
      issues.releaseAll(holder),
    );
  } catch (error) {
    if (!isExpected) return;
    const remedy = `Delete those that name ${holder} at https://github.com/${repository}/labels?q=sandbox-claim`;
    sandbox.emit({ type: "warning", text: `its claims may still be on GitHub: ${messageOf(error)}. ${remedy}` });
  }
}

/** The runs whose backlog was a repository's issues, by repository and oldest first. */
async function runsOnGitHub(sandbox: Sandbox): Promise<Map<string, RunSummary[]>> {
  const found = new Map<string, RunSummary[]>();
  const last = (await readSummary(sandbox))?.number ?? 0;
  for (let run = 1; run <= last; run++) {
    const its = await replayIfOnGitHub(sandbox, run);
    if (its) found.set(its.repository, [...(found.get(its.repository) ?? []), its.summary]);
  }
  return found;
}

async function replayIfOnGitHub(sandbox: Sandbox, run: number) {
  const download = await (await sandbox.anyRunner())?.download("journal", { run });
  if (!download) return undefined;
  const state = emptyState();
  let repository: string | undefined;
  try {
    for await (const line of wholeLines(download.body)) {
      // The first event names the backlog.
      applyEvent(state, parseEvent(line));
      repository ??= /^github\.com\/(.+)$/.exec(state.backlog)?.[1];
      if (!repository) return undefined;
    }
  } finally {
    download.close();
  }
  return repository === undefined ? undefined : { repository, summary: summarize(state) };
}
