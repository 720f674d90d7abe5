import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { assetPath } from "../../src/assets.js";
import {
  createContainer,
  listContainers,
  removeContainer,
  startContainer,
} from "../../src/engines/docker/client/containers.js";
import { runExec } from "../../src/engines/docker/client/exec.js";
import { planProxyImage } from "../../src/image/plan.js";
import { engine, removeLabelled } from "../../tests/support/docker.js";
import { templateImage, timed } from "../measure.js";
import type { Bench } from "../part.js";
import { ONLY_STAMPS, untilAgent } from "../stamps.js";

/** The least that walls cost: Engine API calls from a running program, for a network and two containers side by side. */
export async function engineFloor(bench: Bench) {
  const [agentImage, proxyImage] = [await templateImage("node-24"), (await planProxyImage()).tag];
  const network = `sandbox-bench-${randomUUID().slice(0, 8)}`;
  const [agent, proxy] = [`${network}-agent`, `${network}-proxy`];
  const Labels = { "sandbox.bench": network };
  bench.defer(() => removeLabelled(Labels));

  const startProxy = async () => {
    const Binds = [`${assetPath("bench/peers/squid.conf")}:/etc/squid/squid.conf:ro`];
    await createContainer(engine, {
      name: proxy,
      Image: proxyImage,
      Cmd: ["squid", "-N"],
      Labels,
      HostConfig: { Binds },
    });
    await engine.docker.getNetwork(network).connect({ Container: proxy });
    await startContainer(engine, proxy);
  };
  const startAgent = async () => {
    const HostConfig = { NetworkMode: network };
    await createContainer(engine, { name: agent, Image: agentImage, Cmd: ["sleep", "infinity"], Labels, HostConfig });
    await startContainer(engine, agent);
  };
  const onceSquidListens = [
    "timeout",
    "30",
    "bash",
    "-c",
    'until : >"/dev/tcp/$0/3128"; do sleep 0.01; done; exec "$@"',
  ];
  const inAgent = async (argv: string[]) => (await runExec(engine, agent, { argv })).stdout;

  return async () => {
    const { start, between } = await untilAgent(2, async () => {
      await engine.docker.createNetwork({ Name: network, Internal: true, Labels });
      await Promise.all([startProxy(), startAgent()]);
      return (await inAgent([...onceSquidListens, proxy, ...ONLY_STAMPS])) + (await inAgent(ONLY_STAMPS));
    });
    const down = await timed(async () => {
      await Promise.all([agent, proxy].map((name) => removeContainer(engine, name)));
      await engine.docker.getNetwork(network).remove();
    });
    assert.deepEqual(await listContainers(engine, Labels), []);
    return { start, between: between(), down };
  };
}
