import { dirname } from "node:path/posix";
import type { Readable } from "node:stream";
import * as z from "zod";
import { AGENTS } from "../../agents/registry.js";
import { readStored } from "../../base/stored.js";
import { type Extensions, extensionsSchema } from "../../wire/extensions.js";
import { AGENT_HOME, STATE } from "../../wire/paths.js";
import { runTool } from "./process/tool.js";
import { store } from "./store.js";

const FILE = `${STATE}/extensions.json`;

const RECORDS = AGENTS.flatMap(({ plugins }) => plugins?.records ?? []);
const MERGE = "($fresh + (.[0] // {})) | setpath($at; (getpath($at) // {} | del(.[$old[]])) + $new)";

export function placedExtensions(): Extensions | undefined {
  return readStored(FILE, extensionsSchema.extend({ v: z.literal(1) }));
}

/** Replaces the skills and plugins that came from the host before. Those that were added in the sandbox stay. */
export async function placeExtensions(extensions: Extensions, archive: Readable): Promise<void> {
  const before = placedExtensions();
  const cwd = AGENT_HOME;
  const folders = [...(before?.folders ?? []), ...extensions.folders];
  await runTool(["xargs", "-0", "rm", "-rf", "--"], { cwd, input: folders.join("\0") });
  await runTool(["tar", "--extract", "--touch", "--ignore-zeros"], { cwd, input: archive });

  for (const { kind, file, at, fresh } of RECORDS) {
    const old = Object.keys(before?.[kind] ?? {});
    if (old.length + Object.keys(extensions[kind]).length === 0) continue;
    const values = Object.entries({ at, fresh, old, new: extensions[kind] });
    const args = values.flatMap(([name, value]) => ["--argjson", name, JSON.stringify(value)]);
    await runTool(["mkdir", "-p", dirname(file)], { cwd });
    await runTool(["touch", file], { cwd });
    const { stdout } = await runTool(["jq", "--slurp", ...args, MERGE, file], { cwd });
    await runTool(["tee", `${file}.part`], { cwd, input: stdout });
    await runTool(["mv", `${file}.part`, file], { cwd });
  }
  store(FILE, { v: 1, ...extensions });
}
