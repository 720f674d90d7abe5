import { iterate, SMALL_WORK, timedAgent } from "../iterations.js";
import { beside, interleave, median } from "../measure.js";
import type { Part } from "../part.js";
import { benchProject, checklist, sourceFiles } from "../project.js";
import { moveToCluster } from "./move.js";

const ITERATIONS = 4;

export const clusterBetween: Part = {
  name: "cluster-between",
  about: "from one agent's exit to the next one's start, around a check, on the cluster and on Docker",
  async run(bench) {
    const files = { ...sourceFiles(20), "PROGRESS.md": checklist(ITERATIONS * (bench.rounds + 2)) };
    const create = () => benchProject(bench, timedAgent(SMALL_WORK), { files, config: { checks: ["true"] } });
    const projects = { docker: await create(), cluster: await create() };
    await moveToCluster(bench, projects.cluster);
    const turns = Object.entries(projects).map(([name, project]) => async () => ({
      [name]: median((await iterate(project, ITERATIONS)).gaps),
    }));
    const ms = await interleave(bench.rounds, turns);
    return [beside("Between two iterations, on the cluster", ms("cluster"), "Docker", ms("docker"), 1.5)];
  },
};
