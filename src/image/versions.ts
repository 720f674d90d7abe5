import satisfies from "semver/functions/satisfies.js";
import minVersion from "semver/ranges/min-version.js";
import validRange from "semver/ranges/valid.js";
import * as z from "zod";
import { AGENTS } from "../agents/registry.js";
import { PROJECT_NODE_BIN } from "../wire/paths.js";
import { type Layer, parseLayer, part } from "./layers.js";

/** The Node of every image, on which the runner and the agent programs run. */
export const DEFAULT_NODE = "24";

/** The long-term releases by their names, in the order in which a range chooses among them. */
const LTS = new Map([
  ["krypton", "24"],
  ["jod", "22"],
  ["iron", "20"],
  ["hydrogen", "18"],
  ["gallium", "16"],
  ["fermium", "14"],
  ["erbium", "12"],
  ["dubnium", "10"],
]);

/**
 * The release for a version, range or alias, as the official images name it: `20`, `20.18`, `20.18.1`, `lts` or
 * `current`. It is as loose as the pin allows. Gives undefined for any other text.
 */
export function nodeRelease(wanted: string): string | undefined {
  const text = wanted.trim().toLowerCase();
  if (/^lts([/-](\*|latest))?$/.test(text)) return "lts";
  if (/^(node|latest|current|stable)$/.test(text)) return "current";
  const name = /^(?:lts[/-])?([a-z]{3,})$/.exec(text)?.[1];
  // A name that is newer than the list is a tag of the official images all the same.
  if (name) return LTS.get(name) ?? (text === name ? undefined : name);

  const range = validRange(text, { loose: true });
  const lowest = range === null ? null : minVersion(range);
  if (range === null || lowest === null || lowest.prerelease.length > 0) return undefined;
  const { major, minor, version } = lowest;
  const majors = [...LTS.values(), `${major}`];
  const newestOf = (release: string) => [...release.split("."), "999", "999"].slice(0, 3).join(".");
  return [...majors, `${major}.${minor}`].find((release) => satisfies(newestOf(release), range)) ?? version;
}

const EXACT = "expected an exact version, such as 2.1.358";
const version = z.string(EXACT).regex(/^\d+\.\d+\.\d+(-[A-Za-z0-9.-]+)?$/, EXACT);

const NODE = "expected a release of Node, such as 22, 22.11.0 or lts/jod";
const node = z
  .string(NODE)
  .refine((wanted) => nodeRelease(wanted) !== undefined, NODE)
  .meta({ type: ["string", "number"] });

export const MANAGERS = ["npm", "pnpm", "yarn", "bun"] as const;
export type Manager = (typeof MANAGERS)[number];
export type Tool = "node" | Manager;

const agentKeys = Object.fromEntries(AGENTS.flatMap(({ name, npmPackage }) => (npmPackage ? [[name, version]] : [])));

export const versionsSchema = z
  .strictObject({ ...agentKeys, node, npm: version, pnpm: version, yarn: version, bun: version })
  .partial();
export type Versions = z.infer<typeof versionsSchema>;

/** What the project's commands run on. `node` is a release as the official images name it; the managers' are exact. */
export type Toolchain = { node: string; managers: Partial<Record<Manager, string>>; env: Record<string, string> };

/** The project's tools are installed separately, so that the runner and the agents keep using the image's own. */
const PROJECT_MANAGERS = "/opt/project/managers";

/** The agents for which the config names a release. */
export function agentVersions(versions: Record<string, string | undefined> = {}) {
  return AGENTS.flatMap(({ name: program, npmPackage: name }) => {
    const release = versions[program];
    return name && release !== undefined ? { program, name, release } : [];
  });
}

/** A layer for each agent that is wanted at another version. They go last, so that all the others stay built. */
export function versionLayers(layers: Layer[], versions: Versions): Promise<Layer[]> {
  const installed = layers.flatMap((layer) => layer.npm);
  const changed = agentVersions(versions).filter(({ name, release }) =>
    installed.some((pinned) => pinned.startsWith(`${name}@`) && pinned !== `${name}@${release}`),
  );
  return Promise.all(
    changed.map(async ({ program, name, release }) => ({
      ...parseLayer(`${program}-version`, program, []),
      npm: [`${name}@${version.parse(release)}`],
      programs: [program],
      fragment: await part("npm-remove", { package: [name], program: [program] }),
    })),
  );
}

/** The layers for the project's Node and package managers, where those are not the ones that the image has. */
export async function toolchainLayers(layers: Layer[], { node, managers }: Toolchain): Promise<Layer[]> {
  const installed = layers.flatMap((layer) => layer.npm);
  const missing = MANAGERS.flatMap((program) => {
    const release = managers[program];
    if (release === undefined) return [];
    const name = program === "yarn" && !/^[01]\./.test(release) ? "@yarnpkg/cli-dist" : program;
    const npm = `${name}@${version.parse(release)}`;
    return installed.includes(npm) ? [] : { program, npm };
  });
  const managersLayer: Layer = {
    ...parseLayer("project-managers", "", []),
    npm: missing.map(({ npm }) => npm),
    npmPrefix: PROJECT_MANAGERS,
    programs: missing.map(({ program }) => program),
    path: [`${PROJECT_MANAGERS}/bin`],
  };
  const nodeLayer: Layer = {
    ...parseLayer("project-node", "", []),
    // The release is here so that it is part of the tag. The build names the image that it could get.
    stage: await part("node-stage", { release: [node] }),
    fragment: await part("node-copy"),
    path: [PROJECT_NODE_BIN],
  };
  return [...(missing.length > 0 ? [managersLayer] : []), ...(node === DEFAULT_NODE ? [] : [nodeLayer])];
}
