import * as z from "zod";
import type { EngineFacts } from "../../engine.js";
import type { DockerClient } from "./connection.js";
import { describePodman } from "./podman/api.js";

const infoSchema = z.object({
  ServerVersion: z.string(),
  MemTotal: z.number(),
  NCPU: z.number(),
  DockerRootDir: z.string().optional(),
  Runtimes: z.record(z.string(), z.unknown()).nullish(),
  DefaultRuntime: z.string().default("runc"),
  MemoryLimit: z.boolean().default(true),
  PidsLimit: z.boolean().default(true),
  CpuCfsQuota: z.boolean().default(true),
});

export async function describeEngine(client: DockerClient): Promise<EngineFacts & { dataFolder: string | undefined }> {
  const [answer, podman] = await Promise.all([client.docker.info(), client.isPodman && describePodman(client)]);
  const info = infoSchema.parse(answer);
  // Podman lists runtimes that are not installed, and runs its default one whichever is asked for.
  const runtimes = podman ? [info.DefaultRuntime] : Object.keys(info.Runtimes ?? {});
  return {
    version: info.ServerVersion,
    memory: info.MemTotal,
    cpus: info.NCPU,
    runtimes,
    dataFolder: info.DockerRootDir,
    canLimit: podman ? podman.canLimit : { memory: info.MemoryLimit, pids: info.PidsLimit, cpus: info.CpuCfsQuota },
  };
}
