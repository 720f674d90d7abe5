import pLimit from "p-limit";
import { explain } from "../../base/errors.js";
import { parseStored } from "../../base/stored.js";
import { connectEngine } from "../../engines/connect.js";
import type { Engine, Observed } from "../../engines/engine.js";
import type { Identity } from "../../engines/spec.js";
import { branchOf } from "../../git/names.js";
import { openRepository, type Repository } from "../../git/repository.js";
import { type RunSummary, runSummarySchema } from "../../run/summary.js";
import { SUMMARY_FILE } from "../../wire/paths.js";
import { SETUP_FILE, setupStatusSchema } from "../../wire/setup-status.js";
import type { SandboxStatus } from "../api/results.js";
import { warnOfElsewhere } from "./elsewhere.js";
import { checkFormat, observe } from "./find.js";
import type { Context, Sandbox } from "./sandbox.js";
import { statusOf } from "./state.js";

/** Each read opens a connection, and on a cluster one of a stopped sandbox starts a pod. */
const MOST_READS_AT_ONCE = 16;

type Located = { engine: Engine; identity: Identity };

/** The summary of the last run. Undefined before the first. */
export async function readSummary({ engine, identity }: Located): Promise<RunSummary | undefined> {
  const text = await engine.readStatusFile(identity, SUMMARY_FILE);
  return text === undefined ? undefined : parseStored(text, runSummarySchema, "the summary of the last run");
}

export async function readStatus(sandbox: Sandbox): Promise<SandboxStatus> {
  const [observed, summary] = await Promise.all([observe(sandbox), readSummary(sandbox)]);
  const status = describe(sandbox.identity, observed, summary, sandbox.repository);
  return { ...status, ...(await readSetup(sandbox, observed)) };
}

/**
 * The status of each of the repository's sandboxes or, with `all`, of each on the engine, which needs no repository.
 * A sandbox that cannot be read is listed with no run, and does not hide the others.
 */
export async function readStatuses(context: Context, all = false): Promise<SandboxStatus[]> {
  const here = all ? undefined : await openRepository(context.cwd);
  const engine = await connectEngine(context);
  if (here) await warnOfElsewhere(engine, here, context.emit);
  const read = async (observed: Observed) => {
    const sandbox = { engine, identity: checkFormat(observed).identity };
    // Where only the volumes are left, reading takes a container, and other repositories' are not worth that.
    const summary = observed.agent || here ? await readSummary(sandbox) : undefined;
    return { ...describe(observed.identity, observed, summary, here), ...(await readSetup(sandbox, observed)) };
  };
  const limit = pLimit(MOST_READS_AT_ONCE);
  const found = await Promise.all(
    (await engine.list(here?.id)).map((observed) =>
      limit(read, observed).catch((error: unknown) => {
        context.emit({ type: "warning", text: `${observed.identity.name}: ${explain(error)}` });
        return describe(observed.identity, observed, undefined, here);
      }),
    ),
  );
  const key = ({ repository }: SandboxStatus) => `${repository.path} ${repository.id}`;
  return all ? found.sort((a, b) => key(a).localeCompare(key(b))) : found;
}

async function readSetup({ engine, identity }: Located, observed: Observed | undefined) {
  const text = observed?.agent?.isRunning ? await engine.readStatusFile(identity, SETUP_FILE) : undefined;
  return text ? { setup: parseStored(text, setupStatusSchema, "the status of setup") } : {};
}

function describe(
  identity: Identity,
  observed: Observed | undefined,
  summary: RunSummary | undefined,
  here?: Repository,
): SandboxStatus {
  const sandbox = {
    name: identity.name,
    branch: branchOf(identity.name),
    repository: { id: identity.repository, path: here?.root ?? observed?.projectPath ?? null },
    createdAt: observed?.createdAt ?? null,
    containers: { agent: observed?.agent?.isRunning ?? false, proxy: observed?.isProxyRunning ?? false },
  };
  return statusOf(sandbox, summary);
}
