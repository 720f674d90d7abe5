import { bareRun, interleave, inUnits, timed } from "../measure.js";
import { smallProject } from "../ours.js";
import type { Part } from "../part.js";
import { cli } from "../project.js";
import { agentScript } from "../stamps.js";

export const exec: Part = {
  name: "exec",
  about: "`exec -- true` in a running sandbox",
  async run(bench) {
    const project = await smallProject(bench, agentScript("stamping"));
    await cli(project, ["up", "--no-loop"]);
    // So the status of `true` is the command's own.
    await cli(project, ["exec", "--", "false"], 1);
    const ours = async () => ({ exec: await timed(() => cli(project, ["exec", "--", "true"])) });
    const ms = await interleave(bench.rounds, [bareRun, ours, ours]);
    return [inUnits("`exec -- true`", ms("exec"), ms("unit"))];
  },
};
