import { statfs } from "node:fs/promises";
import { execa } from "execa";
import { describeEngine, type Engine } from "../../engines/docker/client/connection.js";
import { listContainers } from "../../engines/docker/client/containers.js";
import { runExec } from "../../engines/docker/client/exec.js";
import { FORMAT, LABEL } from "../../engines/docker/labels.js";
import { attempt, type Finding, fail, pass, warn } from "../../engines/finding.js";

const GB = 1024 ** 3;

export async function examineEngine(engine: Engine): Promise<Finding[]> {
  const { version, memory, cpus } = await describeEngine(engine);
  const where = `Docker ${version} at ${engine.address}`;
  return [
    isAtLeast(version, 20, 10) ? pass("engine", where) : fail("engine", where, "The walls need Docker 20.10 or later."),
    judgeMemory(memory, cpus),
    ...(await attempt("disk", async () => judgeDisk(await freeBytes(engine)))),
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
  return (bytes >= 2 * GB ? warn : fail)(
    "disk",
    detail,
    "An image takes up to 3 GB. See what fills it: docker system df",
  );
}

/** The engine's disk may be in a virtual machine or far away, so a container that runs there is asked first. */
async function freeBytes(engine: Engine): Promise<number | undefined> {
  const proxies = await listContainers(engine, { [LABEL.format]: FORMAT, [LABEL.part]: "proxy" });
  const proxy = proxies.find(({ running }) => running);
  const argv = ["df", "--output=avail", "--block-size=1", "/var/log/proxy"];
  const [seen] = await Promise.allSettled([
    proxy
      ? runExec(engine, proxy.id, { argv }).then(({ stdout }) => Number(/\d+/.exec(stdout)?.[0]))
      : localFreeBytes(engine),
  ]);
  return seen.status === "fulfilled" && Number.isFinite(seen.value) ? seen.value : undefined;
}

async function localFreeBytes(engine: Engine): Promise<number | undefined> {
  const { dataFolder } = await describeEngine(engine);
  if (!engine.address.startsWith("unix://") || !dataFolder) return undefined;
  const { bavail, bsize } = await statfs(dataFolder);
  return bavail * bsize;
}

export async function examineGit(env: NodeJS.ProcessEnv): Promise<Finding> {
  const { failed, stdout } = await execa("git", ["--version"], { env, extendEnv: false, reject: false });
  if (failed) return fail("git", "not found", "Install git: https://git-scm.com/downloads");
  return isAtLeast(stdout, 2, 31) ? pass("git", stdout) : fail("git", stdout, "Install git 2.31 or later.");
}

function isAtLeast(version: string, major: number, minor: number): boolean {
  const [, foundMajor, foundMinor] = /(\d+)\.(\d+)/.exec(version) ?? [];
  return Number(foundMajor) > major || (Number(foundMajor) === major && Number(foundMinor) >= minor);
}

function gigabytes(bytes: number): string {
  return `${(bytes / GB).toFixed(1)} GB`;
}
