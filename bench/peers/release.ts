import { join } from "node:path";
import type { Project } from "../../tests/support/project.js";
import { builtRelease } from "../../tests/support/release.js";
import type { Sample } from "../measure.js";
import { smallProject } from "../ours.js";
import type { Bench } from "../part.js";
import { agentScript } from "../stamps.js";

/** The release fills a cache of compiled code in a command's first three runs. The warm-up round is the third. */
const EXTRA_WARM_UPS = 2;

/** The release as a contestant. It takes the same turn as today's code, in a repository of its own. */
export async function release(bench: Bench, turn: (project: Project) => Promise<Sample>) {
  const command = join(await builtRelease(), "dist/cli.js");
  const project = await smallProject(bench, agentScript("stamping"), "node-24", command);
  for (let run = 0; run < EXTRA_WARM_UPS; run++) await turn(project);
  return () => turn(project);
}
