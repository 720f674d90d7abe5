import { assetTable, listsByName } from "../../../base/tables.js";
import type { GitFolder } from "../../../git/git.js";
import type { RiskyChange } from "../../../report/risks.js";
import { findNpmRegistry } from "../../load/npm-registry.js";
import { type RiskRules, riskyChanges } from "./find.js";

export const filesThatRun = assetTable("files-that-run", listsByName);

export function hostRiskRules(): RiskRules {
  return { filesThatRun: filesThatRun(), npmRegistry: () => findNpmRegistry(process.env) };
}

/** What to look at closely between two commits, by this machine's rules. */
export function findRiskyChanges(repository: GitFolder, from: string, to: string): Promise<RiskyChange[]> {
  return riskyChanges(repository, from, to, hostRiskRules());
}
