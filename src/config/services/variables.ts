import { join } from "node:path/posix";
import { decodeText } from "../../backlog/files/text.js";
import type { Repository } from "../../git/repository.js";
import { privateFiles } from "../../git/sent-files.js";
import { ENV_EXAMPLES } from "../detect/files.js";
import { type Located, locate, readLocated } from "../paths.js";
import { type Assignment, parseEnvFile } from "./env-file.js";
import { interpolate, type Lookup } from "./interpolate.js";

const MOST_ENV_BYTES = 2 ** 18;
/** A shorter one is a filler for a local model, such as "ollama", and is a part of other values by chance. */
const SHORTEST_REAL_KEY = 12;

/** `origins` names what is private to the user among the things that the value was made from. */
type Variable = { value: string; origins: string[]; isMadeFromCredential?: boolean };

/** The user's environment, the `env` of sandbox.yaml, and the values of the credentials that the proxy holds. */
export type Environment = { shell: NodeJS.ProcessEnv; stated: Record<string, string>; credentials: string[] };

/** The variables that a Compose file sees, and the env file that they were read from. */
export type Variables = {
  values: Map<string, Variable>;
  credentials: string[];
  file?: { path: string; isPrivate: boolean };
};

/** What one service has looked up. `withheld` names the variables that it did not get, as they hold a credential. */
export type Usage = { origins: Set<string>; unset: Set<string>; withheld: Set<string> };

export type EnvFile = { file: Located; assignments: Assignment[] };

/** `stated` is the `env` of sandbox.yaml, which the tests see too. It beats the shell, and the shell beats .env. */
export async function readVariables(
  repository: Repository,
  folder: string,
  { shell, stated, credentials }: Environment,
): Promise<Variables> {
  const values = new Map<string, Variable>();
  for (const [name, value] of Object.entries(shell)) {
    if (value !== undefined) values.set(name, { value, origins: [`your $${name}`] });
  }
  for (const [name, value] of Object.entries({ PWD: join(repository.root, folder), ...stated })) {
    values.set(name, { value, origins: [] });
  }
  const read = await readEnvFile(repository, join(folder, ".env"));
  if (!read) return { values, credentials };

  const { path, real } = read.file;
  const isPrivate = (await privateFiles(repository, [real], shell)).length > 0;
  // A service may get the file's own value for a name under which the shell has a credential.
  const outer = new Set([...values].flatMap(([name, { value }]) => (credentials.includes(value.trim()) ? [] : name)));
  for (const { name, template, where } of read.assignments) {
    if (template === undefined || outer.has(name)) continue;
    const usage = newUsage();
    const lookup = lookupIn({ values, credentials }, usage);
    // A value that is made from a credential is withheld as a whole, and only once a service asks for it.
    const value = interpolate(template, (used, isNeeded) => lookup(used, isNeeded) ?? values.get(used)?.value, where);
    const origins = [...usage.origins, ...(isPrivate ? [`${name} of your ${real}`] : [])];
    values.set(name, { value, origins, isMadeFromCredential: usage.withheld.size > 0 });
  }
  return { values, credentials, file: { path, isPrivate } };
}

/** A fresh clone has no .env, so its example stands in for it. */
export async function readEnvFile(repository: Repository, path: string): Promise<EnvFile | undefined> {
  const examples = /(^|\/)\.env$/.test(path) ? ENV_EXAMPLES.map((name) => join(path, "..", name)) : [];
  for (const candidate of [path, ...examples]) {
    const file = await locate(repository, candidate, "services");
    // A Python project may keep its virtual environment under this name.
    if (!file || file.isFolder) continue;
    const text = decodeText(await readLocated(repository, file, MOST_ENV_BYTES), file.path);
    return { file, assignments: parseEnvFile(text, file.path) };
  }
  return undefined;
}

export function newUsage(): Usage {
  return { origins: new Set(), unset: new Set(), withheld: new Set() };
}

/** The agent can read all that a service has, so no value may hold a credential, even as a part of a URL. */
export function holdsCredential(value: string, { credentials }: Variables): boolean {
  const isIn = (text: string) => (text.length < SHORTEST_REAL_KEY ? value === text : value.includes(text));
  return credentials.some((credential) => isIn(credential) || isIn(encodeURIComponent(credential)));
}

export function lookupIn(variables: Variables, usage: Usage): Lookup {
  return (name, isNeeded) => {
    const found = variables.values.get(name);
    if (found && (found.isMadeFromCredential || holdsCredential(found.value, variables))) {
      usage.withheld.add(name);
      return undefined;
    }
    for (const origin of found?.origins ?? []) usage.origins.add(origin);
    if (!found && isNeeded) usage.unset.add(name);
    return found?.value;
  };
}
