import { lstat, mkdir, readFile, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { assetPath } from "../assets.js";
import { ifPresent, messageOf, SandboxError, UsageError } from "../base/errors.js";
import { renderConfig, type Survey, surveyProject } from "../config/init.js";
import { PROJECT_FILE } from "../config/load.js";
import { placeFor } from "../config/paths.js";
import { firstFile } from "../config/project-files.js";
import { openRepository } from "../git/repository.js";

/** A copy in the repository resolves on every machine, wherever sandbox is installed, and with no network. */
const SCHEMA_FILE = ".sandbox/schema.json";
export const PROMPT_FILE = ".sandbox/prompt.md";

/** `survey` is there where the config was written. */
export type Initialized = { written: string[]; kept: string[]; survey?: Survey };

/** Writes those of its files that are missing. */
export async function init({ cwd }: { cwd: string }, { prompt = false }): Promise<Initialized> {
  const repository = await openRepository(cwd);
  const exists = async (path: string) => (await ifPresent(lstat(join(repository.root, path)))) !== undefined;
  if (!(await exists(PROJECT_FILE)) && (await exists("sandbox.yml"))) {
    throw new UsageError("there is a sandbox.yml, which is not read", { remedy: `Rename it to ${PROJECT_FILE}.` });
  }
  const survey = (await exists(PROJECT_FILE)) ? undefined : await surveyProject(repository);
  const config = survey && renderConfig(survey, { schema: SCHEMA_FILE, prompt: prompt ? PROMPT_FILE : undefined });
  const isLinked = (config ?? (await firstFile(repository, [PROJECT_FILE]))?.text)?.includes(SCHEMA_FILE);

  // The config comes last, so that it never names a file that could not be written.
  const wanted = new Map<string, string | Buffer>();
  if (isLinked) wanted.set(SCHEMA_FILE, await readFile(assetPath("dist/sandbox.schema.json")));
  if (prompt) wanted.set(PROMPT_FILE, await readFile(assetPath("assets/prompts/work.md")));
  wanted.set(PROJECT_FILE, config ?? "");

  const result: Initialized = { written: [], kept: [], survey };
  for (const [path, content] of wanted) {
    const isThere = await exists(path);
    if (!isThere) await create(await placeFor(repository, path, "init"), content);
    result[isThere ? "kept" : "written"].push(path);
  }
  if (result.written.length > 0) return result;
  throw new UsageError(`${prompt ? PROMPT_FILE : PROJECT_FILE} exists already, and init overwrites nothing`, {
    remedy: "Edit it, or move it away and run init again.",
  });
}

async function create(file: string, content: string | Buffer): Promise<void> {
  try {
    await mkdir(dirname(file), { recursive: true });
    await writeFile(file, content, { flag: "wx" });
  } catch (cause) {
    throw new SandboxError(`cannot write ${file}`, { cause, detail: messageOf(cause) });
  }
}
