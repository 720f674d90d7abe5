import { SandboxError } from "../../base/errors.js";
import { connectEngine } from "../../engines/connect.js";
import { commitOf, git } from "../../git/git.js";
import { branchOf, sandboxRef } from "../../git/names.js";
import { firstStep } from "../../run/dry-run.js";
import { RECENT_COMMITS } from "../../run/prompt.js";
import type { Preview } from "../api/results.js";
import { loadProject } from "../load/project.js";
import { readRequest, type UpCall } from "../load/request.js";
import { makePlan, planRun } from "../plan/plan.js";
import { rememberedFlags, withRemembered } from "../store/remembered-flags.js";
import { observe } from "./find.js";
import { Sandbox } from "./sandbox.js";
import { readSummary } from "./status.js";

/** What `up` would do. It makes nothing, and asks the engine only what an existing sandbox remembers. */
export async function dryRun(options: UpCall): Promise<Preview> {
  const { emit } = options;
  const given = await readRequest(options);
  const { repository, name } = given;
  const engine = await connectEngine(options).catch((error: unknown) => {
    if (!(error instanceof SandboxError)) throw error;
    emit({ type: "info", text: `${error.message}, so this is the plan for a new sandbox` });
  });
  const sandbox = engine ? new Sandbox(engine, repository, name, options) : undefined;
  const observed = sandbox && (await observe(sandbox));
  const [remembered, last] =
    sandbox && observed ? await Promise.all([rememberedFlags(sandbox, observed), readSummary(sandbox)]) : [{}];
  const project = await loadProject({ ...withRemembered(given, remembered), mode: "dry-run" });
  const { config, images, walls, job, notices } = project;
  const spec = planRun(project);
  for (const notice of notices) emit(notice);

  if (last) {
    const text = `${name} has run before. What its agents left unfinished or added to the backlog may change the prompt`;
    emit({ type: "warning", text });
  }
  const head = (last && (await commitOf(repository, sandboxRef(name, "head")))) || "HEAD";
  const commits = await git(repository, [...RECENT_COMMITS, head, "--"]);
  return {
    name,
    branch: branchOf(name),
    image: images.agent,
    rules: walls.rules,
    services: project.services.map(({ name, image, ports, forwards }) => ({ name, image, ports, forwards })),
    resources: config.resources ?? {},
    runtime: config.runtime,
    spec,
    manifests: await engine?.manifests?.(makePlan(project, await engine.facts()).sandbox),
    first: spec.work.job === "loop" ? firstStep(spec.work, job.backlog?.content, commits, last) : undefined,
  };
}
