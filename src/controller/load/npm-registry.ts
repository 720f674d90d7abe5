import { existsSync } from "node:fs";
import { mkdir, readFile } from "node:fs/promises";
import { homedir } from "node:os";
import { dirname, join, parse } from "node:path";
import writeFileAtomic from "write-file-atomic";
import * as z from "zod";
import { hasCode } from "../../base/errors.js";

/** The registry in the user's own npm config. A project's .npmrc has no say: it may be a stranger's. */
export async function findNpmRegistry(given: NodeJS.ProcessEnv): Promise<string | undefined> {
  const env = await withoutProjectSettings(given);
  const home = env.HOME || homedir();
  const userConfig = env.npm_config_userconfig || env.NPM_CONFIG_USERCONFIG || join(home, ".npmrc");
  return env.npm_config_registry || env.NPM_CONFIG_REGISTRY || (await registryIn(userConfig, env)) || askNpm(env, home);
}

/** Under `npx` and `npm run`, npm has copied the project's settings into the environment. */
async function withoutProjectSettings(env: NodeJS.ProcessEnv): Promise<NodeJS.ProcessEnv> {
  const project = env.npm_config_local_prefix;
  if (!project || !(await readOrEmpty(join(project, ".npmrc")))) return env;
  return Object.fromEntries(Object.entries(env).filter(([name]) => !name.startsWith("npm_config_")));
}

async function registryIn(file: string, env: NodeJS.ProcessEnv): Promise<string | undefined> {
  const last = [...(await readOrEmpty(file)).matchAll(/^[ \t]*registry[ \t]*=[ \t]*["']?([^\s"';#]+)/gm)].at(-1);
  return last?.[1]?.replace(/\$\{(\w+)\}/g, (_, name: string) => env[name] ?? "");
}

const answerSchema = z.object({ registry: z.url(), globalconfig: z.string(), stamp: z.string() });

/** npm takes a quarter of a second to start, so its answer is kept until its global config, or Node, changes. */
async function askNpm(env: NodeJS.ProcessEnv, home: string): Promise<string | undefined> {
  const cache = join(env.XDG_CACHE_HOME || join(home, ".cache"), "sandbox", "npm-registry");
  const stampOf = async (globalconfig: string) => `${process.execPath} ${await registryIn(globalconfig, env)}`;
  const kept = answerSchema.safeParse(pairs(await readOrEmpty(cache))).data;
  if (kept && kept.stamp === (await stampOf(kept.globalconfig))) return kept.registry;

  const { execa } = await import("execa");
  const options = { env, extendEnv: false, cwd: parse(home).root, reject: false, timeout: 20_000 };
  const { failed, stdout } = await execa("npm", ["config", "get", "registry", "globalconfig", "--global"], options);
  const { registry, globalconfig } = pairs(failed ? "" : stdout);
  if (!registry || !globalconfig) return undefined;
  // An address with a login in it is not written down.
  if (existsSync(home) && !registry.includes("@"))
    await keep(cache, `${stdout}\nstamp=${await stampOf(globalconfig)}\n`);
  return registry;
}

async function keep(file: string, content: string): Promise<void> {
  try {
    await mkdir(dirname(file), { recursive: true });
    await writeFileAtomic(file, content);
  } catch (error) {
    if (!hasCode(error, "EACCES", "EROFS", "EPERM")) throw error;
  }
}

function pairs(text: string): Record<string, string | undefined> {
  return Object.fromEntries([...text.matchAll(/^(\w+)=(.*)$/gm)].map(([, name, value]) => [name, value]));
}

/** As for npm, a file that cannot be read says nothing. */
function readOrEmpty(file: string): Promise<string> {
  return readFile(file, "utf8").catch((error: unknown) => {
    if (hasCode(error, "ENOENT", "ENOTDIR", "EACCES", "EPERM", "EISDIR")) return "";
    throw error;
  });
}
