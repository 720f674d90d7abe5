import { agentsOf } from "../../config/agents.js";
import { type Config, loadConfig } from "../../config/load.js";
import { modelParts } from "../../config/walls/models.js";
import type { Walls } from "../../config/walls/resolve.js";
import { attempt, type Finding, failureOf, pass } from "../../engines/finding.js";
import { openRepository, type Repository } from "../../git/repository.js";
import { makePlan } from "../plan/plan.js";
import type { Context } from "../sandbox/sandbox.js";

export type ProjectFindings = { findings: Finding[]; isRepository: boolean; walls?: Walls | undefined };

/** Reads the repository, the config and the credentials as `up --dry-run` does, so nothing is approved or sent. */
export async function examineProject({ cwd, env }: Context): Promise<ProjectFindings> {
  let repository: Repository | undefined;
  let config: Config | undefined;
  let walls: Walls | undefined;
  const findings: Finding[] = [];
  try {
    repository = await openRepository(cwd);
  } catch (error) {
    findings.push(failureOf("repository", error));
  }

  const configFindings = await attempt("config", async () => {
    config = await loadConfig(repository, env);
    if (!repository) return [];
    const flags = { dryRun: true, loop: false };
    const plan = await makePlan({ repository, name: "doctor", config, flags, env, approve: async () => false });
    walls = plan.walls;
    // The model's credential has its own row.
    const warnings = plan.notices.flatMap((notice) =>
      notice.type === "warning" && notice.topic !== "model-credential" ? [notice.text] : [],
    );
    return [
      pass("config", `template ${plan.template}, ${walls.rules.length} rules`),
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
  const { agent, reviewer } = agentsOf(config);
  const notices = modelParts([agent.kind, reviewer.kind], env, true).flatMap((part) => part.notices ?? []);
  const billed = notices.flatMap((notice) => (notice.type === "info" ? [notice.text] : []));
  return pass("credentials", billed.join("\n") || "none is set, and a command needs none");
}
