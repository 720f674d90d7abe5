import { execa } from "execa";
import { agentsOf } from "../config/agents.js";
import { type Config, loadConfig } from "../config/load.js";
import { modelContributions } from "../config/walls/models.js";
import { connectEngine } from "../engines/connect.js";
import type { Engine } from "../engines/engine.js";
import { attempt, type Finding, fail, failureOf, isAtLeast, pass, warn } from "../engines/finding.js";
import { openRepository, type Repository } from "../git/repository.js";
import { loadProject } from "./load/project.js";
import type { Secrets } from "./load/walls.js";
import { findSandbox, listSandboxes } from "./sandbox/find.js";
import type { Context } from "./sandbox/sandbox.js";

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
  if (engine) yield { findings: await engine.examineEngine() };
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
      findings: await attempt("walls", () => engine.examineWalls(identity, walls?.policy)),
    };
  }
  if (tried === 0) {
    const remedy = `Start one, and run this again: sandbox up ${name ? `${name} ` : ""}--no-loop`;
    yield { findings: [warn("walls", "not tried, as no sandbox is up", remedy)] };
  }
}

async function examineGit(env: NodeJS.ProcessEnv): Promise<Finding> {
  const { failed, stdout } = await execa("git", ["--version"], { env, extendEnv: false, reject: false });
  if (failed) return fail("git", "not found", "Install git: https://git-scm.com/downloads");
  return isAtLeast(stdout, 2, 31) ? pass("git", stdout) : fail("git", stdout, "Install git 2.31 or later.");
}

type ProjectFindings = { findings: Finding[]; isRepository: boolean; walls?: Secrets | undefined };

/** Reads the repository, the config and the credentials as `up --dry-run` does, so nothing is approved or sent. */
async function examineProject({ cwd, env, emit }: Context): Promise<ProjectFindings> {
  let repository: Repository | undefined;
  let config: Config | undefined;
  let walls: Secrets | undefined;
  const findings: Finding[] = [];
  try {
    repository = await openRepository(cwd);
  } catch (error) {
    findings.push(failureOf("repository", error));
  }

  const configFindings = await attempt("config", async () => {
    config = await loadConfig(repository, env);
    if (!repository) return [];
    const given = { cwd, env, emit, repository, name: "doctor", flags: {}, approve: async () => false };
    const project = await loadProject({ ...given, job: "setup", mode: "dry-run" });
    walls = project.secrets;
    const warnings = project.notices.flatMap((notice) =>
      notice.type === "warning" && notice.topic !== "model-credential" ? [notice.text] : [],
    );
    return [
      pass("config", `template ${project.detected.template}, ${project.walls.rules.length} rules`),
      ...warnings.map((detail): Finding => ({ name: "config", status: "warn", detail })),
    ];
  });
  const credentials = await attempt("credentials", async () => examineCredentials(config ?? {}, env));
  // An unusable credential fails both tests, and is shown once.
  const isRepeat = ({ detail }: Finding) => credentials.some((other) => other.detail === detail);
  findings.push(...configFindings.filter((finding) => !isRepeat(finding)), ...credentials);
  return { findings, walls, isRepository: repository !== undefined };
}

function examineCredentials(config: Parameters<typeof agentsOf>[0], env: NodeJS.ProcessEnv): Finding {
  const notices = modelContributions(agentsOf(config).all, env, true).flatMap((part) => part.notices ?? []);
  const billed = notices.flatMap((notice) => (notice.type === "info" ? [notice.text] : []));
  return pass("credentials", billed.join("\n") || "none is set, and a command needs none");
}
