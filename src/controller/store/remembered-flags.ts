import { readFile, rm } from "node:fs/promises";
import { join } from "node:path";
import writeFileAtomic from "write-file-atomic";
import * as z from "zod";
import { ifPresent } from "../../base/errors.js";
import { parseStored } from "../../base/stored.js";
import type { Flags } from "../../config/flags.js";
import type { Observed } from "../../engines/engine.js";
import { type Repository, sandboxFolder } from "../../git/repository.js";
import { VERSION_1_FLAGS_FILE } from "../../wire/paths.js";
import type { UpRequest } from "../load/request.js";
import type { Sandbox } from "../sandbox/sandbox.js";

type Owner = { repository: Repository; name: string };

/** The flags that `up` remembers, and no others. */
const rememberedSchema = z
  .object({
    template: z.string(),
    tasks: z.string(),
    prompt: z.string(),
    maxIterations: z.number(),
    maxTurns: z.number(),
    model: z.string(),
    parallel: z.number(),
    pr: z.boolean(),
    mount: z.boolean(),
  })
  .partial();
const fileSchema = z.object({ v: z.literal(1), flags: rememberedSchema });

function flagsFile({ repository, name }: Owner): string {
  return join(sandboxFolder(repository, name), "flags.json");
}

export function parseFlags(text: string): Flags {
  return parseStored(text, fileSchema, "the remembered flags").flags;
}

/** Undefined where none were saved on this machine. */
export async function readFlags(owner: Owner): Promise<Flags | undefined> {
  const text = await ifPresent(readFile(flagsFile(owner), "utf8"));
  return text === undefined ? undefined : parseFlags(text);
}

/** Call it with the lock on the containers, which makes the folder. */
export async function rememberFlags(owner: Owner, flags: Flags): Promise<void> {
  await writeFileAtomic(flagsFile(owner), `${JSON.stringify(fileSchema.parse({ v: 1, flags }))}\n`);
}

export async function forgetFlags(owner: Owner): Promise<void> {
  await rm(flagsFile(owner), { force: true });
}

/** The remembered flags that the given ones do not replace. `--forget` drops all but `--mount`. */
export function stillInForce(remembered: Flags, given: Flags): Flags {
  const replaced = Object.entries(given).flatMap(([name, value]) => (value === undefined ? [] : name));
  const kept = Object.entries(remembered).filter(([name]) => !given.forget || name === "mount");
  return Object.fromEntries(kept.filter(([name, value]) => value !== undefined && !replaced.includes(name)));
}

/** The flags as they would be typed. */
export function describeFlags(flags: Flags): string {
  const option = (name: string) => `--${name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;
  return Object.entries(rememberedSchema.parse(flags))
    .flatMap(([name, value]) => (value === true ? option(name) : value ? `${option(name)} ${value}` : []))
    .join(" ");
}

/** The flags of a sandbox's earlier `up`s. One that does not exist has none. */
export async function rememberedFlags(sandbox: Sandbox, observed: Observed | undefined): Promise<Flags> {
  if (!observed) return {};
  const flags = (await readFlags(sandbox)) ?? (await flagsInVolume(sandbox));
  // Whether the tree is mounted holds for the sandbox's life, so the engine is the one to ask.
  return { ...flags, mount: observed.mountedTree === undefined ? undefined : true };
}

/** The first release kept them in the sandbox itself. The next `up` saves them on this machine. */
async function flagsInVolume({ engine, identity }: Sandbox): Promise<Flags> {
  const text = await engine.readStatusFile(identity, VERSION_1_FLAGS_FILE);
  return text ? parseFlags(text) : {};
}

/** Adds remembered flags to a request, and says so. */
export function withRemembered(request: UpRequest, remembered: Flags): UpRequest {
  const recalled = stillInForce(remembered, request.flags);
  const text = describeFlags(recalled);
  if (text) request.emit({ type: "info", text: `remembered from before: ${text}` });
  return { ...request, flags: { ...request.flags, ...recalled } };
}
