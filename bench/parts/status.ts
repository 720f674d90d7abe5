import { bareRun, interleave, inUnits, timed } from "../measure.js";
import type { Part } from "../part.js";
import { benchProject, checklist, cli } from "../project.js";

const ITERATIONS = 500;
const SANDBOXES = 12;
const RUNNING = 4;

const AGENT = `#!/bin/sh\necho "$SANDBOX_TASK_ID" >last\necho '<promise>DONE</promise>'\n`;

function statusPart(name: string, iterations: number, sandboxes: number, isLong: boolean): Part {
  return {
    name,
    about: `ls and status, with ${sandboxes} sandbox(es), one of them after ${iterations} iteration(s)`,
    isLong,
    async run(bench) {
      // The others have a backlog of their own, or they would claim tasks of the long run.
      const files = { "PROGRESS.md": checklist(iterations), "OTHERS.md": checklist(sandboxes) };
      const project = await benchProject(bench, AGENT, { files, config: { checks: [], limits: { iterations } } });
      await cli(project, ["up", "--detach"]);
      for (let index = 1; index < sandboxes; index++) {
        await cli(project, ["up", `other-${index}`, "--tasks", "OTHERS.md", "--max-iterations", "1"], 3);
        if (index >= RUNNING) await cli(project, ["down", `other-${index}`]);
      }
      await cli(project, ["logs", "main", "--follow"]);
      const { run } = await project.status("main");
      if (run.iterations !== iterations) throw new Error(`the run ended after ${run.iterations} iterations`);

      const time = await interleave(bench.rounds, [
        bareRun,
        async () => ({ ls: await timed(() => cli(project, ["ls"])) }),
        async () => ({ status: await timed(() => cli(project, ["status", "main"])) }),
      ]);
      return [
        inUnits(`ls, of ${sandboxes}`, time("ls"), time("unit")),
        inUnits(`status, after ${iterations} iteration(s)`, time("status"), time("unit")),
      ];
    },
  };
}

export const status = statusPart("status", 1, 1, false);
export const statusLarge = statusPart("status-many", ITERATIONS, SANDBOXES, true);
