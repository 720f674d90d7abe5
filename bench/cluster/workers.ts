import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { MOST_WORKERS } from "../../src/wire/members.js";
import { startOrigin } from "../../tests/support/cluster/internet.js";
import type { Namespace } from "../../tests/support/cluster/namespace.js";
import type { Bench, Part, Row } from "../part.js";
import { benchProject, checklist, cli } from "../project.js";
import { moveToCluster } from "./move.js";
import { apiRequests, processUsage, storedObjects } from "./usage.js";

const SECONDS = 30;

/** Each second it makes a request that the proxy opens to add a credential, and prints a line. No model is that fast. */
const AGENT = `#!/bin/bash
while curl --silent --fail --output /dev/null https://api.test/; do
  echo "answered $SANDBOX_TASK_ID."
  sleep 1
done
`;

const FIGURES = [
  ["rate", "The agents' requests and lines", "a second"],
  ["coordinatorMemory", "The coordinator's memory", "MB"],
  ["coordinatorCpu", "The coordinator's CPU", "% of a core"],
  ["proxyMemory", "The proxy's memory", "MB"],
  ["proxyCpu", "The proxy's CPU", "% of a core"],
  ["objects", "Objects in the API server", ""],
  ["kilobytes", "Their size as JSON", "kB"],
  ["startRequests", "Requests to the API server, to start", ""],
  ["steadyRequests", "Requests to the API server, while working", "a minute"],
] as const;

export const clusterWorkers: Part = {
  name: "cluster-workers",
  about: `what a worker costs the coordinator, the proxy and the API server, from sandboxes of 1 and ${MOST_WORKERS}`,
  async run(bench) {
    const [one, many] = [await measure(bench, 1), await measure(bench, MOST_WORKERS)];
    const round = (figure: number) => Number(figure.toPrecision(3));
    return FIGURES.map(
      ([key, what, unit]): Row => ({
        what: `${what}: each further worker`,
        figure: (many[key] - one[key]) / (MOST_WORKERS - 1),
        unit,
        detail: `${round(one[key])} with 1 worker; ${round(many[key])} with ${MOST_WORKERS}`,
      }),
    );
  },
};

async function sample(namespace: Namespace) {
  const [coordinator, proxy] = await Promise.all([
    processUsage(namespace, "agent", "^/usr/local/bin/node .* serve"),
    processUsage(namespace, "proxy", "."),
  ]);
  return { coordinator, proxy, time: performance.now() };
}

/** The controller stays attached throughout. Requests count those of Kubernetes' own parts too. */
async function measure(bench: Bench, workers: number) {
  const { uplink, origin } = await startOrigin(["api.test"]);
  bench.defer(() => uplink.remove());
  const project = await benchProject(bench, AGENT, {
    files: { "PROGRESS.md": checklist(workers), "ca.pem": uplink.ca },
    env: { API_KEY: "made-up-key" },
    config: { parallel: workers, secrets: { API_KEY: { host: "api.test" } }, network: { ca: "ca.pem" } },
  });
  const namespace = await moveToCluster(bench, project);

  const atFirst = await apiRequests();
  const up = project.start(["up", "--trust"]);
  for (let task = 1; task <= workers; task++) await up.waitFor(`answered task-${task}.`, 600_000);
  const startRequests = (await apiRequests()) - atFirst;
  // By then the new pods have been reported, and the runners have collected the garbage of their start.
  await sleep(10_000);

  const before = await sample(namespace);
  const requestsBefore = await apiRequests();
  const { seen } = await origin.during(() => sleep(SECONDS * 1000));
  const steadyRequests = (((await apiRequests()) - requestsBefore) * 60) / SECONDS;
  const after = await sample(namespace);
  assert(seen.length > workers, `only ${seen.length} requests came through the proxy`);
  const stored = await storedObjects(namespace);
  up.kill();
  await cli(project, ["rm", "--force"]);

  const cpu = (part: "coordinator" | "proxy") =>
    (100 * (after[part].cpuMs - before[part].cpuMs)) / (after.time - before.time);
  return {
    ...{ coordinatorMemory: after.coordinator.megabytes, coordinatorCpu: cpu("coordinator") },
    ...{ proxyMemory: after.proxy.megabytes, proxyCpu: cpu("proxy") },
    ...{ ...stored, rate: seen.length / SECONDS, startRequests, steadyRequests },
  };
}
