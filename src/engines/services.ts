import { readFileSync } from "node:fs";
import * as z from "zod";
import { assetPath } from "../assets.js";
import { UsageError } from "../base/errors.js";
import type { Member } from "../wire/members.js";
import { SERVICES_FOLDER } from "../wire/services.js";
import { type ContainerSpec, type Mount, memberRole } from "./containers.js";
import type { ResourceLimits, ServiceSpec } from "./spec.js";

// A service's container, in no engine's terms. Its first process is assets/supervisor.pl, which the runner drives.

const words = z.array(z.string()).nullish();
const keys = z.record(z.string(), z.unknown()).nullish();

/** The part of an image's OCI config that the supervisor takes over from the engine. */
export const imageConfigSchema = z.object({
  Entrypoint: words,
  Cmd: words,
  User: z.string().nullish(),
  Volumes: keys,
  ExposedPorts: keys,
  Healthcheck: z.object({ Test: words }).nullish(),
});
export type ImageConfig = z.infer<typeof imageConfigSchema>;

export type ServiceContainer = ContainerSpec & {
  entrypoint: string[];
  env: Record<string, string>;
  workdir?: string | undefined;
};

/** Where a service sees its member's `SERVICES_FOLDER`. */
const SHARED = "/.sandbox";
const TOOLS = `${SHARED}/tools`;

/** Official images start as root, give their data to their own user, and become that user. */
const CAPABILITIES = ["CHOWN", "DAC_OVERRIDE", "FOWNER", "SETUID", "SETGID", "SETPCAP", "KILL", "NET_BIND_SERVICE"];

/** The volume that a member writes and its services read. */
export function servicesMount(member: Member): Mount {
  return { volume: memberRole(member, "services"), path: SERVICES_FOLDER, startsEmpty: true };
}

/** It has to run before a service starts: as root, in the agent's image, with `servicesMount`. */
export function serviceToolsCommand(): string[] {
  const script = readFileSync(assetPath("assets/service-tools.sh"), "utf8");
  return ["/bin/sh", "-c", script, "sh", `${SERVICES_FOLDER}/tools`];
}

export function serviceContainer(
  service: ServiceSpec,
  image: ImageConfig,
  member: Member,
  limits: ResourceLimits,
): ServiceContainer {
  const perl = [`${TOOLS}/ld.so`, "--library-path", TOOLS, `${TOOLS}/perl`, "-I", TOOLS];
  return {
    image: service.image,
    entrypoint: [...perl, "-e", readFileSync(assetPath("assets/supervisor.pl"), "utf8"), "--"],
    command: supervisorArguments(service, image),
    // The image's locale files are not made for the C library that Perl brings.
    env: { ...service.env, PERL_SKIP_LOCALE_INIT: "1" },
    workdir: service.workdir,
    user: "0:0",
    capabilities: CAPABILITIES,
    limits,
    sharedMemory: 2 ** 30,
    dns: ["127.0.0.1"],
    mounts: [{ ...servicesMount(member), path: SHARED, readOnly: true }],
  };
}

function supervisorArguments(service: ServiceSpec, image: ImageConfig): string[] {
  // As in Compose, an entrypoint of the service's own also drops the image's command.
  const command = [
    ...(service.entrypoint ?? image.Entrypoint ?? []),
    ...(service.command ?? (service.entrypoint ? [] : (image.Cmd ?? []))),
  ];
  if (command.length === 0) {
    throw new UsageError(`the service ${service.name} has nothing to run`, { remedy: "Give it a `command`." });
  }
  const [form, ...test] = service.health.test ?? image.Healthcheck?.Test ?? [];
  const health = form === "CMD" ? test : form === "CMD-SHELL" ? ["/bin/sh", "-c", test.join(" ")] : [];
  const exposed = Object.keys(image.ExposedPorts ?? {}).flatMap((port) => /^(\d+)(\/tcp)?$/.exec(port)?.[1] ?? []);
  // A job may well run in the image of a server, and so have its ports and its health check.
  const mayEnd = service.ports.length === 0 && (health.length === 0 || !service.health.test);
  const settings = {
    control: [service.controlPort],
    user: [service.user ?? image.User ?? ""],
    command,
    health,
    timeout: [Math.ceil(service.health.timeout / 1000)],
    port: service.ports.length > 0 ? service.ports : exposed,
    guessed: service.ports.length > 0 ? [] : ["yes"],
    folder: [...service.folders, ...imageVolumes(image)],
    file: service.files,
    sent: [`${SHARED}/files/${service.name}`],
    ends: [service.isJob ? "must" : mayEnd ? "may" : ""],
  };
  return Object.entries(settings).flatMap(([name, values]) => values.map((value) => `${name}=${value}`));
}

export function imageVolumes({ Volumes }: ImageConfig): string[] {
  return Object.keys(Volumes ?? {})
    .map((path) => path.replace(/\/+$/, ""))
    .sort();
}

/** For an engine on which a member's services share one address. */
export function refuseSharedPorts(services: ServiceSpec[]): void {
  const owners = new Map<number, string>();
  for (const { name, ports, published } of services) {
    for (const port of [...ports, ...published]) {
      const owner = owners.get(port) ?? name;
      owners.set(port, owner);
      if (owner === name) continue;
      throw new UsageError(`the services ${owner} and ${name} both use port ${port}, and here they share one address`, {
        remedy: "Leave one out with services.only, or move one to another port under services.add.",
      });
    }
  }
}

/** Without a tag, the engine would pull every one. A digest takes the tag's place. */
export function splitReference(image: string): { repository: string; tag: string } {
  const [, repository = image, tag = "latest", digest] = /^(.+?)(?::([\w.-]+))?(?:@(.+))?$/.exec(image) ?? [];
  return { repository, tag: digest ?? tag };
}
