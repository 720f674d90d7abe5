import type { Variables } from "./files.js";

/** A container beside the tests, from a CI file or a Compose file. */
export type Service = { image: string; hosts: string[]; ports: number[]; env: Variables; command: string };

/** `folder` is relative to the repository's root. */
export type JobStep = { script: string; folder: string; env: Variables };

/** A job of any CI system, reduced to what detection reads. */
export type Job = { file: string; env: Variables; services: Service[]; steps: JobStep[]; actions: string[] };

/** The names of jobs and workflows that do not decide whether a change is good. */
export function isOtherWork(name: string): boolean {
  const other = /deploy|publish|release|\b(pages|docs?|preview|nightly|bench\w*|codeql|autofix|fuzz\w*)\b/i;
  return other.test(name.replaceAll("_", " ")) && !/(^|[^a-z])(tests?|ci|lint)([^a-z]|$)/i.test(name);
}

/** The port on the host in `5433:5432` or `127.0.0.1:5433:5432/tcp`. A lone port is published at random. */
export function publishedPorts(mappings: (string | undefined)[]): number[] {
  return mappings.flatMap((mapping) => {
    const port = /(?:^|:)(\d+):\d+(?:\/tcp)?$/.exec(mapping ?? "")?.[1];
    return port ? Number(port) : [];
  });
}
