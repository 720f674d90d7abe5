import type { ContainerSpec } from "../../containers.js";
import { mebibytes } from "./objects.js";

// The fields that every kind of container has.

/** A member is idle while its model thinks, so it asks for a part of its limit. */
export function resources({ limits }: Pick<ContainerSpec, "limits">, share: number) {
  if (!limits) return undefined;
  const { memory, cpus } = limits;
  const millicores = cpus && Math.round(cpus * 1000);
  return {
    requests: {
      memory: mebibytes(memory * share),
      cpu: `${Math.min(millicores ?? Infinity, Math.round(400 * share))}m`,
    },
    limits: { memory: mebibytes(memory), cpu: millicores && `${millicores}m` },
  };
}

export function securityContext(
  { capabilities, readOnlyRoot }: Pick<ContainerSpec, "capabilities" | "readOnlyRoot">,
  uid = 0,
) {
  return {
    runAsUser: uid,
    runAsGroup: uid,
    allowPrivilegeEscalation: false,
    readOnlyRootFilesystem: readOnlyRoot,
    capabilities: { drop: ["ALL"], add: capabilities },
  };
}

/** In a command or a variable, Kubernetes replaces `$(NAME)`, and takes `$$` for `$`. */
export function literal(text: string): string {
  return text.replaceAll("$", () => "$$");
}

export function sharedMemoryVolume(name: string, { sharedMemory = 0 }: ContainerSpec) {
  return { name, emptyDir: { medium: "Memory", sizeLimit: mebibytes(sharedMemory) } };
}

/** The gate writes this file, because `hostAliases` refuses names that Compose allows, such as `my_db`. */
export const HOSTS_MOUNT = { name: "volume", mountPath: "/etc/hosts", subPath: "hosts", readOnly: true };
