import { readdir, realpath, stat } from "node:fs/promises";
import { homedir } from "node:os";
import { basename, join, sep } from "node:path";
import type { Folder, Plugins } from "../agents/description.js";
import { AGENTS } from "../agents/registry.js";
import type { Member } from "../base/archive.js";
import { ifPresent, messageOf } from "../base/errors.js";
import { size } from "../base/format.js";
import { sha256 } from "../base/hash.js";
import { isEnvFile } from "../git/sent-files.js";
import type { Extensions } from "../wire/extensions.js";
import { pathsBelow } from "./walk.js";

const MAX_FOLDER_BYTES = 128 * 2 ** 20;
/** Where logins are usually kept. A clone's .git/config may hold one too. */
const LEFT_OUT = /^(\.git|\.?credentials(\.json)?|auth\.json|\.npmrc|\.netrc)$/;

export type FoundExtensions = { extensions: Extensions; members: Member[]; names: string[]; warnings: string[] };
type File = Member & { size: number; mtimeMs: number };

/** The user's skills and plugins. Only their own folders are read, so logins and history cannot come along. */
export async function findExtensions(env: NodeJS.ProcessEnv, isWanted: boolean): Promise<FoundExtensions> {
  const home = env.HOME || homedir();
  const warnings: string[] = [];
  const orElse = <T>(what: string, read: Promise<T>, fallback: T) =>
    read.catch((error: unknown) => {
      warnings.push(`${what} cannot go into the sandbox: ${messageOf(error)}`);
      return fallback;
    });

  const skills: Promise<Folder[]>[] = [];
  const addSkills = (from: string, to: string) => skills.push(orElse(from, skillsIn(from, to), []));
  let plugins: Plugins = { folders: [], installed: {}, enabled: {}, marketplaces: {} };
  for (const agent of isWanted ? AGENTS : []) {
    if (!agent.home) continue;
    const agentHome = (agent.home.variable && env[agent.home.variable]) || join(home, agent.home.folder);
    addSkills(join(agentHome, "skills"), `${agent.home.folder}/skills`);
    if (agent.plugins) plugins = await orElse("your plugins", agent.plugins.find(agentHome), plugins);
  }
  if (isWanted) addSkills(join(home, ".agents", "skills"), ".agents/skills");
  const { folders, ...records } = plugins;

  const files: File[] = [];
  const found: Folder[] = [];
  for (const folder of [...(await Promise.all(skills)).flat(), ...folders]) {
    const inside = await orElse(folder.source, filesOf(folder), []);
    for (const file of inside) files.push(file);
    if (inside.length > 0) found.push(folder);
  }
  const hash = sha256(JSON.stringify([files, records]));
  const names = [...new Set(found.flatMap(({ title }) => title ?? []))];
  return { extensions: { hash, folders: found.map(({ name }) => name), ...records }, members: files, names, warnings };
}

async function skillsIn(from: string, to: string): Promise<Folder[]> {
  const names = ((await ifPresent(readdir(from))) ?? []).filter((name) => !name.startsWith(".")).sort();
  return names.map((name) => ({ source: join(from, name), name: `${to}/${name}`, title: name }));
}

/** The folder itself may be a link, as skills often are. A link inside it counts only if it leads to a file of its own. */
async function filesOf({ source, name }: Folder): Promise<File[]> {
  const root = await realpath(source);
  const files: File[] = [];
  let bytes = 0;
  const isLeftOut = (part: string) => LEFT_OUT.test(part) || isEnvFile(part);
  const paths = (await stat(root)).isDirectory()
    ? await pathsBelow(root, ".", { enters: (part) => !isLeftOut(part) })
    : [];
  for (const path of paths.filter((path) => !isLeftOut(basename(path)))) {
    const real = await ifPresent(realpath(join(root, path)));
    if (!real?.startsWith(root + sep) || real.slice(root.length).split(sep).some(isLeftOut)) continue;
    const info = await stat(real);
    if (!info.isFile()) continue;
    bytes += info.size;
    if (bytes > MAX_FOLDER_BYTES) throw new Error(`it holds more than ${size(MAX_FOLDER_BYTES)}`);
    files.push({ source: real, name: `${name}/${path}`, size: info.size, mtimeMs: info.mtimeMs });
  }
  return files;
}
