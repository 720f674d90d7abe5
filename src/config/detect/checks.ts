import { oneLine } from "../../base/format.js";
import type { CheckConfig } from "../schema.js";
import type { Ci, Taken } from "./ci.js";
import { type Purpose, purposeOfTool, readScripts, toolsOf } from "./classify.js";
import type { Project } from "./files.js";
import { shellQuote } from "./job.js";
import { laravelAssets, ownBuild, ownLinters, ownTests } from "./tests.js";
import { within } from "./workspaces.js";

const MOST_INFERRED = 12;
/** What the tests need comes first. Files that git ignores, such as a build, stay from one check to the next. */
const ORDER: Purpose[] = ["build", "migrate", "test", "lint"];

type Candidate = Pick<Taken, "text" | "folder" | "purpose"> & { isOwn?: boolean };

export function inFolder({ text, folder }: Pick<Taken, "text" | "folder">): string {
  return folder === "." ? text : `cd ${shellQuote(folder.startsWith("-") ? `./${folder}` : folder)} && ${text}`;
}

/**
 * The root's own tests, and as inferred checks whatever else CI runs and the tests of `folders`. None has `when`, since
 * a template or an SQL file can break a test as well as code can.
 */
export async function detectChecks(
  project: Project,
  ci: Ci,
  layers: string[],
  folders: string[],
): Promise<CheckConfig[]> {
  const candidates: Candidate[] = [];
  for (const folder of [".", ...folders]) {
    const place = within(project, folder);
    const scripts = await readScripts(place);
    const add = (purpose: Purpose, texts: string[]) =>
      candidates.push(...texts.map((text) => ({ text, folder, purpose, isOwn: purpose === "test" && folder === "." })));
    const assets = await laravelAssets(place);
    const tests = await ownTests(place, scripts, layers);
    const withAssets = (run: string) => (assets && /^(composer|vendor|make)/.test(run) ? `${assets} && ${run}` : run);
    add("test", tests.map(withAssets));
    // Where CI does not show it, a workspace's packages are taken to need each other's build. Without tests, it is a check.
    const needsBuild = !ci.hasTests && (tests.length === 0 || scripts.members.size > 0);
    if (needsBuild) add("build", await ownBuild(place, scripts));
    if (!ci.commands.some((command) => command.purpose === "lint"))
      add("lint", await ownLinters(place, scripts, layers));
  }
  const distinct = await withoutRepeats(project, [
    ...candidates,
    ...ci.commands.filter(({ purpose }) => purpose !== "prepare"),
  ]);
  const surplus = distinct.filter(({ isOwn }) => !isOwn).slice(MOST_INFERRED);
  for (const { text } of surplus) project.skipped.add(`\`${oneLine(text, 50)}\` (there are enough checks)`);
  return distinct
    .filter((candidate) => !surplus.includes(candidate))
    .sort((a, b) => ORDER.indexOf(a.purpose) - ORDER.indexOf(b.purpose))
    .map((candidate) => ({ run: inFolder(candidate), ...(!candidate.isOwn && { inferred: true }) }));
}

/** Leaves out a command whose work the earlier ones do. A test runner counts as the same whatever its options. */
async function withoutRepeats(project: Project, candidates: Candidate[]): Promise<Candidate[]> {
  const done = new Set<string>();
  const kept: Candidate[] = [];
  for (const candidate of candidates) {
    const { text, folder, purpose, isOwn } = candidate;
    const scripts = await readScripts(within(project, folder));
    const tools = text.split(" && ").flatMap((part) => toolsOf(part, scripts));
    const work = tools.map((tool) => `${folder}: ${identity(tool)}`);
    const runners = tools
      .filter((tool) => purposeOfTool(tool) === "test")
      .map((tool) => `${folder}: ${identity(tool)}`);
    // Beside other tests, a script that is only named like one may do anything.
    const isExtraTest = purpose === "test" && kept.some((other) => other.purpose === "test" && other.folder === folder);
    if (!isOwn && (isExtraTest ? runners : work).every((each) => done.has(each))) continue;
    for (const each of work) done.add(each);
    kept.push(candidate);
  }
  return kept;
}

function identity(tool: string): string {
  if (purposeOfTool(tool) !== "test") return tool.replace(/^(p?npm|yarn|bun) (run )?/, "");
  return /^(phpunit|pest|paratest|artisan)/.test(tool) ? "phpunit" : tool.replace(/ .*/s, "");
}
