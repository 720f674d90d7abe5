import { basename } from "node:path/posix";
import { countBy } from "../../../../base/collections.js";
import { globMatcher } from "../../../../run/checks/scope.js";
import type { Input, Output } from "../../operations.js";
import { storedObjects } from "../../workspace/lfs.js";
import { restsOn, withoutBacklog } from "../../workspace/record.js";
import { submoduleWork } from "../../workspace/submodules.js";
import { changedFiles, commitTree, type FileChange, withRenames } from "../../workspace/trees.js";
import { findHistoryRisks, textAt } from "./history.js";
import { findWeakenedTests, TEST_FILE } from "./tests.js";

const MAX_RISKS = 50;
/** More new files than this are seldom written by hand: they are dependencies, or a build's output. */
const MANY_FILES = 500;

export async function findRisks({ head, protect, sinceTree }: Input<"findRisks">): Promise<Output<"findRisks">> {
  const from = sinceTree ? await commitTree(sinceTree, [], "Before the agent") : restsOn();
  const to = sinceTree ? await commitTree(`${head}^{tree}`, [from], "After the agent") : head;
  const flags = [
    ...(await risksBetween(from, to, protect)),
    ...(await submoduleWork()).map(({ path }) => `the submodule ${path} has changes that are not in this branch`),
  ];
  return { flags, lfs: await storedObjects() };
}

/** What a human should look at in the commits between two points. The gravest comes first. */
async function risksBetween(from: string, to: string, protect: string[]): Promise<string[]> {
  const files = withoutBacklog(await changedFiles(from, to));
  const changes =
    files.length > MANY_FILES || files.some((file) => TEST_FILE.test(file)) ? await withRenames(from, to) : [];
  const isProtected = globMatcher(protect);
  const risks = [
    ...(await findHistoryRisks(from, to)),
    ...manyNewFiles(withoutBacklog(changes.flatMap(({ status, after }) => (status === "A" ? after : [])))),
    ...files.filter(isProtected).map((file) => `changed the protected file ${file}`),
    ...files.filter((file) => basename(file) === ".gitignore" && !isProtected(file)).map((file) => `changed ${file}`),
    ...(await weakenedTests(from, to, changes)),
  ];
  return risks.slice(0, MAX_RISKS);
}

function manyNewFiles(added: string[]): string[] {
  if (added.length <= MANY_FILES) return [];
  const folders = countBy(added.flatMap((path) => /^[^/]+\//.exec(path) ?? []));
  const [largest] = [...folders].sort((a, b) => b[1] - a[1]);
  return [`added ${added.length} files${largest ? `, ${largest[1]} of them in ${largest[0]}` : ""}`];
}

async function weakenedTests(from: string, to: string, changes: FileChange[]): Promise<string[]> {
  const isCase = (path: string) => /[._-](test|spec)\.\w+$|Test\.\w+$/.test(path);
  const risks: string[] = [];
  for (const { status, before, after } of changes) {
    if (risks.length >= MAX_RISKS) break;
    if (!TEST_FILE.test(before)) continue;
    if (status === "D" || !TEST_FILE.test(after) || (isCase(before) && !isCase(after))) {
      risks.push(`deleted the test file ${before}`);
      continue;
    }
    for (const how of findWeakenedTests(status === "A" ? "" : await textAt(from, before), await textAt(to, after)))
      risks.push(`${how} a test ${how === "deleted" ? "from" : "in"} ${after}`);
  }
  return risks;
}
