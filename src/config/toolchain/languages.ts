import coerce from "semver/functions/coerce.js";
import intersects from "semver/ranges/intersects.js";
import validRange from "semver/ranges/valid.js";
import { parse as parseToml, TomlError } from "smol-toml";
import * as z from "zod";
import { oneLine } from "../../base/format.js";
import type { Progress } from "../../base/progress.js";
import { isOwnLayer } from "../own-layers.js";
import type { Tree } from "../paths.js";
import { firstFile } from "../project-files.js";
import type { Settings } from "../schema.js";
import { readToolVersions, readVersionFile } from "./pins.js";

/** By layer, the one release that Debian 13 has. */
export const RELEASES = { php: "8.4", python: "3.13", go: "1.24" };

/** `isRequired`: the installer refuses another release. */
type Pin = { source: string; wanted: string | undefined; isRequired?: boolean };

const text = z.string().optional().catch(undefined);
const section = <Shape extends z.ZodRawShape>(shape: Shape) => z.object(shape).optional().catch(undefined);
const composerSchema = section({
  require: section({ php: text }),
  config: section({ platform: section({ php: text }) }),
});
const pyprojectSchema = section({
  project: section({ "requires-python": text }),
  tool: section({ poetry: section({ dependencies: section({ python: text }) }) }),
});

/** Says where the project pins a PHP, Python or Go that these layers do not have. */
export async function languageNotices(tree: Tree, layers: string[], config: Settings): Promise<Progress[]> {
  const tools = await readToolVersions(tree);
  const toolPin = (...names: string[]): Pin => ({
    source: ".tool-versions",
    wanted: names.map((name) => tools.get(name)).find(Boolean),
  });
  // A layer of the user's own that is named after a language is taken to bring the right release.
  const uses = (language: string) =>
    layers.includes(language) && !layers.some((name) => isOwnLayer(name) && name.split(/[^a-z]+/).includes(language));
  return [
    ...(uses("php") ? await phpNotices(tree, toolPin("php")) : []),
    ...(uses("python") ? await pythonNotices(tree, toolPin("python")) : []),
    ...(uses("go") ? await goNotices(tree, toolPin("golang", "go"), config) : []),
  ];
}

async function phpNotices(tree: Tree, toolPin: Pin): Promise<Progress[]> {
  const manifest = composerSchema.parse(await readData(tree, "composer.json", JSON.parse));
  const platform = manifest?.config?.platform?.php;
  return unmet("PHP", RELEASES.php, "composer", [
    // Composer holds the requirement against the platform, where one is set.
    { source: "composer.json", wanted: manifest?.require?.php, isRequired: platform === undefined },
    { source: "config.platform in composer.json", wanted: platform },
    await versionFile(tree, ".php-version"),
    toolPin,
  ]);
}

async function pythonNotices(tree: Tree, toolPin: Pin): Promise<Progress[]> {
  const pyproject = pyprojectSchema.parse(await readData(tree, "pyproject.toml", parseToml));
  const required = pyproject?.project?.["requires-python"] ?? pyproject?.tool?.poetry?.dependencies?.python;
  const usesUv = (await firstFile(tree, ["uv.lock"])) !== undefined;
  return unmet("Python", RELEASES.python, "python", [
    { source: "pyproject.toml", wanted: required, isRequired: true },
    { ...(await versionFile(tree, ".python-version")), isRequired: usesUv },
    toolPin,
  ]);
}

