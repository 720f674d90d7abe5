import { parseEnv } from "node:util";
import { parseAllDocuments } from "yaml";
import * as z from "zod";
import { messageOf } from "../../base/errors.js";
import { oneLine } from "../../base/format.js";
import { gitRecords } from "../../git/git.js";
import type { Tree } from "../paths.js";
import { firstFile } from "../project-files.js";
import { MOST_YAML_BYTES } from "../yaml.js";

/** The project as detection sees it. `skipped` collects what was found and could not be used. */
export type Project = Tree & { tracked: Set<string>; skipped: Set<string> };

/** A variable is undefined where its value cannot be known here, as with a secret. */
export type Variables = Record<string, string | undefined>;

export const ENV_EXAMPLES = [".env.example", ".env.sample", ".env.dist", ".env.template", "example.env"];

// These files belong to other tools, so a part with an unexpected shape counts as absent.
export const someText = z.string().catch("");
export const mapOf = <Value extends z.ZodType>(value: Value) => z.record(z.string(), value).catch({});
export const itemsOf = <Item extends z.ZodType>(item: Item) =>
  z.preprocess((input) => (input ? [input].flat() : []), z.array(item)).catch([]);

export async function openProject({ root, gitDir }: Tree): Promise<Project> {
  return { root, gitDir, tracked: new Set(await gitRecords({ root }, ["ls-files", "-z"])), skipped: new Set() };
}

/** Values from the file go into the sandbox, so a link to an untracked file, such as the real .env, is not followed. */
async function readText(project: Project, path: string): Promise<string | undefined> {
  const file = await firstFile(project, [path]);
  if (file && (file.path === path || project.tracked.has(file.path))) return file.text.replace(/\r\n?/g, "\n");
  if (project.tracked.has(path)) project.skipped.add(`${path} (it cannot be read as a text file of the repository)`);
  return undefined;
}

/** The file's last document, with every scalar as text. A broken file is noted and yields nothing. */
export async function readYamlFile(project: Project, path: string): Promise<unknown> {
  const text = await readText(project, path);
  if (text === undefined) return undefined;
  try {
    if (text.length > MOST_YAML_BYTES) throw new Error("it is too large");
    const document = parseAllDocuments(text, { schema: "failsafe", merge: true, uniqueKeys: false })
      .filter(({ contents }) => contents?.toString())
      .at(-1);
    const [flaw] = document?.errors ?? [];
    if (flaw) throw new Error(`line ${flaw.linePos?.[0].line} is not valid YAML`);
    return document?.toJS({ maxAliasCount: 1000 });
  } catch (error) {
    project.skipped.add(`${path} (${oneLine(messageOf(error), 80)})`);
    return undefined;
  }
}

export type EnvFile = { path: string; values: Variables };

export async function readEnvFile(project: Project, paths = ENV_EXAMPLES): Promise<EnvFile | undefined> {
  for (const path of paths) {
    const text = await readText(project, path);
    if (text === undefined) continue;
    // Node 20 misreads the line after an indented one, or after one without a value.
    const lines = text.split("\n").map((line) => z.record(z.string(), z.string()).parse(parseEnv(line.trim())));
    const values: Variables = {};
    for (const [name, value] of lines.flatMap(Object.entries)) values[name.trim()] = expand(value, values);
    return { path, values };
  }
  return undefined;
}

export function variable(variables: Variables, name: string): string | undefined {
  return Object.hasOwn(variables, name) ? variables[name] : undefined;
}

/** Fills in `$NAME`, `${NAME}` and `${NAME:-default}`. The result is undefined if one of them is not known. */
export function expand(text: string, variables: Variables): string | undefined {
  let isKnown = !text.includes("$(");
  const reference = /\$(?:\$|([A-Za-z_]\w*)|\{(\w+)(?::?-([^}]*)|:?\?[^}]*)?\})/g;
  const result = text.replace(reference, (_, bare?: string, braced?: string, fallback?: string) => {
    const name = bare ?? braced;
    const value = name === undefined ? "$" : variable(variables, name) || (fallback ?? variable(variables, name));
    isKnown &&= value !== undefined;
    return value ?? "";
  });
  return isKnown && result.length <= 4096 ? result : undefined;
}

export function mapValues<From, To>(record: Record<string, From>, change: (value: From) => To): Record<string, To> {
  return Object.fromEntries(Object.entries(record).map(([name, value]) => [name, change(value)]));
}
