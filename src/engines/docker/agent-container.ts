import { createHash } from "node:crypto";
import { readFile } from "node:fs/promises";
import { basename } from "node:path/posix";
import { assetPath } from "../../assets.js";
import type { Emit } from "../../base/progress.js";
import type { Plan } from "../../controller/plan/plan.js";
import { claimsMount } from "../../controller/sandbox/claims.js";
import type { Sandbox } from "../../controller/sandbox/sandbox.js";
import { PROXY_HOST } from "../../egress/access-log.js";
import { NODE, PROXY_LOG, RUNNER, STATE } from "../../wire/paths.js";
import { sizeResources } from "../resources.js";
import { copyIn } from "./client/archive.js";
import type { EngineFacts } from "./client/connection.js";
import {
  type Container,
  type ContainerSpec,
  createContainer,
  findContainer,
  removeContainer,
  revive,
  startContainer,
} from "./client/containers.js";
import { imageId } from "./client/registry.js";
import { LABEL, partLabels, partName } from "./labels.js";
import type { Shared } from "./mounted-tree.js";
import type { SandboxNetwork } from "./network.js";
import { cacheMount } from "./shared-volumes.js";
import { agentMounts } from "./volumes.js";

/** All that root may do in a container that mounts the workspace. */
export const PRIVILEGES = {
  Init: true,
  CapDrop: ["ALL"],
  CapAdd: ["SETUID", "SETGID", "KILL"],
  SecurityOpt: ["no-new-privileges"],
};

export function findAgent({ engine, identity }: Sandbox): Promise<Container | undefined> {
  return findContainer(engine, partName(identity, "agent"));
}

/** Leaves the agent's container running as planned. It may be replaced, so no run may be going on. */
export async function ensureAgent(
  sandbox: Sandbox,
  plan: Plan,
  { network, facts, shared }: { network: SandboxNetwork; facts: EngineFacts; shared: Shared | undefined },
  emit: Emit,
): Promise<void> {
  const { engine, identity } = sandbox;
  const [runner, found, image] = await Promise.all([
    readFile(assetPath("dist/runner.cjs")),
    findAgent(sandbox),
    // A build without the cache gives the same tag to another image.
    imageId(engine, plan.images.agent.tag),
  ]);
  const spec = agentSpec(plan, network, sizeResources(plan, facts, emit), shared);
  const hash = createHash("sha256")
    .update(JSON.stringify([spec, network.id, image, shared?.owner]))
    .update(runner)
    .digest("hex");

  const start = async () => {
    await copyIn(engine, spec.name, STATE, [{ name: basename(RUNNER), content: runner, mode: 0o600 }]);
    await startContainer(engine, spec.name);
  };
  const isCurrent = found?.labels[LABEL.config] === hash;
  if (isCurrent && (await revive(engine, found, start))) return;
  if (found) {
    const changed =
      found.image === spec.Image ? "its settings, its image's build or the release have" : "its image has";
    const why = isCurrent ? "it has lost its network" : `${changed} changed`;
    emit({ type: "info", text: `re-creating the container, as ${why}; the workspace stays` });
    await removeContainer(engine, found.id);
  }
  await createContainer(engine, { ...spec, Labels: { ...partLabels(identity, "agent"), [LABEL.config]: hash } });
  await start();
}

function agentSpec(
  { identity, images, localHosts }: Plan,
  network: SandboxNetwork,
  resources: ReturnType<typeof sizeResources>,
  shared: Shared | undefined,
): ContainerSpec {
  return {
    name: partName(identity, "agent"),
    Image: images.agent.tag,
    Hostname: `sandbox-${identity.name}`.slice(0, 63),
    Cmd: [NODE, RUNNER, "serve"],
    HostConfig: {
      ...PRIVILEGES,
      ...resources,
      // Chromium crashes in the default 64 MB.
      ShmSize: 2 ** 30,
      NetworkMode: network.name,
      // Older engines forward an internal network's DNS queries to the outside.
      Dns: ["127.0.0.1"],
      ExtraHosts: [`${PROXY_HOST}:${network.proxyAddress}`, ...localHosts.map((host) => `${host}:127.0.0.1`)],
      Mounts: [
        ...(shared?.mounts ?? agentMounts(identity)),
        cacheMount(identity),
        claimsMount(identity),
        {
          Type: "volume",
          Source: partName(identity, "proxy-log"),
          Target: PROXY_LOG,
          ReadOnly: true,
          // Only the proxy's image may decide who owns it.
          VolumeOptions: { NoCopy: true },
        },
      ],
      LogConfig: { Type: "json-file", Config: { "max-size": "1m", "max-file": "2" } },
    },
    NetworkingConfig: { EndpointsConfig: { [network.name]: { IPAMConfig: { IPv4Address: network.agentAddress } } } },
  };
}
