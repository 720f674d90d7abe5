import * as z from "zod";
import { parseRule } from "../../egress/rule.js";
import * as ending from "../sandbox/down.js";
import { fetchWork } from "../sandbox/fetch.js";
import { withSandbox } from "../sandbox/find.js";
import { allowRules, readDenials } from "../sandbox/proxy.js";
import type { Sandbox } from "../sandbox/sandbox.js";
import { readStatuses } from "../sandbox/status.js";
import { stopRun } from "../sandbox/stop.js";
import { readFullStatus } from "../sandbox/vitals.js";
import { listTasks } from "../tasks.js";
import { choice, contextFrom, parseOptions } from "./options.js";
import type { Denial, Options, SandboxOptions, Status, Task, Vitals, Work } from "./types.js";

function withChosen<T>(options: SandboxOptions, work: (sandbox: Sandbox) => Promise<T>): Promise<T> {
  return withSandbox(contextFrom(options), options.name, work);
}

export async function status(options: SandboxOptions = {}): Promise<Status & Vitals> {
  parseOptions("status", {}, options);
  return withChosen(options, readFullStatus);
}

/** All of the repository's sandboxes, by name. */
export async function list(options: Options = {}): Promise<Status[]> {
  parseOptions("list", {}, options);
  return readStatuses(contextFrom(options));
}

/** Updates the branch and the refs, and touches no working tree. Undefined where there is no workspace yet. */
export async function fetch(options: SandboxOptions = {}): Promise<Work | undefined> {
  parseOptions("fetch", {}, options);
  return withChosen(options, fetchWork);
}

/** Ends the run after this iteration, or now, waits for that, and fetches. */
export async function stop(options: SandboxOptions & { now?: boolean } = {}): Promise<Work | undefined> {
  const { now = false } = parseOptions("stop", { now: choice }, options);
  return withChosen(options, async (sandbox) => {
    await stopRun(sandbox, now);
    return fetchWork(sandbox);
  });
}

/** Ends the run, fetches, and stops the containers. Everything is kept. */
export async function down(options: SandboxOptions = {}): Promise<Work | undefined> {
  parseOptions("down", {}, options);
  return withChosen(options, ending.down);
}

/**
 * Ends the run, fetches, and deletes the sandbox. If the fetch fails it rejects and deletes nothing, unless forced.
 * With `onlyOwn` it also rejects where the sandbox was made in another copy of this folder.
 */
export async function remove(
  options: SandboxOptions & { force?: boolean; onlyOwn?: boolean } = {},
): Promise<Work | undefined> {
  const { force = false, onlyOwn = false } = parseOptions("remove", { force: choice, onlyOwn: choice }, options);
  return withChosen(options, (sandbox) => ending.remove(sandbox, { force, onlyOwn }));
}

/** Widens the allowlist of a running sandbox, until it is removed. A rule is as in `network.allow`. */
export async function allow(options: SandboxOptions & { rules: string[] }): Promise<void> {
  const rules = parseOptions("allow", { rules: z.array(z.string()).min(1) }, options).rules.map(parseRule);
  await withChosen(options, (sandbox) => allowRules(sandbox, rules));
}

/** What the proxy has refused, the most frequent first. */
export async function denied(options: SandboxOptions = {}): Promise<Denial[]> {
  parseOptions("denied", {}, options);
  return withChosen(options, readDenials);
}

/** The backlog on the host: a file, a folder, "github", or by default the one that `up` would find. Needs no Docker. */
export async function tasks(options: Options & { source?: string } = {}): Promise<Task[]> {
  const { source } = parseOptions("tasks", { source: z.string().min(1).optional() }, options);
  return (await listTasks(contextFrom(options), source)).tasks;
}
