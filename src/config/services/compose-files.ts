import { dirname, join } from "node:path/posix";
import { isNode } from "yaml";
import * as z from "zod";
import { UsageError } from "../../base/errors.js";
import type { Repository } from "../../git/repository.js";
import { locateFile, readLocated } from "../paths.js";
import { listOf } from "../values.js";
import { MOST_YAML_BYTES, readYaml } from "../yaml.js";
import { type Part, parseValue } from "./definition.js";
import { interpolate, type Lookup } from "./interpolate.js";

/** By name, all that the files say of each service, and of each config and secret. A later part goes over an earlier. */
export type ComposeProject = Record<"services" | "configs" | "secrets", Map<string, Part[]>>;

const MOST_DEPTH = 10;

const section = z.record(z.string(), z.record(z.string(), z.unknown()).nullable()).nullish();
const fileSchema = z.object({
  services: section,
  configs: section,
  secrets: section,
  include: z
    .array(
      z.preprocess(
        (item) => (typeof item === "string" ? { path: item } : item),
        z.object({ path: listOf(z.string()) }),
      ),
    )
    .nullish(),
});
const extendsSchema = z.preprocess(
  (input) => (typeof input === "string" ? { service: input } : input),
  z.object({ service: z.string(), file: z.string().optional() }),
);

/** Reads the files as `docker compose -f A -f B` does, with those that they include and extend. */
export async function readComposeFiles(repository: Repository, paths: string[], lookup: Lookup) {
  const project: ComposeProject = { services: new Map(), configs: new Map(), secrets: new Map() };

  const read = async (path: string, key: string, folder: string, depth: number) => {
    if (depth > MOST_DEPTH) throw new UsageError(`${key}: these refer to each other in a circle`);
    const file = await locateFile(repository, path, key);
    const { data, document } = readYaml(await readLocated(repository, file, MOST_YAML_BYTES), file.path, "compose");
    const content = parseValue(fileSchema, data, file.path);
    const partOf = (kind: keyof ComposeProject, name: string): Part => {
      const given = Object.entries(content[kind]?.[name] ?? {});
      const tagOf = (key: string) => [document.getIn([kind, name, key], true)].find(isNode)?.tag;
      return {
        keys: Object.fromEntries(given.filter(([key]) => tagOf(key) !== "!reset")),
        replaces: given.map(([key]) => key).filter((key) => ["!reset", "!override"].includes(tagOf(key) ?? "")),
        where: `${file.path}: ${kind}.${name}`,
        folder,
      };
    };
    return { path: file.path, content, partOf };
  };

  const withBases = async (file: Awaited<ReturnType<typeof read>>, name: string, depth: number): Promise<Part[]> => {
    const part = file.partOf("services", name);
    if (!part.keys.extends) return [part];
    const where = `${part.where}.extends`;
    const base = parseValue(extendsSchema, part.keys.extends, where);
    const path = base.file ? join(part.folder, interpolate(base.file, lookup, where)) : file.path;
    const other = await read(path, where, base.file ? dirname(path) : part.folder, depth + 1);
    if (!other.content.services?.[base.service])
      throw new UsageError(`${where}: ${path} has no service ${base.service}`);
    return [...(await withBases(other, base.service, depth + 1)), part];
  };

  // The paths in all files of a list start from the folder of the first.
  const add = async (list: string[], key: string, depth: number): Promise<void> => {
    const folder = dirname(list[0] ?? ".");
    for (const path of list) {
      const file = await read(path, key, folder, depth);
      const where = `${file.path}: include`;
      for (const included of file.content.include ?? []) {
        await add(
          included.path.map((given) => join(folder, interpolate(given, lookup, where))),
          where,
          depth + 1,
        );
      }
      for (const kind of ["services", "configs", "secrets"] as const) {
        for (const name of Object.keys(file.content[kind] ?? {})) {
          const parts = kind === "services" ? await withBases(file, name, depth) : [file.partOf(kind, name)];
          project[kind].set(name, [...(project[kind].get(name) ?? []), ...parts]);
        }
      }
    }
  };

  await add(paths, "services.from", 0);
  return project;
}
