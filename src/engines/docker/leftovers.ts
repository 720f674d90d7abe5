import { sum } from "../../base/collections.js";
import { SandboxError } from "../../base/errors.js";
import type { Leftover } from "../engine.js";
import type { Identity } from "../spec.js";
import type { DockerClient, Labels } from "./client/connection.js";
import { listContainers, removeContainer } from "./client/containers.js";
import { imagesInUse, listImages, removeImage } from "./client/images.js";
import { deleteNetwork, listNetworks } from "./client/networks.js";
import { listVolumes, removeVolume, volumeSizes } from "./client/volumes.js";
import { FORMAT, LABEL, partName } from "./labels.js";

/** A younger part may belong to a command that is still at work. */
const SETTLED_MS = 10 * 60_000;

/** A user's image that is built on ours has our label too, but not our name. */
const OUR_NAME = /^sandbox-[\w.-]+:([0-9a-f]{16})(-from-\w+)?$/;

const WHY_UNSHARED = new Map([
  ["cache", "downloads that no sandbox shares"],
  ["claims", "claims that no sandbox holds"],
]);

/** The parts that no sandbox has, of one repository or of all. Containers come first, as they hold the others. */
export async function findLeftovers(
  client: DockerClient,
  repository: string | undefined,
  now = Date.now(),
): Promise<Leftover[]> {
  const leftovers = await listLeftovers(client, repository, now);
  const sizes = leftovers.some(({ kind }) => kind === "volume") ? await volumeSizes(client) : undefined;
  return leftovers.map((found) =>
    found.kind === "volume" ? { ...found, bytes: sizes?.get(found.name) ?? null } : found,
  );
}

async function listLeftovers(client: DockerClient, repository: string | undefined, now: number): Promise<Leftover[]> {
  const scope = { [LABEL.repository]: repository };
  const [containers, networks] = await Promise.all([listContainers(client, scope), listNetworks(client, scope)]);
  const volumes = await listVolumes(client, scope);
  const owner = (labels: Labels) => `${labels[LABEL.repository]} ${labels[LABEL.name]}`;
  const named = volumes.filter(({ labels }) => LABEL.name in labels);
  const existing = new Set(named.map(({ labels }) => owner(labels)));
  const agents = containers.filter(({ labels, running }) => running && labels[LABEL.part] === "agent");
  const whyLeft = ({ name, labels, created }: { name: string; labels: Labels; created: number }) => {
    if (now - created < SETTLED_MS || (labels[LABEL.format] ?? FORMAT) !== FORMAT || !(LABEL.name in labels))
      return undefined;
    // The user's own container has our labels too, if its image is a `docker commit` of a sandbox.
    if (!name.startsWith(`sandbox_${labels[LABEL.repository]}_`)) return undefined;
    if (agents.some((agent) => owner(agent.labels) === owner(labels))) return undefined;
    if (name.endsWith("_scripted-model")) return "left by a demo that was killed";
    return existing.has(owner(labels)) ? undefined : "its sandbox is gone";
  };
  const found = (kind: Leftover["kind"], name: string, why: string | undefined, removeIt: () => Promise<void>) => {
    const remove = async () => {
      // While the question stood, an `up` may have taken it over.
      const still = await listLeftovers(client, repository, now);
      if (!still.some((other) => other.kind === kind && other.name === name)) {
        throw new SandboxError("it is in use again, or was removed by another command");
      }
      await removeIt();
    };
    return why ? [{ kind, name, why, bytes: null, remove }] : [];
  };
  const unshared = volumes.filter(
    ({ labels }) => !named.some((other) => other.labels[LABEL.repository] === labels[LABEL.repository]),
  );
  return [
    ...containers.flatMap((part) =>
      found("container", part.name, whyLeft(part), () => removeContainer(client, part.id)),
    ),
    ...networks.flatMap((part) => found("network", part.name, whyLeft(part), () => deleteNetwork(client, part.id))),
    ...unshared.flatMap(({ name, labels }) =>
      found("volume", name, WHY_UNSHARED.get(labels[LABEL.part] ?? ""), () => removeVolume(client, name)),
    ),
  ];
}

export async function diskUsage(client: DockerClient, ids: Identity[]): Promise<(number | null)[]> {
  const sizes = [...(ids.length > 0 ? await volumeSizes(client) : [])];
  return ids.map((id) => {
    const own = sizes.filter(([name]) => name.startsWith(partName(id, "")));
    return own.length > 0 ? sum(own.map(([, bytes]) => bytes)) : null;
  });
}

/** Our images that no container is made from, and that no sandbox's volumes need in order to be read. */
export async function findUnusedImages(client: DockerClient): Promise<Leftover[]> {
  const [images, used, volumes] = await Promise.all([
    listImages(client, { [LABEL.format]: FORMAT }),
    imagesInUse(client),
    listVolumes(client, { [LABEL.image]: undefined }),
  ]);
  const needed = new Set(volumes.map(({ labels }) => labels[LABEL.image]));
  return images.flatMap(({ id, names, bytes }): Leftover[] => {
    const [name, hash = ""] = names.map((name) => OUR_NAME.exec(name)).find(Boolean) ?? [];
    // Its name in a registry has the hash too. Any other name is one that the user gave it.
    if (!name || used.has(id) || names.some((other) => needed.has(other) || !other.includes(hash))) return [];
    const remove = async () => {
      for (const tag of names) if (!(await removeImage(client, tag))) throw new SandboxError("it is in use");
    };
    return [{ kind: "image", name, why: "no sandbox uses it", bytes, remove }];
  });
}
