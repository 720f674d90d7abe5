// A stand-in for a cloud's disks. Each claim gets a folder that looks like a new ext4 disk, and is deleted with the claim.
// Kubernetes itself binds and mounts it. Its size is not enforced, and attaching it takes no time.
import { mkdir, rm } from "node:fs/promises";
import { call, reconcile } from "./api.js";

const FOLDER = process.argv[4];
const PROVISIONER = "cluster.test/folders";
const VOLUMES = "/api/v1/persistentvolumes";

/** The volumes that were made, and that the watch has not shown yet. */
const unseen = new Set();

const volumeName = (claim) => `pvc-${claim.metadata.uid}`;
const chosenNode = (claim) => claim.metadata.annotations?.["volume.kubernetes.io/selected-node"];

async function provide(claim) {
  const { namespace, name, uid } = claim.metadata;
  const { storageClassName, accessModes, resources } = claim.spec;
  if (accessModes.some((mode) => !mode.startsWith("ReadWriteOnce"))) return;
  const path = `${FOLDER}/${volumeName(claim)}`;
  await mkdir(path, { recursive: true, mode: 0o755 });
  await mkdir(`${path}/lost+found`, { recursive: true, mode: 0o700 });
  const where =
    storageClassName === "movable" ? { operator: "Exists" } : { operator: "In", values: [chosenNode(claim)] };
  await call("POST", VOLUMES, {
    metadata: { name: volumeName(claim), annotations: { "pv.kubernetes.io/provisioned-by": PROVISIONER } },
    spec: {
      storageClassName,
      accessModes,
      capacity: resources.requests,
      claimRef: { namespace, name, uid },
      persistentVolumeReclaimPolicy: "Delete",
      local: { path },
      nodeAffinity: {
        required: { nodeSelectorTerms: [{ matchExpressions: [{ key: "kubernetes.io/hostname", ...where }] }] },
      },
    },
  });
  unseen.add(volumeName(claim));
}

async function discard({ metadata: { name } }) {
  await rm(`${FOLDER}/${name}`, { recursive: true, force: true });
  await call("DELETE", `${VOLUMES}/${name}`);
}

await reconcile({ claims: "/api/v1/persistentvolumeclaims", volumes: VOLUMES }, async ({ claims, volumes }) => {
  const existing = new Set(volumes.map(({ metadata }) => metadata.name));
  for (const name of existing) unseen.delete(name);
  const hasVolume = (claim) => existing.has(volumeName(claim)) || unseen.has(volumeName(claim));
  const wanted = claims.filter((claim) => chosenNode(claim) && !hasVolume(claim));
  const released = volumes.filter(({ status, metadata }) => status.phase === "Released" && !metadata.deletionTimestamp);
  await Promise.all([...wanted.map(provide), ...released.map(discard)]);
});
