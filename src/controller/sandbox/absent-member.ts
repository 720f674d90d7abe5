import { SandboxError, UsageError } from "../../base/errors.js";
import { type Member, memberName } from "../../wire/members.js";
import type { BasicSandbox } from "./sandbox.js";

/** The error for a member that is not running: either the sandbox has no such member, or it is stopped. */
export async function absentMember({ engine, identity, name }: BasicSandbox, member: Member): Promise<SandboxError> {
  const members = [1, ...(await engine.members(identity))];
  if (!members.includes(member)) {
    return new UsageError(`${name} has no ${member === "checker" ? member : memberName(member)}`, {
      detail: `It has ${members.map(memberName).join(", ")}.`,
    });
  }
  const what = member === 1 ? name : `${memberName(member)} of ${name}`;
  const needs = member === 1 || member === "checker" ? "" : `\nOn a cluster, --parallel has to be at least ${member}.`;
  const remedy = `Start it with no run: sandbox up ${name} --no-loop${needs}`;
  return new SandboxError(`${what} is stopped`, { remedy });
}
