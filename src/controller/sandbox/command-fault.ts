import { existsSync } from "node:fs";
import { stat } from "node:fs/promises";
import { join, posix } from "node:path";
import { ifPresent, UsageError } from "../../base/errors.js";
import { shellWord } from "../../base/format.js";
import { tryGit } from "../../git/git.js";
import { entriesOf, MODE } from "../../git/objects.js";
import { agentCommands } from "../../run/agent-command.js";
import type { Plan } from "../plan/plan.js";

const DEPENDENCIES = /(^|\/)(node_modules|vendor|\.venv)\//;

/** Why a command of the plan cannot start in a new sandbox, as far as the repository shows. */
export async function commandFault(plan: Plan): Promise<UsageError | undefined> {
  for (const { key, program, script } of agentCommands(plan.spec.work)) {
    const given = script ?? (program.includes("/") ? program : undefined);
    if (given === undefined) continue;
    const path = posix.normalize(given);
    if (/^(\/|\.\.(\/|$))|\/$/.test(path) || DEPENDENCIES.test(path)) continue;
    if (plan.spec.setup.some((line) => line.includes(posix.basename(path)))) continue;
    const fault = await fileFault(plan, path, script === undefined);
    if (fault) return new UsageError(`${key}: ${given} ${fault.what}`, { remedy: fault.remedy });
  }
  return undefined;
}

async function fileFault(plan: Plan, path: string, mustExecute: boolean) {
  const { repository, spec, mount, withChanges } = plan;
  const entries = await entriesOf(repository, "HEAD", path.replace(/\/.*/, ""));
  const isIndirect = [...entries].some(
    ([name, { mode }]) => `${path}/`.startsWith(`${name}/`) && (mode === MODE.link || mode === MODE.submodule),
  );
  if (isIndirect) return undefined;

  const onDisk = await ifPresent(stat(join(repository.root, path)));
  const isIgnored = (await tryGit(repository, ["check-ignore", "--quiet", "--", path])).code === 0;
  const isFromDisk = mount || (withChanges && !isIgnored) || spec.carry.some((file) => file.path === path);
  const committed = entries.get(path);
  const word = shellWord(path);
  if (isFromDisk ? onDisk : committed) {
    const isExecutable = isFromDisk ? ((onDisk?.mode ?? 0) & 0o100) !== 0 : committed?.mode === MODE.executable;
    if (isExecutable || !mustExecute) return undefined;
    const remedy = `Run: chmod +x ${word}${isFromDisk ? "" : ` && git add --chmod=+x ${word}, and commit that`}`;
    return { what: `is not executable${isFromDisk ? "" : " as it is committed"}`, remedy };
  }
  // An ignored file may be something that setup or an install script builds.
  if (isIgnored && (spec.setup.length > 0 || existsSync(join(repository.root, "package.json")))) return undefined;
  if (!onDisk) return { what: "does not exist", remedy: `The command starts in ${repository.root}.` };
  return isIgnored
    ? { what: "is git-ignored, so it is not sent to the sandbox", remedy: "Name it under `carry` in sandbox.yaml." }
    : { what: "is not committed, so it is not sent to the sandbox", remedy: "Commit it, or pass --with-changes." };
}
