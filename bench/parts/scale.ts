import assert from "node:assert/strict";
import { listContainers, memoryOf } from "../../src/engines/docker/client/containers.js";
import { listNetworks } from "../../src/engines/docker/client/networks.js";
import { LABEL } from "../../src/engines/docker/labels.js";
import { engine } from "../../tests/support/docker.js";
import type { Project } from "../../tests/support/project.js";
import { timed } from "../measure.js";
import type { Part, Row } from "../part.js";
import { benchProject, checklist, cli } from "../project.js";

const SANDBOXES = 40;
const WORKERS = 8;
const TASKS = 200;
const AT_A_TIME = 4;

const AGENT = `#!/bin/bash
set -euo pipefail
echo "$SANDBOX_TASK_ID" >>work.txt
git add work.txt
git commit --quiet --message "Do $SANDBOX_TASK_ID"
echo "<promise>DONE</promise>"
`;

export const scale: Part = {
  name: "scale",
  about: `${SANDBOXES} sandboxes up at once, ${WORKERS} of them working one backlog`,
  isLong: true,
  async run(bench) {
    const files = { "PROGRESS.md": checklist(TASKS) };
    const config = { resources: { memory: "256m" }, limits: { iterations: TASKS } };
    const project = await benchProject(bench, AGENT, { files, config });
    const names = Array.from({ length: SANDBOXES }, (_, index) => `s${index + 1}`);
    const workers = names.slice(-WORKERS);

    const starting = await timed(() => inBatches(names, AT_A_TIME, (name) => cli(project, ["up", name, "--no-loop"])));
    const working = await timed(() => inBatches(workers, WORKERS, (name) => cli(project, ["up", name])));
    await inBatches(names, AT_A_TIME, (name) => checkProxy(project, name));
    const rows = [...(await whatIsUp(project, starting)), ...(await whatWasDone(project, workers, working))];

    await inBatches(names, AT_A_TIME, (name) => cli(project, ["rm", name]));
    assert.deepEqual(await partsOf(project), { containers: [], networks: [] });
    return rows;
  },
};

async function inBatches(names: string[], size: number, action: (name: string) => Promise<unknown>): Promise<void> {
  for (let first = 0; first < names.length; first += size) {
    const batch = names.slice(first, first + size).map(action);
    await Promise.allSettled(batch);
    await Promise.all(batch);
  }
}

/** Its network works, and its own Squid refuses it a host. */
async function checkProxy(project: Project, name: string): Promise<void> {
  const curl = ["curl", "--silent", "--output", "/dev/null", "--write-out", "%{http_code}", "http://denied.example"];
  assert.equal(await cli(project, ["exec", name, "--", ...curl]), "403");
}

async function partsOf({ id = "" }: Project) {
  const networks = (await listNetworks(engine)).filter(({ labels }) => labels[LABEL.repository] === id);
  return { containers: await listContainers(engine, { [LABEL.repository]: id }), networks };
}

function exactly(what: string, figure: number, wanted: number, detail?: string): Row {
  return { what, figure, unit: "", atLeast: wanted, atMost: wanted, detail };
}

async function whatIsUp(project: Project, ms: number): Promise<Row[]> {
  const { containers, networks } = await partsOf(project);
  const running = containers.filter(({ running }) => running);
  assert.equal(running.length, 3 * networks.length);
  const used = await Promise.all(running.map(async ({ id }) => (await memoryOf(engine, id))?.used ?? Number.NaN));
  const megabytes = used.reduce((sum, bytes) => sum + bytes) / 1e6 / networks.length;
  const detail = `made in ${Math.round(ms / 1000)} s, ${AT_A_TIME} at a time`;
  return [
    exactly("Sandboxes up at once", networks.filter(({ isSealed }) => isSealed).length, SANDBOXES, detail),
    { what: "Memory of each, with its checker and its proxy", figure: megabytes, unit: "MB" },
  ];
}

/** Judged by the commits that reached the host. */
async function whatWasDone(project: Project, workers: string[], ms: number): Promise<Row[]> {
  const logs = await Promise.all(workers.map((name) => project.git("log", "--format=%s", `main..sandbox/${name}`)));
  const shares = logs.map((log) => log.match(/(?<=^Do )task-\d+$/gm) ?? []);
  const done = shares.flat();
  const sizes = shares.map(({ length }) => length);
  const detail = `${Math.min(...sizes)} to ${Math.max(...sizes)} tasks each, in ${Math.round(ms / 1000)} s`;
  return [
    exactly(`Sandboxes that shared a backlog of ${TASKS} tasks`, sizes.filter(Boolean).length, WORKERS, detail),
    exactly("Tasks done twice", done.length - new Set(done).size, 0),
    exactly("Tasks missed", TASKS - new Set(done).size, 0),
  ];
}
