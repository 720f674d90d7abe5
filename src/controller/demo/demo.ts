import { existsSync } from "node:fs";
import { cp, mkdtemp, readdir, realpath, stat, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { execa } from "execa";
import { assetPath } from "../../assets.js";
import { messageOf, SandboxError, UsageError } from "../../base/errors.js";
import type { Emit } from "../../base/progress.js";
import { loadConfig } from "../../config/load.js";
import { connectEngine } from "../../engines/connect.js";
import type { StandIn } from "../../engines/stand-in.js";
import type { RunEvent } from "../../run/events.js";
import type { RunSummary } from "../../run/summary.js";
import { ensureImages } from "../images.js";
import { loadProject } from "../load/project.js";
import { readRequest, type UpRequest } from "../load/request.js";
import { destroy, down } from "../sandbox/down.js";
import { observe } from "../sandbox/find.js";
import { followRun } from "../sandbox/follow.js";
import { checkName } from "../sandbox/name.js";
import { Sandbox } from "../sandbox/sandbox.js";
import { askToStop } from "../sandbox/stop.js";
import { up } from "../sandbox/up.js";
import { describeStandIn, planScripted } from "./scripted.js";

export type DemoOptions = { folder?: string; name?: string; live: boolean; env: NodeJS.ProcessEnv; emit: Emit };

/** A demo whose folder and images are there. Nothing runs yet, so there is nothing to clear away. */
export type Demo = { sandbox: Sandbox; request: UpRequest; standIn?: StandIn };

export async function prepareDemo({ folder, name, live, env, emit }: DemoOptions): Promise<Demo> {
  if (name !== undefined) checkName(name);
  const engine = await connectEngine({ env, emit });
  const cwd = await copyExample(folder, env);
  emit({ type: "info", text: `the example app is in ${cwd}` });

  // The example's sandbox.yaml asks for nothing beyond the walls.
  const given = await readRequest({ cwd, env, name, flags: {}, approve: async () => false, emit });
  const image = engine.buildsNoImage ? (await loadConfig(undefined, env)).image : undefined;
  const scripted = live ? undefined : await planScripted(given.repository, env, image);
  const request = { ...given, env: scripted?.env ?? env, emit: live ? emit : withoutBilling(emit) };
  const sandbox = new Sandbox(engine, request.repository, request.name, request);
  const project = await loadProject(request);
  await ensureImages(engine, project, emit);
  const standIn = scripted && (await describeStandIn(scripted.model, sandbox.identity, project));
  return { sandbox, request, standIn };
}

/** Works through the example's backlog. However that ends, the work is fetched and nothing is left running. */
export async function runDemo(
  { sandbox, request, standIn }: Demo,
  onEvent: (event: RunEvent) => Promise<void>,
  signal: AbortSignal,
): Promise<RunSummary> {
  const { emit } = request;
  const stop = () =>
    askToStop(sandbox, true).catch((error: unknown) => {
      emit({ type: "warning", text: `the run could not be asked to stop: ${messageOf(error)}` });
    });
  try {
    if (standIn) await sandbox.engine.startStandIn(standIn);
    const started = await up(sandbox, request);
    if (signal.aborted) await stop();
    else signal.addEventListener("abort", stop);
    return await followRun(sandbox, started, { onEvent });
  } finally {
    signal.removeEventListener("abort", stop);
    try {
      await ((await observe(sandbox))?.agent ? down(sandbox) : destroy(sandbox));
    } finally {
      if (standIn) await sandbox.engine.removeStandIn(standIn);
    }
  }
}

/** The made-up token would be announced as the user's subscription. */
function withoutBilling(emit: Emit): Emit {
  return (progress) => {
    if (progress.type !== "info" || progress.topic !== "model-credential") emit(progress);
  };
}

/** Copies the example app to a new or empty folder, by default a temporary one, and makes it a git repository. */
async function copyExample(wanted: string | undefined, env: NodeJS.ProcessEnv): Promise<string> {
  if (wanted && (await isTaken(wanted))) {
    throw new UsageError(`${wanted} is there already, and is not an empty folder`, {
      remedy: "Name a new folder, or none.",
    });
  }
  const folder = wanted ?? (await mkdtemp(join(tmpdir(), "sandbox-demo-")));
  try {
    const filter = (path: string) => basename(path) !== "node_modules";
    await cp(assetPath("assets/examples/php-app"), folder, { recursive: true, filter });
    // npm leaves every .gitignore out of a package.
    await writeFile(join(folder, ".gitignore"), "node_modules/\n");
    await commitAll(folder, env);
  } catch (cause) {
    throw new SandboxError(`cannot make the demo's repository in ${folder}`, { cause, detail: messageOf(cause) });
  }
  return realpath(folder);
}

async function isTaken(path: string): Promise<boolean> {
  return existsSync(path) && (!(await stat(path)).isDirectory() || (await readdir(path)).length > 0);
}

/** Without the user's git settings, so that no hook, signing key or missing name stands in the way. */
async function commitAll(cwd: string, { PATH }: NodeJS.ProcessEnv): Promise<void> {
  const git = execa({ cwd, env: { PATH, GIT_CONFIG_NOSYSTEM: "1" }, extendEnv: false });
  const identity = ["-c", "user.name=sandbox demo", "-c", "user.email=demo@sandbox.invalid"];
  await git`git init --quiet --initial-branch=main`;
  await git`git add --all`;
  await git`git ${identity} commit --quiet --message ${"Start a reading list"}`;
}
