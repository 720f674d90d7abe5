import { existsSync } from "node:fs";
import { stat } from "node:fs/promises";
import { join, posix } from "node:path";
import { ifPresent, UsageError } from "../../base/errors.js";
import { shellWord } from "../../base/format.js";
import type { Emit } from "../../base/progress.js";
import { tryGit } from "../../git/git.js";
import { entriesOf, MODE } from "../../git/objects.js";
import type { Repository } from "../../git/repository.js";
import { agentCommands } from "../../run/agent-command.js";
import type { Project } from "../load/project.js";
import type { Plan } from "../plan/plan.js";

const DEPENDENCIES = /(^|\/)(node_modules|vendor|\.venv)\//;

/** Call it for a new sandbox only, since one that exists has files of its own. The runner looks again after setup. */
export async function checkCommands({ repository, hasOwnSetup }: Project, plan: Plan, emit: Emit): Promise<void> {
  const fault = await commandFault(repository, plan);
  if (!fault) return;
  if (!hasOwnSetup) throw fault;
  emit({ type: "warning", text: `${fault.message}. The run will end after setup, unless setup changes that` });
}

/** Why a command of the plan cannot start in a new sandbox, as far as the repository shows. */
export async function commandFault(repository: Repository, plan: Plan): Promise<UsageError | undefined> {
  for (const { key, program, script } of agentCommands(plan.run.work)) {
    const given = script ?? (program.includes("/") ? program : undefined);
    if (given === undefined) continue;
    const path = posix.normalize(given);
    if (/^(\/|\.\.(\/|$))|\/$/.test(path) || DEPENDENCIES.test(path)) continue;
    if (plan.run.setup.some((line) => line.includes(posix.basename(path)))) continue;
    const fault = await fileFault(repository, plan, path, script === undefined);
    if (fault) return new UsageError(`${key}: ${given} ${fault.what}`, { remedy: fault.remedy });
  }
  return undefined;
}

async function fileFault(repository: Repository, plan: Plan, path: string, mustExecute: boolean) {
  const { run, mount, withChanges } = plan;
  const entries = await entriesOf(repository, "HEAD", path.replace(/\/.*/, ""));
  const isIndirect = [...entries].some(
    ([name, { mode }]) => `${path}/`.startsWith(`${name}/`) && (mode === MODE.link || mode === MODE.submodule),
  );
  if (isIndirect) return undefined;

  const onDisk = await ifPresent(stat(join(repository.root, path)));
  const isIgnored = (await tryGit(repository, ["check-ignore", "--quiet", "--", path])).code === 0;
  const isFromDisk = mount || (withChanges && !isIgnored) || run.carry.some((file) => file.path === path);
  const committed = entries.get(path);
  const word = shellWord(path);
  if (isFromDisk ? onDisk : committed) {
    const isExecutable = isFromDisk ? ((onDisk?.mode ?? 0) & 0o100) !== 0 : committed?.mode === MODE.executable;
    if (isExecutable || !mustExecute) return undefined;
    const remedy = `Run: chmod +x ${word}${isFromDisk ? "" : ` && git add --chmod=+x ${word}, and commit that`}`;
    return { what: `is not executable${isFromDisk ? "" : " as it is committed"}`, remedy };
  }
  // An ignored file may be something that setup or an install script builds.
  if (isIgnored && (run.setup.length > 0 || existsSync(join(repository.root, "package.json")))) return undefined;
  if (!onDisk) return { what: "does not exist", remedy: `The command starts in ${repository.root}.` };
  return isIgnored
    ? { what: "is git-ignored, so it is not sent to the sandbox", remedy: "Name it under `carry` in sandbox.yaml." }
    : { what: "is not committed, so it is not sent to the sandbox", remedy: "Commit it, or pass --with-changes." };
}
