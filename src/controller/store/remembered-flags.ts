import { basename } from "node:path/posix";
import * as z from "zod";
import { copyIn } from "../../engines/docker/client/archive.js";
import { partName } from "../../engines/docker/labels.js";
import { readStateFile } from "../../engines/docker/reader.js";
import { FLAGS_FILE, STATE } from "../../wire/paths.js";
import type { Flags } from "../plan/plan.js";
import { parseStored } from "../sandbox/agent/runner.js";
import type { Sandbox } from "../sandbox/sandbox.js";

/** The flags that `up` remembers, and no others. */
const rememberedSchema = z
  .object({
    template: z.string(),
    tasks: z.string(),
    prompt: z.string(),
    maxIterations: z.number(),
    maxTurns: z.number(),
    model: z.string(),
    mount: z.boolean(),
  })
  .partial();
const fileSchema = z.object({ v: z.literal(1), flags: rememberedSchema });

/** The flags of earlier `up`s that these do not replace. */
export async function recallFlags(sandbox: Sandbox, given: Flags): Promise<Flags> {
  const text = await readStateFile(sandbox, FLAGS_FILE);
  if (!text) return {};
  const { flags } = parseStored(text, fileSchema, "the remembered flags");
  // Whether the tree is mounted holds for the sandbox's life.
  if (given.forget) return flags.mount && given.mount === undefined ? { mount: true } : {};
  const replaced = Object.entries(given).flatMap(([name, value]) => (value === undefined ? [] : name));
  return Object.fromEntries(Object.entries(flags).filter(([name]) => !replaced.includes(name)));
}

export async function rememberFlags({ engine, identity }: Sandbox, flags: Flags): Promise<void> {
  const content = JSON.stringify(fileSchema.parse({ v: 1, flags }));
  await copyIn(engine, partName(identity, "agent"), STATE, [{ name: basename(FLAGS_FILE), content, mode: 0o600 }]);
}

/** As they would be typed. */
export function describeFlags(flags: Flags): string {
  const option = (name: string) => `--${name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;
  return Object.entries(rememberedSchema.parse(flags))
    .flatMap(([name, value]) => (value === true ? option(name) : value ? `${option(name)} ${value}` : []))
    .join(" ");
}
