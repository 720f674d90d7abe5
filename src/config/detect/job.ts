import { expand, type Variables } from "./files.js";

/** A container beside the tests, from a CI file or a Compose file. */
export type Service = { image: string; hosts: string[]; ports: number[]; env: Variables; command: string };

/** `folder` is relative to the repository's root. */
export type JobStep = { script: string; folder: string; env: Variables };

/** A job of any CI system, reduced to what detection reads. */
export type Job = { file: string; env: Variables; services: Service[]; steps: JobStep[]; actions: string[] };

/** The names of jobs and workflows that do not decide whether a change is good. */
export function isOtherWork(name: string): boolean {
  const other = /deploy|publish|release|\b(pages|docs?|website|preview|nightly|bench\w*|codeql|autofix|fuzz\w*)\b/i;
  return other.test(name.replaceAll("_", " ")) && !/(^|[^a-z])(tests?|ci|lint)([^a-z]|$)/i.test(name);
}

/** The port on the host in `5433:5432` or `127.0.0.1:5433:5432/tcp`. A lone port is published at random. */
export function publishedPorts(mappings: (string | undefined)[]): number[] {
  return mappings.flatMap((mapping) => {
    const port = /(?:^|:)(\d+):\d+(?:\/tcp)?$/.exec(mapping ?? "")?.[1];
    return port ? Number(port) : [];
  });
}

const SERVER = "postgres|postgis|mysql|mariadb|redis|valkey|mongo";

/** A server of which only the kind is known. The MySQL on GitHub's Ubuntu machines has the root password "root". */
export function plainService(kind: string): Service {
  return { image: kind, hosts: [], ports: [], env: { MYSQL_ROOT_PASSWORD: "root" }, command: "" };
}

/** The servers that a command installs, or starts as a system service or with `docker run`. */
export function servicesOfCommand(command: string, known: Variables): Service[] {
  const values = (option: RegExp) => [...command.matchAll(option)].map(([, value = ""]) => value.replace(/["']/g, ""));
  if (command.includes("docker run")) {
    const image = values(
      new RegExp(String.raw`(?<!--name| -v|--network) ["']?((?:[\w.]+/)*(?:${SERVER}))(?=[:"' ]|$)`, "g"),
    ).at(0);
    const pairs = values(/ (?:-e|--env)[ =](\S+=\S*)/g).map((pair) => [
      pair.replace(/=.*/, ""),
      expand(pair.replace(/.*?=/, ""), known),
    ]);
    const ports = publishedPorts(values(/ (?:-p|--publish)[ =](\S+)/g));
    return image ? [{ image, hosts: [], ports, env: Object.fromEntries(pairs), command }] : [];
  }
  if (!/\b(apt(-get)? .*install|systemctl start|service \S+ start|init\.d\/)/.test(command)) return [];
  const started = /\binstall\b/.test(command)
    ? values(/ (postgresql(?=(?:-\d+)?(?: |$))|(?:mysql|mariadb|redis)(?=-server| |$))/g)
    : values(/[ /](postgresql|mysql|mariadb|redis)\b/g);
  return started.map(plainService);
}
