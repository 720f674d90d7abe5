import { isAbsolute, join, normalize, relative, resolve } from "node:path/posix";
import * as z from "zod";
import { sum } from "../../base/collections.js";
import { UsageError } from "../../base/errors.js";
import { size } from "../../base/format.js";
import { gitRecords } from "../../git/git.js";
import type { Repository } from "../../git/repository.js";
import { withCommittedLineEnds } from "../../git/sent-files.js";
import type { SentFile } from "../../wire/spec.js";
import { MAX_CARRY_BYTES } from "../carry.js";
import { type Located, locate, readLocated } from "../paths.js";
import { yesOrNo } from "../values.js";
import type { ComposeProject } from "./compose-files.js";
import { Definition, longOrShort } from "./definition.js";
import { Refusal } from "./refusals.js";
import type { Variables } from "./variables.js";

/** With a `path` from the repository's root, or a `content`, it is sent. With neither, it is a folder for data. */
export type Mount = { target: string; where: string; path?: string; content?: string; isReadOnly?: boolean };

const MOST_FILES = 2_000;
/** Such a file only keeps its folder in git. */
const PLACEHOLDER = /(^|\/)\.(gitkeep|gitignore|keep)$/;

const volumeSchema = longOrShort(
  z.object({ type: z.string(), source: z.string().nullish(), target: z.string(), read_only: yesOrNo.nullish() }),
  (short) => {
    const [, source, target = short] = /^((?:[a-z]:[\\/](?=.*:\/))?[^:]*):([^:]*)/i.exec(short) ?? [];
    // In `/data:ro`, the second word is a mode.
    if (source && !isAbsolute(target)) return { type: "volume", target: source };
    const read_only = `${/[:,]ro(,[^:]*)?$/.test(short)}`;
    return { type: source && /^[./~\\]|:/.test(source) ? "bind" : "volume", source, target, read_only };
  },
);
const referenceSchema = longOrShort(z.object({ source: z.string(), target: z.string().nullish() }), (source) => ({
  source,
}));

/** The service's `volumes` and `tmpfs`. A later one for the same place replaces an earlier. */
function volumesOf(service: Definition, { root }: Repository) {
  const volumes = service.items("volumes", volumeSchema).map(({ value, where, folder }) => {
    const { type, source, target } = value;
    const isNamedPath = type !== "volume" && type !== "tmpfs" && source;
    const path = isNamedPath ? relative(root, resolve(root, folder, source)) || "." : undefined;
    return { target, where, path, source: source ?? "", type, isReadOnly: value.read_only === true };
  });
  const temporary = service.items("tmpfs", z.string()).map(({ value, where }) => {
    return { target: value.replace(/:.*/, ""), where, path: undefined, source: "", type: "tmpfs" };
  });
  return [...new Map([...volumes, ...temporary].map((volume) => [volume.target, volume])).values()];
}

/** The files and folders that the service mounts, from the repository's root. */
export function mountedPaths(service: Definition, repository: Repository): string[] {
  return volumesOf(service, repository).flatMap(({ path }) => path ?? []);
}

/** The named volumes that several of these services mount, with the names of those. */
export function sharedVolumes(services: Definition[], repository: Repository): Map<string, string[]> {
  const users = new Map<string, string[]>();
  for (const service of services) {
    const named = volumesOf(service, repository).flatMap(({ type, source }) => (type === "volume" && source) || []);
    for (const volume of new Set(named)) users.set(volume, [...(users.get(volume) ?? []), service.name]);
  }
  return new Map([...users].filter(([, names]) => names.length > 1));
}

