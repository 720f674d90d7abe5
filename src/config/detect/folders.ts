import { realpath } from "node:fs/promises";
import { posix } from "node:path";
import { USUAL_PATHS } from "../../backlog/files/index.js";
import { relativeTo, type Tree } from "../paths.js";
import { inAnyCase } from "../walk.js";
import type { Ci } from "./ci.js";
import { readScripts } from "./classify.js";
import type { Project } from "./files.js";
import { shellQuote } from "./job.js";
import { ownTests } from "./tests.js";
import { within, workspaceFolders } from "./workspaces.js";

// Projects in folders of the repository, such as backend/ and frontend/, which the root's setup does not install.

const MOST_FOLDERS = 6;
const MAIN_PART = /^(back-?end|front-?end|server|client|api|web|app|ui)$/;
const NOT_A_PROJECT =
  /(^|\/)(\..*|node_modules|vendor|third.party|(__)?(examples?|samples?|demos?|fixtures?|templates?|tests?|testdata|e2e|docs?|website|bench\w*|playgrounds?)(__)?)(\/|$)/i;

/** By its manifest, the layer that a folder needs and the setup step that installs its dependencies. */
const STACKS = [
  { manifest: "package.json", layer: undefined, step: "node-modules" },
  { manifest: "composer.json", layer: "php", step: "composer" },
  { manifest: "pyproject.toml", layer: "python", step: "python-packages" },
  { manifest: "requirements.txt", layer: "python", step: "python-packages" },
  { manifest: "go.mod", layer: "go", step: "go-modules" },
];

export type Subproject = { folder: string; layers: string[]; steps: string[] };

/** Those in which CI works, and those with tests: any where the root has none, and else only the main parts. */
export async function findSubprojects(project: Project, ci: Ci, layers: string[]): Promise<Subproject[]> {
  const hasTests = async (place: Project, all: string[]) =>
    (await ownTests(place, await readScripts(place), all)).length > 0;
  const members = await workspaceFolders(project);
  const manifests = [...project.tracked].filter((path) => STACKS.some(({ manifest }) => path.endsWith(`/${manifest}`)));
  const inCi = ci.commands.map(({ folder }) => folder);
  const isWanted = (await hasTests(project, layers))
    ? (folder: string) => MAIN_PART.test(folder)
    : (folder: string) => folder.split("/").length <= 3 && !NOT_A_PROJECT.test(folder);
  const nearby = manifests.map(posix.dirname).filter(isWanted);

  const found: Subproject[] = [];
  for (const folder of new Set([...inCi, ...nearby.sort()])) {
    if (folder === "." || members.includes(folder) || /\p{C}/u.test(folder)) continue;
    if (!inCi.includes(folder) && found.some((outer) => folder.startsWith(`${outer.folder}/`))) continue;
    const stacks = STACKS.filter(({ manifest }) => project.tracked.has(`${folder}/${manifest}`));
    const needed = stacks.flatMap(({ layer }) => layer ?? []);
    if (stacks.length === 0 || !(inCi.includes(folder) || (await hasTests(within(project, folder), needed)))) continue;
    if (found.length === MOST_FOLDERS) project.skipped.add(`the project in ${folder}`);
    else found.push({ folder, layers: needed, steps: [...new Set(stacks.map(({ step }) => step))] });
  }
  return found;
}

/** Runs the layers' own setup steps in the folder. */
export function installCommands({ folder, steps }: Subproject): string[] {
  return steps.map((step) => {
    const script = `/opt/sandbox/steps/${step}`;
    return `cd ${shellQuote(`./${folder}`)} && { ${script} check || ${script} run; }`;
  });
}

/** A sandbox takes its backlog from the root, which a user in a folder with its own backlog may not expect. */
export async function backlogHereWarning({ root }: Tree, cwd: string): Promise<string | undefined> {
  const folder = relativeTo(root, await realpath(cwd));
  const [path] = folder === "." ? [] : await inAnyCase(cwd, USUAL_PATHS);
  if (path === undefined || USUAL_PATHS.includes(`${folder}/${path}`)) return undefined;
  return `${folder}/${path} is not used, because the backlog is looked for in the repository's root. To work on it, add --tasks ${path}`;
}
