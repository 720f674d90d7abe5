import assert from "node:assert/strict";
import { iterate, SMALL_WORK, timedAgent } from "../iterations.js";
import { bareRun, interleave, inUnits, median } from "../measure.js";
import type { Part } from "../part.js";
import { benchProject, checklist, sourceFiles } from "../project.js";

const ITERATIONS = 4;
const COMMITS = `${SMALL_WORK}; sed -i "s/ ] $SANDBOX_TASK_ID$/x] $SANDBOX_TASK_ID/" PROGRESS.md; git add -A; git commit -qm Work`;

const CASES = [
  { what: "the agent commits", files: 20, work: COMMITS, checks: [] },
  { what: "the runner commits", files: 20, work: SMALL_WORK, checks: [] },
  { what: "the agent commits, around a check", files: 20, work: COMMITS, checks: ["true"] },
  { what: "20,000 files, the agent commits", files: 20_000, work: COMMITS, checks: [] },
  { what: "20,000 files, the runner commits", files: 20_000, work: SMALL_WORK, checks: [] },
  {
    what: "20,000 files, the agent commits, around a check",
    files: 20_000,
    work: COMMITS,
    checks: ["true"],
  },
];

export const between: Part = {
  name: "between",
  about: "from one agent's exit to the next one's start, less the time that checks run",
  isLong: true,
  async run(bench) {
    const contestants = [];
    for (const { what, files, work, checks } of CASES) {
      const project = await benchProject(bench, timedAgent(work), {
        files: { ...sourceFiles(files), "PROGRESS.md": checklist(ITERATIONS * (bench.rounds + 2)) },
        config: { checks },
      });
      contestants.push(bareRun, async () => {
        const { gaps, events } = await iterate(project, ITERATIONS);
        const ran = events
          .filter((event) => event.type === "check.finished")
          .filter(({ phase }) => phase === "iteration");
        assert.equal(ran.length, checks.length * ITERATIONS);
        return { [what]: median(gaps.map((gap, index) => gap - (ran[index]?.ms ?? 0))) };
      });
    }
    const ms = await interleave(bench.rounds, contestants);
    return CASES.map(({ what }) => inUnits(`between two iterations: ${what}`, ms(what), ms("unit")));
  },
};
