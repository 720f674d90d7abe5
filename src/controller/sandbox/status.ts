import { explain } from "../../base/errors.js";
import type { Emit } from "../../base/progress.js";
import { readFileOut } from "../../engines/docker/client/archive.js";
import { connect, type Engine, type Labels } from "../../engines/docker/client/connection.js";
import { type Container, listContainers } from "../../engines/docker/client/containers.js";
import { listVolumes, type Volume } from "../../engines/docker/client/volumes.js";
import { type Identity, LABEL, sandboxLabels } from "../../engines/docker/labels.js";
import { readStateFile } from "../../engines/docker/reader.js";
import { openRepository, type Repository } from "../../git/repository.js";
import { type RunSummary, runSummarySchema } from "../../run/summary.js";
import { type Status, statusOf } from "../../views/status.js";
import { SUMMARY_FILE } from "../../wire/paths.js";
import { SETUP_FILE, type SetupStatus, setupStatusSchema } from "../../wire/setup-status.js";
import { parseStored } from "./agent/runner.js";
import { branchOf, checkFormat, type Place, type Sandbox, sandboxNamed } from "./sandbox.js";

/** What the engine's lists say of one sandbox. */
type Listed = { identity: Identity; volumes: Volume[]; agent?: Container; proxy?: Container };

/** Of the last run. Undefined before the first. */
export async function readSummary(sandbox: Sandbox): Promise<RunSummary | undefined> {
  return parseSummary(await readStateFile(sandbox, SUMMARY_FILE));
}

export async function readStatus(sandbox: Sandbox): Promise<Status> {
  const { engine, identity, repository } = sandbox;
  const [[listed], summary] = await Promise.all([listParts(engine, sandboxLabels(identity)), readSummary(sandbox)]);
  const setup = await readSetup(engine, listed?.agent);
  return { ...statusWith(listed ?? { identity, volumes: [] }, summary, repository), ...(setup && { setup }) };
}

/** Of all the repository's sandboxes. */
export async function readStatuses({ cwd, env }: Place, emit: Emit): Promise<Status[]> {
  const repository = await openRepository(cwd);
  const engine = await connect(env);
  return readEach(engine, await listParts(engine, { [LABEL.repository]: repository.id }), emit, repository);
}

/** Of all sandboxes on the engine, by repository. It needs no repository of its own. */
export async function readAllStatuses({ env }: Pick<Place, "env">, emit: Emit): Promise<Status[]> {
  const engine = await connect(env);
  const all = await readEach(engine, await listParts(engine, { [LABEL.repository]: undefined }), emit);
  const place = ({ repository }: Status) => `${repository.path} ${repository.id}`;
  return all.sort((a, b) => place(a).localeCompare(place(b)));
}

/** By name, in two requests however many there are. Volumes are made first and removed last, so they say which exist. */
async function listParts(engine: Engine, labels: Partial<Labels>): Promise<Listed[]> {
  const [volumes, containers] = await Promise.all([listVolumes(engine, labels), listContainers(engine, labels)]);
  const keyOf = (part: { labels: Labels }) => `${part.labels[LABEL.repository]} ${part.labels[LABEL.name]}`;
  const found = new Map<string, Listed>();
  for (const volume of volumes) {
    const { [LABEL.repository]: repository, [LABEL.name]: name } = volume.labels;
    if (!repository || !name) continue;
    const before = found.get(keyOf(volume))?.volumes ?? [];
    found.set(keyOf(volume), { identity: { repository, name }, volumes: [...before, volume] });
  }
  for (const container of containers) {
    const [listed, part] = [found.get(keyOf(container)), container.labels[LABEL.part]];
    if (listed && (part === "agent" || part === "proxy")) listed[part] = container;
  }
  return [...found.values()].sort((a, b) => (a.identity.name < b.identity.name ? -1 : 1));
}

/** One that cannot be read is listed with no run, and does not hide the others. */
function readEach(engine: Engine, all: Listed[], emit: Emit, repository?: Repository): Promise<Status[]> {
  const read = async ({ identity, volumes, agent }: Listed) => {
    for (const { labels } of volumes) checkFormat(labels);
    if (agent) return parseSummary((await readFileOut(engine, agent.id, SUMMARY_FILE))?.toString());
    // With its container gone, reading takes a lock that lies in its repository.
    return repository && readSummary(sandboxNamed(engine, repository, identity.name, emit));
  };
  return Promise.all(
    all.map(async (listed) => {
      const reads = Promise.all([read(listed), readSetup(engine, listed.agent)]);
      const [summary, setup] = await reads.catch((error: unknown) => {
        emit({ type: "warning", text: `${listed.identity.name}: ${explain(error)}` });
        return [];
      });
      return { ...statusWith(listed, summary, repository), ...(setup && { setup }) };
    }),
  );
}

async function readSetup(engine: Engine, agent: Container | undefined): Promise<SetupStatus | undefined> {
  const file = agent?.running ? await readFileOut(engine, agent.id, SETUP_FILE) : undefined;
  return file && parseStored(file.toString(), setupStatusSchema, "the status of setup");
}

function parseSummary(text: string | undefined): RunSummary | undefined {
  return text === undefined ? undefined : parseStored(text, runSummarySchema, "the summary of the last run");
}

function statusWith({ identity, volumes, agent, proxy }: Listed, summary: RunSummary | undefined, here?: Repository) {
  const created = Math.min(...volumes.map((volume) => volume.created));
  const sandbox = {
    name: identity.name,
    branch: branchOf(identity),
    repository: { id: identity.repository, path: here?.root ?? volumes[0]?.labels[LABEL.path] ?? null },
    createdAt: Number.isFinite(created) ? new Date(created).toISOString() : null,
    containers: { agent: agent?.running ?? false, proxy: proxy?.running ?? false },
  };
  return statusOf(sandbox, summary);
}
