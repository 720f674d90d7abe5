import { explain, SandboxError } from "../../../base/errors.js";
import { checkStillShared } from "../mounted.js";
import { restoreRepository } from "./backup.js";
import { clearLeftovers, position } from "./branch.js";
import { readRecord } from "./record.js";

/** Makes sure that git can work with what an agent left. Where the repository had to be restored, says why. */
export async function repairRepository(good: string): Promise<string | undefined> {
  checkStillShared();
  try {
    await clearLeftovers();
    await position(good, { thorough: true });
    return undefined;
  } catch (error) {
    if (!(error instanceof SandboxError)) throw error;
    checkStillShared();
    const aside = await restoreRepository(readRecord().branch);
    return `${explain(error)}\nThe repository was restored to the last good commit. What was left of it is in ${aside}.`;
  }
}
