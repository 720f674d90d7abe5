import { CLAIMS } from "../../wire/paths.js";
import type { Identity } from "../spec.js";
import { copyIn } from "./client/archive.js";
import { type DockerClient, ignoreStatus } from "./client/connection.js";
import { listContainers, removeContainer, stopContainer } from "./client/containers.js";
import { deleteNetwork, listNetworks } from "./client/networks.js";
import { listVolumes, removeVolume } from "./client/volumes.js";
import { LABEL, partName, sandboxLabels } from "./labels.js";
import { memberContainers } from "./members.js";
import { stopPublisher } from "./mounted-tree.js";
import { serviceContainers } from "./services/containers.js";
import { removeSharedVolumes } from "./volumes.js";

const GRACE_SECONDS = 10;

export async function stopSandbox(client: DockerClient, id: Identity): Promise<void> {
  const found = await Promise.all([memberContainers(client, id), serviceContainers(client, id)]);
  const names = [...found.flat().map(({ name }) => name), partName(id, "proxy")];
  await Promise.all(names.map((name) => stopContainer(client, name, GRACE_SECONDS)));
  await stopPublisher(client, id);
}

/** Deletes all that carries the sandbox's labels. */
export async function destroySandbox(client: DockerClient, id: Identity, isMerged: boolean): Promise<void> {
  await stopPublisher(client, id);
  const labels = sandboxLabels(id);
  await Promise.all((await listContainers(client, labels)).map((found) => removeContainer(client, found.id)));
  await Promise.all((await listNetworks(client, labels)).map((found) => deleteNetwork(client, found.id)));
  await Promise.all((await listVolumes(client, labels)).map((found) => removeVolume(client, found.name)));
  await tellNeighbours(client, id, isMerged);
  await removeSharedVolumes(client, id);
}

/**
 * Leaves a note in the shared volume of claims, through any container of another sandbox. Where there is none, no run
 * is going on, and the next to start sees for itself which sandboxes exist.
 */
async function tellNeighbours(client: DockerClient, { repository, name }: Identity, isMerged: boolean): Promise<void> {
  const others = await listContainers(client, { [LABEL.repository]: repository, [LABEL.part]: "agent" });
  const note = { name: `${isMerged ? "merged" : "removed"}.${name}`, content: "", mode: 0o600 };
  for (const { id } of others.sort((a, b) => Number(b.running) - Number(a.running))) {
    // That container may be in the middle of its own removal.
    const copied = copyIn(client, id, CLAIMS, [note]).then(() => true);
    if (await ignoreStatus([404, 409, 500], copied)) return;
  }
}
