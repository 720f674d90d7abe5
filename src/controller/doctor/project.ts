import { agentsOf } from "../../config/agents.js";
import { type Config, loadConfig } from "../../config/load.js";
import { modelContributions } from "../../config/walls/models.js";
import { attempt, type Finding, failureOf, pass } from "../../engines/finding.js";
import { openRepository, type Repository } from "../../git/repository.js";
import { loadProject } from "../load/project.js";
import type { Secrets } from "../load/walls.js";
import type { Context } from "../sandbox/sandbox.js";

export type ProjectFindings = { findings: Finding[]; isRepository: boolean; walls?: Secrets | undefined };

/** Reads the repository, the config and the credentials as `up --dry-run` does, so nothing is approved or sent. */
export async function examineProject({ cwd, env, emit }: Context): Promise<ProjectFindings> {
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
  const { agent, reviewer } = agentsOf(config);
  const notices = modelContributions([agent.kind, reviewer.kind], env, true).flatMap((part) => part.notices ?? []);
  const billed = notices.flatMap((notice) => (notice.type === "info" ? [notice.text] : []));
  return pass("credentials", billed.join("\n") || "none is set, and a command needs none");
}
