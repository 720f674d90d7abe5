import { UsageError } from "../../base/errors.js";
import type { Emit } from "../../base/progress.js";
import { connect, type Engine } from "../../engines/docker/client/connection.js";
import { listVolumes } from "../../engines/docker/client/volumes.js";
import { FORMAT, type Identity, LABEL } from "../../engines/docker/labels.js";
import { openRepository, type Repository } from "../../git/repository.js";
import { checkName } from "./name.js";

/** Where a command is given, and where it shows its progress. */
export type Place = { cwd: string; env: NodeJS.ProcessEnv; emit?: Emit };

/** All that is needed to reach one sandbox. `emit` hears of an image that has to be built for that. */
export type Sandbox = { engine: Engine; repository: Repository; identity: Identity; emit?: Emit | undefined };

export function sandboxNamed(engine: Engine, repository: Repository, name: string, emit?: Emit): Sandbox {
  return { engine, repository, identity: { repository: repository.id, name }, emit };
}

export function branchOf({ name }: Identity): string {
  return `sandbox/${name}`;
}

/** The sandboxes of this repository, by name. Volumes are made first and removed last, so they say which exist. */
export async function listSandboxes({ cwd, env, emit }: Place): Promise<Sandbox[]> {
  const repository = await openRepository(cwd);
  const engine = await connect(env);
  const volumes = await listVolumes(engine, { [LABEL.repository]: repository.id });
  for (const { labels } of volumes) checkFormat(labels);
  const names = new Set(volumes.flatMap(({ labels }) => labels[LABEL.name] ?? []));
  return [...names].sort().map((name) => sandboxNamed(engine, repository, name, emit));
}

/** The sandbox of this name or, with no name, the only one. */
export async function findSandbox(place: Place, name: string | undefined): Promise<Sandbox> {
  if (name !== undefined) checkName(name);
  const all = await listSandboxes(place);
  const [found, another] = all.filter(({ identity }) => name === undefined || identity.name === name);
  if (found && !another) return found;

  const detail = all.map(({ identity }) => identity.name).join("\n");
  if (found) throw new UsageError("this repository has several sandboxes", { detail, remedy: "Name one of them." });
  throw new UsageError(
    `this repository has no sandbox${name === undefined ? "" : ` named ${name}`}`,
    detail ? { detail: `It has:\n${detail}` } : { remedy: "Make one with: sandbox up" },
  );
}

export function checkFormat(labels: Record<string, string>): void {
  if (labels[LABEL.format] === FORMAT) return;
  throw new UsageError(`the sandbox ${labels[LABEL.name]} was made by a release that keeps its data in another form`, {
    remedy: "Use that release, or a newer one.",
  });
}