export function mountsOf(service: Definition, repository: Repository, project: ComposeProject, variables: Variables) {
  const volumes = volumesOf(service, repository).flatMap(({ source, type, ...mount }): Mount | [] => {
    const refuse = (why: string) => new Refusal(service, mount.where, why);
    // Every service has shared memory enough of its own.
    if (mount.target === "/dev/shm") return [];
    if (mount.path === undefined) return mount;
    if (type === "npipe" || /\.sock(et)?$/.test(source)) throw refuse(`a service may not have the socket ${source}`);
    if (type !== "bind") throw refuse(`a service may not have a mount of the type ${type}`);
    if (/^\.\.(\/|$)/.test(mount.path) || /^(~|\\|[a-z]:)/i.test(source)) {
      throw refuse(`a service may not have the host path ${source}, only files of the repository`);
    }
    if (mount.path === ".") throw refuse("a service may not have the whole repository");
    return mount;
  });
  const named = (["configs", "secrets"] as const).flatMap((kind) =>
    service.items(kind, referenceSchema).map(({ value: { source, target }, where }): Mount => {
      const entry = new Definition(source, project[kind].get(source) ?? [], variables);
      const place = { target: resolve(kind === "secrets" ? "/run/secrets" : "/", target ?? source), where };
      const file = entry.all("file", z.string()).at(-1);
      if (file) return { ...place, path: isAbsolute(file.value) ? file.value : join(file.folder, file.value) };
      const variable = entry.last("environment", z.string());
      const content = variable ? (service.lookup(variable, true) ?? "") : entry.last("content", z.string());
      if (content === undefined) throw new Refusal(service, where, `${source} has no file, content or environment`);
      for (const origin of entry.usage.origins) service.usage.origins.add(origin);
      for (const name of entry.usage.withheld) service.usage.withheld.add(name);
      return { ...place, content };
    }),
  );
  return [...volumes, ...named].map((mount) => ({ ...mount, target: checkTarget(mount) }));
}

function checkTarget({ target, where }: Mount): string {
  const path = normalize(target).replace(/\/$/, "");
  if (isAbsolute(path) && !/^\/(proc|sys|dev|\.sandbox[^/]*)(\/|$)/.test(path)) return path;
  throw new UsageError(`${where}: nothing can be mounted at ${JSON.stringify(target)}`);
}

/**
 * Reads what is to be sent. Of a folder, that is what git does not ignore, so the user's own data stays behind. `empty`
 * has the paths that yield no file, although the service would only read from them.
 */
export async function readMounts(repository: Repository, mounts: Mount[], env: NodeJS.ProcessEnv) {
  const result = { folders: [] as string[], targets: [] as string[], files: [] as SentFile[] };
  const sources: Located[] = [];
  const empty: string[] = [];
  // A mount inside another has to be placed after it.
  for (const mount of mounts.toSorted((a, b) => a.target.length - b.target.length)) {
    const { source, files } = await filesOf(repository, mount, env);
    sources.push(...files);
    if (sources.length > MOST_FILES || sum(sources.map((file) => file.size)) > MAX_CARRY_BYTES) {
      throw new UsageError(`${mount.where}: this is more than ${MOST_FILES} files or ${size(MAX_CARRY_BYTES)}`, {
        remedy: "Mount less, or put the files into the service's image.",
      });
    }
    if (files.length === 0 && mount.content === undefined) {
      result.folders.push(mount.target);
      if (mount.path && (mount.isReadOnly || /initdb\.d(\/|$)/.test(mount.target))) empty.push(mount.path);
      continue;
    }
    const number = `${result.targets.push(mount.target) - 1}`;
    const read: SentFile[] = [];
    for (const file of files) {
      const base64 = (await readLocated(repository, file, MAX_CARRY_BYTES)).toString("base64");
      read.push({ path: file.path, base64, executable: file.executable });
    }
    for (const file of await withCommittedLineEnds(repository, read, env)) {
      result.files.push({ ...file, path: join(number, source?.isFolder ? relative(source.real, file.path) : "") });
    }
    if (mount.content === undefined) continue;
    result.files.push({ path: number, base64: Buffer.from(mount.content).toString("base64"), executable: false });
  }
  return { ...result, sources, empty };
}

async function filesOf(repository: Repository, { path, target, where }: Mount, env: NodeJS.ProcessEnv) {
  const source = path === undefined ? undefined : await locate(repository, path, where);
  // Compose makes a missing folder, which then takes the service's data.
  if (path !== undefined && !source && /[^/]\.(?!d$)\w+$|^\/run\/secrets\//.test(target)) {
    throw new UsageError(`${where}: ${path} does not exist`, {
      remedy: "If it comes with the project's dependencies, install them on this machine first.",
    });
  }
  if (!source?.isFolder) return { source, files: source ? [source] : [] };
  const listing = ["ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", `:(literal)${source.real}`];
  const paths = [...new Set(await gitRecords(repository, listing, { env }))].filter((each) => !PLACEHOLDER.test(each));
  const found = await Promise.all(paths.slice(0, MOST_FILES + 1).map((each) => locate(repository, each, where)));
  return { source, files: found.flatMap((file) => (file && !file.isFolder ? file : [])) };
}
