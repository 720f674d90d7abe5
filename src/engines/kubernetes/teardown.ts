import { groupBy } from "../../base/collections.js";
import { SandboxError } from "../../base/errors.js";
import { together } from "../../base/together.js";
import type { Member } from "../../wire/members.js";
import { memberPart } from "../containers.js";
import type { Leftover } from "../engine.js";
import type { Identity } from "../spec.js";
import { awaitGone } from "./await-pods.js";
import type { Client } from "./client/connection.js";
import { deleteObjects, deletePod, type Kind, listObjects } from "./client/objects.js";
import { CREDENTIALS_PART, FORMAT, LABEL, type Labels, sandboxLabels, VARIABLES_PART } from "./names.js";
import { isAlive, partOf } from "./observe.js";
import { removeWorkload } from "./workloads.js";

function deleteAll(client: Client, kinds: Kind[], labels: Labels): Promise<unknown> {
  return together(...kinds.map((kind) => deleteObjects(client, kind, labels)));
}

async function endPods(client: Client, labels: Labels): Promise<void> {
  await deleteObjects(client, "Pod", labels);
  await awaitGone(client, "Pod", labels);
}

/** The credentials go too, as they do with a proxy that has them only in memory. */
export async function stopSandbox(client: Client, id: Identity): Promise<void> {
  const labels = sandboxLabels(id);
  await together(
    deleteAll(client, ["StatefulSet", "Job"], labels),
    ...[CREDENTIALS_PART, VARIABLES_PART].map((part) => deleteObjects(client, "Secret", sandboxLabels(id, part))),
  );
  await together(...["member", "proxy"].map((role) => endPods(client, { ...labels, [LABEL.role]: role })));
}

export async function freeMembers(client: Client, id: Identity, members: Member[]): Promise<void> {
  await together(...members.map((member) => removeWorkload(client, id, memberPart(member))));
}

/** Deletes a member that has never run. */
export async function removePart(client: Client, id: Identity, part: string): Promise<void> {
  const labels = sandboxLabels(id, part);
  await deleteAll(client, ["Job", "Pod", "Service", "PersistentVolumeClaim"], labels);
  await awaitGone(client, "PersistentVolumeClaim", labels);
}

/** Deletes all that carries these labels. The wall goes last, so `prune` finds what an interrupted call has left. */
export async function destroySandbox(client: Client, labels: Labels): Promise<void> {
  await deleteAll(client, ["StatefulSet", "Job"], labels);
  await endPods(client, labels);
  await deleteAll(client, ["Secret", "ConfigMap", "Service"], labels);
  await deleteObjects(client, "PersistentVolumeClaim", labels);
  await deleteObjects(client, "NetworkPolicy", labels);
  await awaitGone(client, "PersistentVolumeClaim", labels);
}

/** The pods of commands that were killed, and what is left of sandboxes whose first claim someone has deleted. */
export async function findLeftovers(client: Client, repository: string | undefined): Promise<Leftover[]> {
  const scope = { [LABEL.repository]: repository, [LABEL.format]: FORMAT };
  // A sandbox's claims are made before the rest, so they are listed after it.
  const [pods, walls] = await Promise.all([
    listObjects(client, "Pod", scope),
    listObjects(client, "NetworkPolicy", { ...scope, [LABEL.part]: "wall" }),
  ]);
  const claims = groupBy(await listObjects(client, "PersistentVolumeClaim", { ...scope, [LABEL.part]: "agent" }), idOf);

  const ended = pods.filter((pod) => /^(reader|doctor)$/.test(pod.metadata.labels[LABEL.role] ?? "") && !isAlive(pod));
  const orphans = walls.filter((wall) => !claims.has(idOf(wall)));
  return [
    ...ended.map(({ metadata: { name } }): Leftover => {
      const why = "left by a command that was killed";
      return { kind: "container", name, why, bytes: null, remove: () => deletePod(client, name) };
    }),
    ...orphans.map((wall): Leftover => {
      const labels = { [LABEL.id]: idOf(wall) };
      const remove = async () => {
        // While the question stood, an `up` may have taken it over.
        const taken = (await listObjects(client, "PersistentVolumeClaim", labels)).map(partOf);
        if (taken.includes("agent")) throw new SandboxError("it is in use again");
        await destroySandbox(client, labels);
      };
      return {
        kind: "network",
        name: wall.metadata.name,
        why: "worker 1's claim is gone, and all else of its sandbox goes with this",
        bytes: null,
        remove,
      };
    }),
  ];
}

function idOf({ metadata }: { metadata: { labels: Labels } }): string {
  return metadata.labels[LABEL.id] ?? "";
}
