import { execa } from "execa";
import type { Finding } from "../../engines/finding.js";
import { fail, isAtLeast, pass } from "../../engines/finding.js";

export async function examineGit(env: NodeJS.ProcessEnv): Promise<Finding> {
  const { failed, stdout } = await execa("git", ["--version"], { env, extendEnv: false, reject: false });
  if (failed) return fail("git", "not found", "Install git: https://git-scm.com/downloads");
  return isAtLeast(stdout, 2, 31) ? pass("git", stdout) : fail("git", stdout, "Install git 2.31 or later.");
}
