import { readFile, rm } from "node:fs/promises";
import { join } from "node:path";
import writeFileAtomic from "write-file-atomic";
import * as z from "zod";
import { ifPresent } from "../../base/errors.js";
import { parseStored } from "../../base/stored.js";
import { type Repository, sandboxFolder } from "../../git/repository.js";

// Which engine a sandbox is on. One that an earlier release has made has no record until its next `up`.

export type OnEngine = { repository: Repository; name: string; engine: { name: string } };

const fileSchema = z.object({ v: z.literal(1), engine: z.string() });

export function engineFile({ repository, name }: OnEngine): string {
  return join(sandboxFolder(repository, name), "engine.json");
}

/** Call it with the lock on the containers, which makes the folder. */
export async function recordEngine(sandbox: OnEngine): Promise<void> {
  await writeFileAtomic(engineFile(sandbox), `${JSON.stringify({ v: 1, engine: sandbox.engine.name })}\n`, {
    fsync: false,
  });
}

/** The name of the engine that has a sandbox of this name, if that is not the given one. */
export async function readOtherEngine(sandbox: OnEngine): Promise<string | undefined> {
  const file = engineFile(sandbox);
  const text = await ifPresent(readFile(file, "utf8"));
  const recorded = text ? parseStored(text, fileSchema, file).engine : undefined;
  return recorded === sandbox.engine.name ? undefined : recorded;
}

export async function forgetEngine(sandbox: OnEngine): Promise<void> {
  await rm(engineFile(sandbox), { force: true });
}
