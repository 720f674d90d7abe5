import { readFile } from "node:fs/promises";
import { homedir } from "node:os";
import { isAbsolute, join } from "node:path";
import { ifPresent, messageOf, UsageError } from "../base/errors.js";

/** The user's own config, which holds for all their projects. It need not exist. */
export async function readUserFile(env: NodeJS.ProcessEnv): Promise<{ path: string; bytes: Buffer | undefined }> {
  const { XDG_CONFIG_HOME: given, HOME } = env;
  const path = join(given && isAbsolute(given) ? given : join(HOME || homedir(), ".config"), "sandbox", "config.yaml");
  const bytes = await ifPresent(readFile(path)).catch((cause) => {
    throw new UsageError(`cannot read ${path}`, { cause, detail: messageOf(cause) });
  });
  return { path, bytes };
}
