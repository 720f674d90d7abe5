import { explain, SandboxError } from "../../../base/errors.js";
import { assertMountNotHalted } from "../mounted.js";
import { restoreRepository } from "./backup.js";
import { clearStaleGitState, position } from "./branch.js";
import { readRecord } from "./record.js";

/** Makes sure that git can work with what an agent left. Where the repository had to be restored, says why. */
export async function repairRepository(good: string): Promise<string | undefined> {
  assertMountNotHalted();
  try {
    await clearStaleGitState();
    await position(good, { thorough: true });
    return undefined;
  } catch (error) {
    if (!(error instanceof SandboxError)) throw error;
    assertMountNotHalted();
    const aside = await restoreRepository(readRecord().branch);
    return `${explain(error)}\nThe repository was restored to the last good commit. What was left of it is in ${aside}.`;
  }
}
