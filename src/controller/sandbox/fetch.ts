import { SandboxError } from "../../base/errors.js";
import { findAgent } from "../../engines/docker/agent-container.js";
import { runExec } from "../../engines/docker/client/exec.js";
import { withReader } from "../../engines/docker/reader.js";
import { orCheckedAlone } from "../../git/checked-alone.js";
import { isAncestor } from "../../git/git.js";
import { NODE, RECORD_FILE, RUNNER } from "../../wire/paths.js";
import { type ExportScope, exportSchema } from "../../wire/requests.js";
import { withLock } from "../store/lock.js";
import { dialRunner, type Line, nothingSchema, openLine } from "./agent/runner.js";
import { type Fetched, importWork, knownCommits } from "./import-work.js";
import { fetchLargeFiles } from "./large-files.js";
import type { Sandbox } from "./sandbox.js";

/** `commits` leaves out what is uncommitted: of an agent at work, each snapshot would be kept under a ref for ever. */
type Scope = ExportScope;

const RUNNER_PATIENCE_MS = 5_000;

/** Brings every commit and uncommitted change to the host. Undefined where the sandbox has no workspace yet. */
export function fetchWork(sandbox: Sandbox, scope: Scope = "all"): Promise<Fetched | undefined> {
  return withLock(sandbox, "volumes", () => fetchLocked(sandbox, scope));
}

/** The same, for a caller that has the lock on the volumes. */
export async function fetchLocked(sandbox: Sandbox, scope: Scope = "all"): Promise<Fetched | undefined> {
  const agent = await findAgent(sandbox);
  if (agent?.running) {
    // The runner answers soonest. A process of its own works whatever state that is in, and says more of a failure.
    return transfer(sandbox, agent.name, scope, askRunnerToExport).catch((error: unknown) => {
      if (!(error instanceof SandboxError)) throw error;
      return fetchFrom(sandbox, agent.name, scope);
    });
  }
  return withReader(sandbox, async (container) => {
    // An `up` that was cut short may have sent neither the runner nor a workspace.
    const { code } = await runExec(sandbox.engine, container, { argv: ["test", "-e", RECORD_FILE] });
    return code === 1 ? undefined : fetchFrom(sandbox, container, scope);
  });
}

function fetchFrom(sandbox: Sandbox, container: string, scope: Scope): Promise<Fetched | undefined> {
  return orCheckedAlone((part) => transfer(sandbox, container, part), scope);
}

function startExport(sandbox: Sandbox, request: object, container: string): Promise<Line> {
  const onSilence = { message: "cannot read the work" };
  return openLine(sandbox, { container, argv: [NODE, RUNNER, "export"], requests: [request], onSilence });
}

async function askRunnerToExport(sandbox: Sandbox, request: object): Promise<Line> {
  const line = await dialRunner(sandbox, [{ ask: "export" }, request]);
  await line.reply(nothingSchema, RUNNER_PATIENCE_MS);
  return line;
}

async function transfer(
  sandbox: Sandbox,
  container: string,
  scope: ExportScope,
  open = startExport,
): Promise<Fetched | undefined> {
  const { repository, identity } = sandbox;
  const request = { have: await knownCommits(repository, identity.name), scope };
  const { exec, complaint, reply: readReply } = await open(sandbox, request, container);
  const reply = await readReply(exportSchema);
  try {
    if (!reply.base) return undefined;
    const fetched = await importWork(repository, identity.name, reply, exec.stdout);
    await fetchLargeFiles(sandbox, container, reply.lfs ?? []);
    return { ...fetched, merged: await isAncestor(repository, reply.good ?? reply.base, "HEAD") };
  } catch (cause) {
    if (!(cause instanceof SandboxError) || !complaint()) throw cause;
    const detail = [cause.detail, `In the sandbox: ${complaint()}`].filter(Boolean).join("\n");
    throw new SandboxError(cause.message, { cause, detail, remedy: cause.remedy });
  } finally {
    exec.detach();
  }
}
