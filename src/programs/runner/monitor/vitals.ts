import type { Reply } from "../../../wire/requests.js";
import { git, revisionInput } from "../workspace/git.js";
import { outOfMemoryKills } from "./resource-limits.js";

/** The agent can make git hang, or leave it no memory. */
const DEADLINE_MS = 5_000;

/** `have` are the tips that the host has. This changes nothing, so it may run alongside other requests. */
export async function vitals(have: string[]): Promise<Reply<"vitals">> {
  const input = revisionInput(["HEAD"], have);
  const options = { input, signal: AbortSignal.timeout(DEADLINE_MS) };
  const [counted] = await Promise.allSettled([git(["rev-list", "--count", "--ignore-missing", "--stdin"], options)]);
  return { oomKills: outOfMemoryKills(), unfetched: counted.status === "fulfilled" ? Number(counted.value) : null };
}
