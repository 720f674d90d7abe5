import { statfs } from "node:fs/promises";
import { attempt, type Finding, fail, isAtLeast, pass, warn } from "../../finding.js";
import type { DockerClient } from "../client/connection.js";
import { listContainers } from "../client/containers.js";
import { runExec } from "../client/exec.js";
import { describeEngine } from "../client/info.js";
import { FORMAT, LABEL } from "../labels.js";

const GB = 1024 ** 3;

export async function examineEngine(client: DockerClient): Promise<Finding[]> {
  const { version, memory, cpus } = await describeEngine(client);
  const where = `${client.isPodman ? "Podman" : "Docker"} ${version} at ${client.address}`;
  // A Podman that is too old has been refused by now.
  const isRecent = client.isPodman || isAtLeast(version, 20, 10);
  return [
    isRecent ? pass("engine", where) : fail("engine", where, "The walls need Docker 20.10 or later."),
    judgeMemory(memory, cpus),
    ...(await attempt("disk", async () => judgeDisk(await freeBytes(client)))),
  ];
}

export function judgeMemory(bytes: number, cpus: number): Finding {
  const detail = `${gigabytes(bytes)} and ${cpus} CPUs`;
  const remedy = "Give the engine 4 GB or more: in Docker Desktop under Resources, or with colima start --memory 8";
  // An engine that was given 4 GB reports a little less.
  if (bytes >= 3.5 * GB) return pass("memory", detail);
  return (bytes >= 1.5 * GB ? warn : fail)("memory", detail, remedy);
}

export function judgeDisk(bytes: number | undefined): Finding {
  if (bytes === undefined) return warn("disk", "cannot be seen from here", "Run this again while a sandbox is up.");
  const detail = `${gigabytes(bytes)} free for the engine`;
  if (bytes >= 8 * GB) return pass("disk", detail);
  const remedy = "An image takes up to 3 GB. See what fills it: docker system df";
  return (bytes >= 2 * GB ? warn : fail)("disk", detail, remedy);
}

/** The engine's disk may be in a virtual machine or far away, so a container that runs there is asked first. */
async function freeBytes(client: DockerClient): Promise<number | undefined> {
  const proxies = await listContainers(client, { [LABEL.format]: FORMAT, [LABEL.part]: "proxy" });
  const proxy = proxies.find(({ running }) => running);
  const argv = ["df", "--output=avail", "--block-size=1", "/var/log/proxy"];
  const [seen] = await Promise.allSettled([
    proxy
      ? runExec(client, proxy.id, { argv }).then(({ stdout }) => Number(/\d+/.exec(stdout)?.[0]))
      : localFreeBytes(client),
  ]);
  return seen.status === "fulfilled" && Number.isFinite(seen.value) ? seen.value : undefined;
}

async function localFreeBytes(client: DockerClient): Promise<number | undefined> {
  const { dataFolder } = await describeEngine(client);
  if (!client.address.startsWith("unix://") || !dataFolder) return undefined;
  const { bavail, bsize } = await statfs(dataFolder);
  return bavail * bsize;
}

function gigabytes(bytes: number): string {
  return `${(bytes / GB).toFixed(1)} GB`;
}
