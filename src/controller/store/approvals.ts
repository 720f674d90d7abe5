import { readFile } from "node:fs/promises";
import { join } from "node:path";
import writeFileAtomic from "write-file-atomic";
import * as z from "zod";
import { ifPresent, messageOf, UsageError } from "../../base/errors.js";
import type { Repository } from "../../git/repository.js";

/** Shows the user what is new, and gives their answer. */
export type Approve = (lines: string[]) => Promise<boolean>;

const approvalsSchema = z.object({ version: z.literal(1), approved: z.array(z.string()) });

/** In the git directory, which no clone, merge or agent can write. */
function approvalsFile({ gitDir }: Repository): string {
  return join(gitDir, "sandbox", "approvals.json");
}

async function approvedLines(repository: Repository): Promise<string[]> {
  const file = approvalsFile(repository);
  try {
    const text = await ifPresent(readFile(file, "utf8"));
    return text === undefined ? [] : approvalsSchema.parse(JSON.parse(text)).approved;
  } catch (cause) {
    throw new UsageError(`cannot read the approvals in ${file}`, {
      cause,
      detail: cause instanceof z.ZodError ? "It is damaged, or from a newer release." : messageOf(cause),
      remedy: "Delete the file, and you will be asked again.",
    });
  }
}

export async function unapproved(repository: Repository, lines: string[]): Promise<string[]> {
  if (lines.length === 0) return [];
  const approved = new Set(await approvedLines(repository));
  return lines.filter((line) => !approved.has(line));
}

/** Returns only once the user has approved every line, now or earlier. */
export async function requireApproval(repository: Repository, lines: string[], approve: Approve): Promise<void> {
  const fresh = await unapproved(repository, lines);
  if (fresh.length === 0) return;
  if (!(await approve(fresh))) {
    throw new UsageError("sandbox.yaml reaches past the walls, and that is not approved", {
      detail: fresh.map((line) => `- ${line}`).join("\n"),
      remedy: "If you want all of this, approve it in a terminal, or run the command again with --trust.",
    });
  }
  const approved = [...new Set([...(await approvedLines(repository)), ...fresh])];
  await writeFileAtomic(approvalsFile(repository), `${JSON.stringify({ version: 1, approved }, null, 2)}\n`);
}
