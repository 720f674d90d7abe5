import { existsSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { TRACKER_NAMES } from "../backlog/trackers/registry.js";
import { UsageError } from "../base/errors.js";
import type { Repository } from "../git/repository.js";
import { layerNames, templateNames } from "../image/templates.js";
import { mergeSettings } from "./merge.js";
import { parseSettings } from "./parse.js";
import { locate, readLocated } from "./paths.js";
import { type Settings, settingsSchema } from "./schema.js";
import { readUserFile } from "./user-file.js";
import { MOST_YAML_BYTES } from "./yaml.js";

export const PROJECT_FILE = "sandbox.yaml";
const MISSPELLED_FILE = /^sandbox\.ya?ml(?:\.txt)?$/i;

/** Both files as one. Each is also kept apart, because only the user's own is trusted. */
export type Config = Settings & {
  user: Settings;
  project: Settings;
  /** The names of trackers that mean a path in this repository. */
  pathNames?: string[];
};

/** Without a repository, the user's file alone. */
export async function loadConfig(repository: Repository | undefined, env: NodeJS.ProcessEnv): Promise<Config> {
  const [templates, layers] = await Promise.all([templateNames(), layerNames()]);
  const schema = (isUsersOwn: boolean) => settingsSchema({ templates, layers }, isUsersOwn);
  const home = env.HOME || homedir();
  const { path: userFile, bytes: userBytes } = await readUserFile(env);
  const user: Settings = userBytes ? parseSettings(userBytes, userFile, schema(true)) : {};
  // A company's CA serves all of the user's projects, so it may lie anywhere.
  const expanded = (path: string) => path.replace(/^~(?=\/)/, () => home);
  if (user.network?.ca) user.network.ca = user.network.ca.map((path) => resolve(dirname(userFile), expanded(path)));

  const projectBytes = repository && (await readProjectFile(repository));
  const project: Settings = projectBytes ? parseSettings(projectBytes, PROJECT_FILE, schema(false)) : {};
  // Release 0.1.0 read every name but github as a path. So a path that exists still wins over a tracker with no settings.
  const pathNames = TRACKER_NAMES.filter(
    (name) =>
      name !== "github" && !user[name] && !project[name] && repository && existsSync(join(repository.root, name)),
  );
  for (const settings of [user, project]) settings.tasks &&= asPathIfMeant(settings.tasks, { pathNames });
  return { ...mergeSettings(user, project), user, project, ...(pathNames.length > 0 && { pathNames }) };
}

/** A value of `tasks`, written so that it cannot be taken for a tracker if it means a path. */
export function asPathIfMeant(tasks: string, { pathNames }: Pick<Config, "pathNames">): string {
  return pathNames?.includes(tasks) ? `./${tasks}` : tasks;
}

async function readProjectFile(repository: Repository): Promise<Buffer | undefined> {
  const file = await locate(repository, PROJECT_FILE, "the project's config");
  if (file) return readLocated(repository, file, MOST_YAML_BYTES);
  const misspelled = (await readdir(repository.root)).find(
    (name) => name !== PROJECT_FILE && MISSPELLED_FILE.test(name),
  );
  if (!misspelled) return undefined;
  // Running without the limits and checks that it holds would be worse than stopping.
  throw new UsageError(`${misspelled} is not read`, { remedy: `Rename it to ${PROJECT_FILE}.` });
}
