import { createHash } from "node:crypto";
import { UsageError } from "../../base/errors.js";
import { ENGINE_HOST } from "../../config/walls/parent.js";
import type { Walls } from "../../config/walls/resolve.js";
import type { Engine } from "./client/connection.js";
import {
  type ContainerSpec,
  createContainer,
  findContainer,
  removeContainer,
  revive,
  startContainer,
} from "./client/containers.js";
import { joinNetwork, listNetworks } from "./client/networks.js";
import { imageId } from "./client/registry.js";
import { type Identity, LABEL, partLabels, partName } from "./labels.js";
import type { SandboxNetwork } from "./network.js";

export type ProxyPlan = { identity: Identity; image: string; network: SandboxNetwork; walls: Walls };

export const PROXY_LOG_FOLDER = "/var/log/proxy";

const MEMORY_BYTES = 1024 ** 3;

export async function ensureProxyContainer(engine: Engine, plan: ProxyPlan): Promise<void> {
  const { identity, network, walls } = plan;
  const spec = proxySpec(plan);
  const uplink = walls.uplink && (await findUplink(engine, walls.uplink));
  // A container cannot start on a network that has been made anew, so their ids count too.
  const hash = createHash("sha256")
    .update(JSON.stringify([spec, network, uplink, await imageId(engine, plan.image)]))
    .digest("hex");

  const found = await findContainer(engine, spec.name);
  const start = async () => {
    await joinNetwork(engine, network.name, spec.name, network.proxyAddress);
    await startContainer(engine, spec.name);
  };
  if (found?.labels[LABEL.config] === hash && (await revive(engine, found, start))) return;
  if (found) await removeContainer(engine, found.id);
  await createContainer(engine, { ...spec, Labels: { ...partLabels(identity, "proxy"), [LABEL.config]: hash } });
  await start();
}

async function findUplink(engine: Engine, name: string): Promise<string> {
  const found = (await listNetworks(engine)).find((network) => network.name === name);
  if (found && !found.labels[LABEL.part]) return found.id;
  throw new UsageError(
    `network.uplink: ${found ? `${name} belongs to a sandbox` : `there is no Docker network ${name}`}`,
    {
      remedy: "Name another (docker network ls), or leave the key out.",
    },
  );
}

function proxySpec({ identity, image, walls }: ProxyPlan): ContainerSpec {
  const { grants, parent, webhooks = [] } = walls.policy;
  const namesEngineHost = [parent, ...grants, ...webhooks].some((place) => place?.host === ENGINE_HOST);
  return {
    name: partName(identity, "proxy"),
    Image: image,
    HostConfig: {
      NetworkMode: walls.uplink ?? "bridge",
      ExtraHosts: namesEngineHost ? [`${ENGINE_HOST}:host-gateway`] : [],
      Init: true,
      ReadonlyRootfs: true,
      CapDrop: ["ALL"],
      SecurityOpt: ["no-new-privileges"],
      // It stands on both networks, and must not route between them.
      Sysctls: { "net.ipv4.ip_forward": "0" },
      Memory: MEMORY_BYTES,
      // No swap, so that the credentials never reach a disk.
      MemorySwap: MEMORY_BYTES,
      PidsLimit: 256,
      Ulimits: [{ Name: "core", Soft: 0, Hard: 0 }],
      Tmpfs: { "/run/proxy": "size=16m,mode=0700,uid=13,gid=13" },
      Mounts: [
        { Type: "volume", Source: partName(identity, "proxy-keys"), Target: "/var/lib/proxy" },
        { Type: "volume", Source: partName(identity, "proxy-log"), Target: PROXY_LOG_FOLDER },
      ],
      LogConfig: { Type: "json-file", Config: { "max-size": "1m", "max-file": "2" } },
    },
  };
}
