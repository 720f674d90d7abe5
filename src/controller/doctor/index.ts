import { connect, type Engine } from "../../engines/docker/client/connection.js";
import { findContainer } from "../../engines/docker/client/containers.js";
import { examineWalls } from "../../engines/docker/doctor/walls.js";
import { partName } from "../../engines/docker/labels.js";
import { attempt, type Finding, failureOf, warn } from "../../engines/finding.js";
import { findSandbox, listSandboxes, type Place } from "../sandbox/sandbox.js";
import { examineEngine, examineGit } from "./machine.js";
import { examineProject } from "./project.js";

/** Findings about this machine and project or, with a name, about that sandbox's walls. */
export type Examination = { sandbox?: string; findings: Finding[] };

/** Tests all that can be tested: one failure hides no other. Without a name, tries each sandbox that is up. */
export async function* examine(place: Place, name: string | undefined): AsyncGenerator<Examination> {
  let engine: Engine | undefined;
  try {
    engine = await connect(place.env);
  } catch (error) {
    yield { findings: [failureOf("engine", error)] };
  }
  if (engine) yield { findings: await examineEngine(engine) };
  const { findings, walls, isRepository } = await examineProject(place);
  yield { findings: [await examineGit(place.env), ...findings] };
  if (!engine || !isRepository) return;

  const sandboxes = name === undefined ? await listSandboxes(place) : [await findSandbox(place, name)];
  let tried = 0;
  for (const { engine, identity } of sandboxes) {
    const agent = await findContainer(engine, partName(identity, "agent"));
    if (!agent?.running) continue;
    tried++;
    yield {
      sandbox: identity.name,
      findings: await attempt("walls", () => examineWalls(engine, identity, agent.image, walls)),
    };
  }
  if (tried === 0) {
    const remedy = `Start one, and run this again: sandbox up ${name ? `${name} ` : ""}--no-loop`;
    yield { findings: [warn("walls", "not tried, as no sandbox is up", remedy)] };
  }
}
