import { bareRun, beside, interleave, inUnits, MOST_START_TIMES_RELEASE, named } from "../measure.js";
import { smallProject, timeStart } from "../ours.js";
import type { Part } from "../part.js";
import { composeRecipe } from "../peers/compose.js";
import { engineFloor } from "../peers/floor.js";
import { release } from "../peers/release.js";
import { SANDCASTLE_VERSION, sandcastle } from "../peers/sandcastle.js";
import { agentScript } from "../stamps.js";

/** Its first act needs Postgres and the project's database. */
const ASKS_POSTGRES = "/usr/lib/postgresql/17/bin/psql --command 'select 1'\n";

export const start: Part = {
  name: "start",
  about: "a new sandbox, from the command to the agent's start, beside the peers; and their time between iterations",
  async run(bench) {
    const agent = agentScript("stamping");
    const node = await smallProject(bench, agent, "node-24");
    const php = await smallProject(bench, agent.replace(/^echo "began.*\n/m, `$&${ASKS_POSTGRES}`), "php-8.4");
    const compose = await composeRecipe(bench);
    const ms = await interleave(bench.rounds, [
      bareRun,
      named("node", () => timeStart(node)),
      named("release", await release(bench, timeStart)),
      named("sandcastle", await sandcastle(bench, 4)),
      named("php", () => timeStart(php)),
      named("compose", () => compose("--timeout=0")),
      named("floor", await engineFloor(bench)),
    ]);
    const row = (what: string, name: string) => inUnits(what, ms(name), ms("unit"));
    return [
      beside("To the agent's start", ms("node.start"), "the release", ms("release.start"), MOST_START_TIMES_RELEASE),
      beside("To the agent's start", ms("node.start"), "Sandcastle", ms("sandcastle.start")),
      row("To the agent's start: `node-24`", "node.start"),
      row("To the agent's start: `php-8.4`, Postgres ready", "php.start"),
      row(`To the agent's start: Sandcastle ${SANDCASTLE_VERSION}, no proxy`, "sandcastle.start"),
      row("To the agent's start: Compose, no clone or setup", "compose.start"),
      row("To the agent's start: the Engine API's floor", "floor.start"),
      row("Between iterations: Sandcastle", "sandcastle.between"),
      row("Between iterations: one `docker compose exec`", "compose.between"),
      row("Between iterations: one exec of the Engine API", "floor.between"),
    ];
  },
};
