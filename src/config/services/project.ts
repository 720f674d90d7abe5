import { dirname } from "node:path/posix";
import type { Repository } from "../../git/repository.js";
import { PROJECT_FILE } from "../load.js";
import { findAppParts } from "./app.js";
import { readComposeFiles } from "./compose-files.js";
import { Definition } from "./definition.js";
import type { ServicesConfig } from "./schema.js";
import { selectServices } from "./select.js";
import { type Environment, lookupIn, newUsage, readVariables } from "./variables.js";

/** Reads the Compose files, and puts `add` over them. */
export async function openServices(repository: Repository, config: ServicesConfig, environment: Environment) {
  const { from = [], add = {} } = config;
  const variables = await readVariables(repository, dirname(from[0] ?? PROJECT_FILE), environment);
  const lookup = lookupIn(variables, newUsage());
  const project = await readComposeFiles(repository, from, lookup);
  for (const [name, keys] of Object.entries(add)) {
    // A key is replaced as a whole, since that is the only way to be rid of a refused mount.
    const replaces = [...Object.keys(keys).filter((key) => key !== "environment"), ...(keys.image ? ["build"] : [])];
    const part = { keys, replaces, where: `${PROJECT_FILE}: services.add.${name}`, folder: "." };
    project.services.set(name, [...(project.services.get(name) ?? []), part]);
  }
  const all = new Map([...project.services].map(([name, parts]) => [name, new Definition(name, parts, variables)]));
  const profiles = config.profiles ?? (lookup("COMPOSE_PROFILES", false) ?? "").split(",").map((name) => name.trim());
  const app = findAppParts([...all.values()], repository);
  const select = (only = config.only) => selectServices(all, { only, added: Object.keys(add), profiles }, app);
  return { project, variables, app: [...app.keys()], select };
}