/** Go downloads a newer release by itself, and takes go.mod's lines as a minimum. */
async function goNotices(tree: Tree, toolPin: Pin, { env, network }: Settings): Promise<Progress[]> {
  const chosen = env?.GOTOOLCHAIN ?? "auto";
  if (chosen.startsWith("go")) return [];
  const source = (await firstFile(tree, ["go.work"])) ? "go.work" : "go.mod";
  const newer = (await readVersionFile(tree, source))
    .flatMap(([key, value]) => (key === "go" || key === "toolchain" ? (coerce(value) ?? []) : []))
    .filter(({ major, minor }) => admits(`>=${major}.${minor}`, RELEASES.go, "composer") === false)
    .sort((a, b) => b.compare(a))[0];
  if (newer) {
    const asks = `${source} asks for Go ${newer.version}, and the image has ${RELEASES.go}`;
    const obstacle = chosen.endsWith("auto")
      ? network?.defaults === false && "`network.defaults: false`"
      : "GOTOOLCHAIN";
    return obstacle
      ? [{ type: "warning", text: `${asks}. ${obstacle} may keep Go from downloading it, and then setup fails` }]
      : [{ type: "info", text: `${asks}, so Go downloads it from its module proxy` }];
  }
  const pinned = coerce(toolPin.wanted);
  if (!pinned || `${pinned.major}.${pinned.minor}` === RELEASES.go) return [];
  const asks = `${toolPin.source} asks for Go ${pinned.version}, but the run uses ${RELEASES.go}`;
  return [{ type: "warning", text: `${asks}. To download it, set \`env: { GOTOOLCHAIN: go${pinned.version} }\`` }];
}

function unmet(language: string, release: string, syntax: Syntax, pins: Pin[]): Progress[] {
  const missed = pins.filter(({ wanted }) => wanted !== undefined && admits(wanted, release, syntax) === false);
  if (missed.length === 0) return [];
  const asked = missed.map(({ source, wanted = "" }) => `${oneLine(wanted, 40)} (${source})`).join(" and ");
  const outcome = missed.some(({ isRequired }) => isRequired) ? "so setup is likely to fail" : "which the run uses";
  const text = `the project asks for ${language} ${asked}, but the built-in layer has only ${release}, ${outcome}`;
  return [{ type: "warning", text: `${text}. A layer of your own can bring another: see docs/reference/layers.md` }];
}

async function versionFile(tree: Tree, source: string): Promise<Pin> {
  return { source, wanted: (await readVersionFile(tree, source))[0]?.[0]?.replace(/^(c?python|php)[-@]?/, "") };
}

/** A broken manifest pins nothing. Setup says what is wrong with it. */
async function readData(tree: Tree, path: string, parse: (text: string) => unknown): Promise<unknown> {
  const file = await firstFile(tree, [path]);
  try {
    return file && parse(file.text);
  } catch (error) {
    if (error instanceof SyntaxError || error instanceof TomlError) return undefined;
    throw error;
  }
}

// The version constraints of Composer and of Python, in terms of npm's ranges.

type Syntax = "composer" | "python";

/** Whether some patch of a release, such as 8.4, meets the constraint. Undefined where that cannot be read. */
export function admits(constraint: string, release: string, syntax: Syntax): boolean | undefined {
  const alternatives = constraint.split(/\|+/).map((alternative) => {
    const terms = alternative.replace(/([<>=!~^]) +/g, "$1").split(/[\s,]+/);
    const ranges = terms.filter(Boolean).map((term) => rangeOf(term, syntax));
    return ranges.every((range) => validRange(range) !== null)
      ? ranges.every((range) => intersects(range, `${release}.x`))
      : undefined;
  });
  return alternatives.includes(undefined) ? undefined : alternatives.includes(true);
}

function rangeOf(term: string, syntax: Syntax): string {
  const [, operator = "", version, wildcard] = /^([<>=!~^]*)v?(\d+(?:\.\d+){0,2})(\.[*x])?/.exec(term) ?? [];
  if (version === undefined) return term;
  const parts = version.split(".").length;
  if (operator === "!=") return wildcard ? `<${version} || >${version}` : "*";
  // In both, the last number that is given may rise. Poetry's ~ is npm's.
  if (operator === (syntax === "composer" ? "~" : "~=")) return `${parts < 3 ? "^" : "~"}${version}`;
  // For npm, >8.4 would leave out 8.4.1.
  if (operator === ">" || operator === "<=") return `${operator}${[version, "0", "0"].slice(0, 4 - parts).join(".")}`;
  return `${operator.replace(/^=+$/, "")}${version}`;
}
