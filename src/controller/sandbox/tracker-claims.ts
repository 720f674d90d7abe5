import { holderOf } from "../../backlog/trackers/github/claim-label.js";
import { messageOf } from "../../base/errors.js";
import { wholeLines } from "../../base/lines.js";
import type { Emit } from "../../base/progress.js";
import { approvedCas } from "../../config/backlog.js";
import { withIssues } from "../../config/backlog-github.js";
import { loadConfig } from "../../config/load.js";
import { findAgent } from "../../engines/docker/agent-container.js";
import { copyOut, readFileOut } from "../../engines/docker/client/archive.js";
import { withReader } from "../../engines/docker/reader.js";
import { parseEvent } from "../../run/events.js";
import { apply } from "../../run/reduce.js";
import { emptyState } from "../../run/state.js";
import { type RunSummary, runSummarySchema, summarize } from "../../run/summary.js";
import { journalFile, SUMMARY_FILE } from "../../wire/paths.js";
import { parseStored } from "./agent/runner.js";
import { placeOf } from "./claims.js";
import type { Sandbox } from "./sandbox.js";

const DEADLINE_MS = 15_000;

/** Deletes the claims that a sandbox's runs have left on GitHub. Its runner may be gone, so this machine does it. */
export async function releaseLabels(sandbox: Sandbox, emit: Emit): Promise<void> {
  const runs = await runsOnGitHub(sandbox).catch((error: unknown) => {
    emit({ type: "warning", text: `cannot tell whether it has claims on GitHub: ${messageOf(error)}` });
  });
  for (const [repository, summaries] of runs ?? []) await releaseIn(sandbox, repository, summaries, emit);
}

async function releaseIn(sandbox: Sandbox, repository: string, runs: RunSummary[], emit: Emit): Promise<void> {
  const { env } = sandbox.engine;
  const holder = holderOf(sandbox.identity.name, placeOf(sandbox));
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
    emit({ type: "warning", text: `its claims may still be on GitHub: ${messageOf(error)}. ${remedy}` });
  }
}

/** The runs whose backlog was a repository's issues, by repository and oldest first. The caller locks the volumes. */
async function runsOnGitHub(sandbox: Sandbox): Promise<Map<string, RunSummary[]> | undefined> {
  const read = async (container: string) => {
    const found = new Map<string, RunSummary[]>();
    const text = (await readFileOut(sandbox.engine, container, SUMMARY_FILE))?.toString();
    const last = text ? parseStored(text, runSummarySchema, "the summary of the last run").number : 0;
    for (let run = 1; run <= last; run++) {
      const its = await replayIfOnGitHub(sandbox, container, run);
      if (its) found.set(its.repository, [...(found.get(its.repository) ?? []), its.summary]);
    }
    return found;
  };
  const agent = await findAgent(sandbox);
  return agent ? read(agent.id) : withReader(sandbox, read);
}

async function replayIfOnGitHub({ engine }: Sandbox, container: string, run: number) {
  const state = emptyState();
  let repository: string | undefined;
  for await (const { content } of copyOut(engine, container, journalFile(run))) {
    for await (const line of wholeLines(content)) {
      // The first event names the backlog.
      apply(state, parseEvent(line));
      repository ??= /^github\.com\/(.+)$/.exec(state.backlog)?.[1];
      if (!repository) return undefined;
    }
  }
  return repository === undefined ? undefined : { repository, summary: summarize(state) };
}
