import { connectEngine } from "../../engines/connect.js";
import type { Engine } from "../../engines/engine.js";
import { attempt, type Finding, failureOf, warn } from "../../engines/finding.js";
import { findSandbox, listSandboxes } from "../sandbox/find.js";
import type { Context } from "../sandbox/sandbox.js";
import { examineGit } from "./git.js";
import { examineProject } from "./project.js";

/** Findings about this machine and project or, with a name, about that sandbox's walls. */
export type Examination = { sandbox?: string; findings: Finding[] };

/** Tests all that can be tested: one failure hides no other. Without a name, tries each sandbox that is up. */
export async function* examine(context: Context, name: string | undefined): AsyncGenerator<Examination> {
  let engine: Engine | undefined;
  try {
    engine = await connectEngine(context);
  } catch (error) {
    yield { findings: [failureOf("engine", error)] };
  }
  if (engine) yield { findings: await engine.doctor.examineEngine() };
  const { findings, walls, isRepository } = await examineProject(context);
  yield { findings: [await examineGit(context.env), ...findings] };
  if (!engine || !isRepository) return;

  const sandboxes = name === undefined ? await listSandboxes(context) : [await findSandbox(context, name)];
  let tried = 0;
  for (const { engine, identity } of sandboxes) {
    if ((await engine.runnerState(identity)) !== "running") continue;
    tried++;
    yield {
      sandbox: identity.name,
      findings: await attempt("walls", () => engine.doctor.examineWalls(identity, walls?.policy)),
    };
  }
  if (tried === 0) {
    const remedy = `Start one, and run this again: sandbox up ${name ? `${name} ` : ""}--no-loop`;
    yield { findings: [warn("walls", "not tried, as no sandbox is up", remedy)] };
  }
}
