import assert from "node:assert/strict";
import type { Project } from "../../tests/support/project.js";
import { bareRun, beside, interleave, inUnits, MOST_TIMES_RELEASE, named, timed } from "../measure.js";
import { firstRun, newName, runningParts, smallProject } from "../ours.js";
import type { Part } from "../part.js";
import { composeRecipe } from "../peers/compose.js";
import { engineFloor } from "../peers/floor.js";
import { release } from "../peers/release.js";
import { cli } from "../project.js";
import { agentScript } from "../stamps.js";

export const down: Part = {
  name: "down",
  about: "`down` after a run, with an uncommitted change to bring back, beside the release and the peers",
  async run(bench) {
    const project = await smallProject(bench, agentScript("stamping"));
    const ms = await interleave(bench.rounds, [
      bareRun,
      named("ours", () => timeDown(project)),
      named("release", await release(bench, timeDown)),
      named("floor", await engineFloor(bench)),
    ]);
    // Compose waits ten seconds for each container, so one turn is enough.
    const compose = await (await composeRecipe(bench))();
    return [
      beside("`down`", ms("ours.down"), "the release", ms("release.down"), MOST_TIMES_RELEASE),
      inUnits("`down`", ms("ours.down"), ms("unit")),
      inUnits("Tear-down: Compose", compose.down, ms("unit")),
      inUnits("Tear-down: the Engine API's floor", ms("floor.down"), ms("unit")),
    ];
  },
};

async function timeDown(project: Project) {
  const name = newName();
  await firstRun(project, name);
  await cli(project, ["exec", name, "--", "touch", "uncommitted"]);
  const down = await timed(() => cli(project, ["down", name]));
  assert.deepEqual(await runningParts(project, name), []);
  await project.git("cat-file", "-e", `refs/sandbox/${name}/wip:uncommitted`);
  await cli(project, ["rm", name]);
  return { down };
}
