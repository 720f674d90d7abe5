import * as z from "zod";
import { PROXY_HOST } from "../../egress/access-log.js";
import { type Definition, mappingOf, unlessInvalid } from "./definition.js";
import { Refusal } from "./refusals.js";

/** A name of digits and dots alone would be taken for an address. */
const HOST = /^(?![\d.]+$)[a-z0-9][\w.-]{0,62}$/i;
const RESERVED = ["localhost", PROXY_HOST];

const networksSchema = mappingOf(z.object({ aliases: z.array(z.string()).nullish() }).nullable(), (name) => [
  name,
  null,
]);

function isUsable(host: string): boolean {
  return HOST.test(host) && !RESERVED.includes(host.toLowerCase());
}

export function refuseName(service: Definition): void {
  if (isUsable(service.name)) return;
  const why = HOST.test(service.name) ? "the sandbox needs this name itself" : "this cannot be the name of a host";
  throw new Refusal(service, service.where(), why, `Leave it out with services.only, or give it another name.`);
}

/** The names by which Compose would lead to each service. A name that several have goes to the first. */
export function hostsOf(services: Definition[]): (service: Definition) => { hosts: string[]; hostname: string } {
  const links = services.flatMap((service) => service.items("links", z.string())).map(({ value }) => value.split(":"));
  const owners = new Map(services.map((service) => [service.name, service]));
  for (const service of services) {
    const others = [...aliasesOf(service), ...links.flatMap(([name, alias]) => (name === service.name ? alias : []))];
    for (const host of others) if (host && isUsable(host) && !owners.has(host)) owners.set(host, service);
  }
  return (service) => {
    const hosts = [...owners].flatMap(([host, owner]) => (owner === service ? host : []));
    return { hosts, hostname: hosts.find((host) => host === service.last("hostname", z.string())) ?? service.name };
  };
}

/** The names of the app's containers that no service has. They lead to the member, where the agent runs the app. */
export function appHostsOf(app: Definition[], taken: string[]): string[] {
  const names = app.flatMap((part) => [part.name, ...(unlessInvalid(() => aliasesOf(part)) ?? [])]);
  return [...new Set(names)].filter((host) => isUsable(host) && !taken.includes(host));
}

function aliasesOf(service: Definition): string[] {
  const networks = service.all("networks", networksSchema).flatMap(({ value }) => Object.values(value));
  const own = ["hostname", "container_name"].flatMap((key) => service.last(key, z.string()) ?? []);
  return [...own, ...networks.flatMap((network) => network?.aliases ?? [])];
}
