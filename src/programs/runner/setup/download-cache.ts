import { createHash, randomUUID } from "node:crypto";
import { createReadStream, createWriteStream, existsSync } from "node:fs";
import { mkdir, readdir, rename, rm, stat, utimes } from "node:fs/promises";
import { dirname } from "node:path";
import { finished } from "node:stream/promises";
import picomatch from "picomatch";
import * as z from "zod";
import { explain } from "../../../base/errors.js";
import { readStored } from "../../../base/stored.js";
import { AGENT_HOME, CACHE, STATE } from "../../../wire/paths.js";
import type { Step } from "../../../wire/setup-step.js";
import type { Context } from "../member/context.js";
import { runTool } from "../process/tool.js";
import { store } from "../store.js";
import { gitList } from "../workspace/git.js";
import { isAbsent } from "../workspace/stamps.js";
import { isStepDone, runStep, SetupError } from "./steps.js";

// A project's sandboxes share their downloads through a volume that only their runners can reach. An archive is made
// before an agent or a project's script has run, in a folder with nothing but the files that its name is a hash of.
// So a sandbox that takes it gets what it would have downloaded itself.

const STAGE_FILE = `${STATE}/cache-stage.json`;
const VERSIONS_KEPT = 3;

type Cached = Step & { cache: NonNullable<Step["cache"]> };

/** The stage is `new` until the first `up` has set up. After that, anything may have run in `sandbox shell`. */
const stageSchema = z.object({ v: z.literal(1), stage: z.enum(["new", "open", "over"]) });
type Stage = z.infer<typeof stageSchema>["stage"];

function readStage(): Stage | undefined {
  return readStored(STAGE_FILE, stageSchema)?.stage;
}

function saveStage(stage: Stage): void {
  store(STAGE_FILE, { v: 1, stage });
}

/** Called at each `up`, also at one that fails before its setup. */
export function noteUp(): void {
  const stage = readStage();
  if (stage === undefined) saveStage("new");
  if (stage === "new") saveStage("open");
}

/**
 * Restores the project's downloads from the cache, or downloads and publishes them, before all other setup. After an
 * interrupted attempt it only restores.
 */
export async function shareDownloads(context: Context, { mayPublish = false } = {}): Promise<void> {
  const stage = readStage();
  if (stage === "over") return;
  saveStage("open");
  await restoreOrPublish(context, mayPublish && stage === "new");
  saveStage("over");
}

/** For when the home folder is emptied, so that the next setup restores the downloads again. */
export function forgetDownloads(): void {
  saveStage("open");
}

async function restoreOrPublish(context: Context, mayPublish: boolean): Promise<void> {
  const { cacheKey, steps } = context.spec;
  const cached = steps.flatMap(({ cache, ...step }) => (cache ? { ...step, cache } : []));
  if (cacheKey === undefined || cached.length === 0 || !existsSync(CACHE)) return;

  let copy: string | undefined;
  try {
    const inputs = await findInputs(context, cached);
    if (inputs.length === 0) return;
    copy = (await runTool(["mktemp", "--directory"])).stdout.toString().trim();
    const hashes = await copyInputs(inputs, copy);
    const folder = `${CACHE}/${createHash("sha256").update(cacheKey).update(hashes).digest("hex")}`;
    for (const step of cached) {
      const archive = `${folder}/${step.name}.tar`;
      if (existsSync(archive)) await restoreArchive(context, step, archive);
      else if (mayPublish) await download(context, step, copy, archive);
    }
    await evict();
  } catch (error) {
    context.signal.throwIfAborted();
    context.log.notice("warning", `setup goes on without the project's shared downloads: ${explain(error)}`);
  } finally {
    if (copy) await runTool(["rm", "-rf", copy]);
  }
}

async function findInputs({ spec }: Context, steps: Cached[]): Promise<string[]> {
  const globs = steps.flatMap(({ cache }) => cache.inputs.map((glob) => `**/${glob}`));
  const isInput = picomatch(globs, { dot: true, ignore: ["**/node_modules/**"] });
  const listed = await gitList(["ls-files", "-z", "--cached", "--others", "--exclude-standard"]);
  return [...new Set([...listed, ...spec.carry.map(({ path }) => path)])]
    .filter((file) => isInput(file) && !isAbsent(file))
    .sort();
}

/** Copies the files, and returns the names and hashes of the copies. */
async function copyInputs(files: string[], copy: string): Promise<Buffer> {
  const input = files.join("\0");
  await runTool(["xargs", "-0", "cp", "--dereference", "--parents", "--target-directory", copy, "--"], { input });
  return (await runTool(["xargs", "-0", "sha256sum", "--"], { input, cwd: copy })).stdout;
}

async function restoreArchive({ log }: Context, step: Cached, archive: string): Promise<void> {
  await utimes(dirname(archive), new Date(), new Date());
  await runTool(["tar", "--extract"], { input: createReadStream(archive), cwd: AGENT_HOME });
  log.notice("info", `${step.name}: using the downloads that are in the cache`);
}

async function download(context: Context, step: Cached, copy: string, archive: string): Promise<void> {
  const script = ["env", "-C", copy, step.script];
  if (await isStepDone(context, script)) return;
  try {
    await runStep(context, `download for ${step.name}`, [...script, "fetch"], { isQuiet: true });
  } catch (error) {
    context.signal.throwIfAborted();
    if (!(error instanceof SetupError)) throw error;
    // It may need more of the project than its manifests. If the fault is another, the step itself will show it.
    return context.log.notice("info", `${error.message}. Setup tries ${step.name} without sharing its downloads`);
  }
  await mkdir(dirname(archive), { recursive: true });
  await publish(step, archive);
}

async function publish({ cache }: Cached, archive: string): Promise<void> {
  const draft = `${archive}.${randomUUID()}`;
  const output = createWriteStream(draft, { flush: true });
  const written = finished(output);
  // A full disk must end tar too, which would wait for ever to write the rest.
  const failed = new AbortController();
  output.on("error", (error) => failed.abort(error));
  try {
    const argv = ["tar", "--create", "--ignore-failed-read", "--", ...cache.folders];
    const packed = runTool(argv, { output, cwd: AGENT_HOME, signal: failed.signal }).finally(() => output.end());
    await Promise.all([written, packed]);
    await rename(draft, archive);
  } finally {
    await rm(draft, { force: true });
  }
}

/** Keeps the versions of the dependencies that were used last. */
async function evict(): Promise<void> {
  const folders = await Promise.all(
    (await readdir(CACHE)).map(async (name) => ({ name, used: (await stat(`${CACHE}/${name}`)).mtimeMs })),
  );
  for (const { name } of folders.sort((a, b) => b.used - a.used).slice(VERSIONS_KEPT)) {
    await rm(`${CACHE}/${name}`, { recursive: true, force: true });
  }
}
