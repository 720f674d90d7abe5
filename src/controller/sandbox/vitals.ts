import { explain } from "../../base/errors.js";
import type { Emit } from "../../base/progress.js";
import { findAgent } from "../../engines/docker/agent-container.js";
import { ranOutOfMemory } from "../../engines/docker/client/containers.js";
import { memoryOf } from "../../engines/docker/client/memory.js";
import { partName } from "../../engines/docker/labels.js";
import { git } from "../../git/git.js";
import type { Status, Vitals } from "../../views/status.js";
import { type RunnerVitals, runnerVitalsSchema } from "../../wire/requests.js";
import { askRunner } from "./agent/runner.js";
import { knownCommits } from "./import-work.js";
import { readDenialCounts } from "./proxy-log.js";
import type { Sandbox } from "./sandbox.js";
import { readStatus } from "./status.js";

/** All that `status` shows. A figure that cannot be had is null, and hides nothing else. */
export async function readFullStatus(sandbox: Sandbox, emit: Emit): Promise<Status & Vitals> {
  const { engine } = sandbox;
  const orNull = <T>(what: string, reading: Promise<T | undefined>) =>
    reading.then(
      (value) => value ?? null,
      (error: unknown) => {
        emit({ type: "warning", text: `cannot tell ${what}: ${explain(error)}` });
        return null;
      },
    );
  const agent = await findAgent(sandbox);
  const status = readStatus(sandbox);
  const inner = agent?.running ? askVitals(sandbox) : status.then((found) => recallVitals(sandbox, found));
  const [found, memory, denials, counted] = await Promise.all([
    status,
    agent?.running ? orNull("the memory in use", memoryOf(engine, agent.id)) : null,
    orNull("what was denied", readDenialCounts(sandbox)),
    orNull("what is not fetched", inner),
  ]);
  return {
    ...found,
    memory,
    oomKills: counted?.oomKills ?? null,
    denials: denials?.map(({ host, count }) => ({ host, count })) ?? null,
    unfetched: counted?.unfetched ?? null,
  };
}

async function askVitals(sandbox: Sandbox): Promise<RunnerVitals> {
  const have = await knownCommits(sandbox.repository, sandbox.identity.name);
  return askRunner(sandbox, { ask: "vitals", have }, runnerVitalsSchema);
}

/** A stopped container is not started for this, so only the commits that the journal names are counted. */
async function recallVitals({ engine, identity, repository }: Sandbox, { run }: Status): Promise<RunnerVitals> {
  const named = run ? [run.good, ...run.tasks.flatMap(({ commits }) => commits.map(({ hash }) => hash))] : [];
  const input = [...new Set(named)].map((hash) => `${hash}\n`).join("");
  const [wasKilled, found] = await Promise.all([
    ranOutOfMemory(engine, partName(identity, "agent")),
    git(repository, ["cat-file", "--batch-check"], { input }),
  ]);
  return { oomKills: wasKilled ? 1 : null, unfetched: found.match(/ missing$/gm)?.length ?? 0 };
}
