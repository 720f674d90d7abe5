import * as z from "zod";
import { PROXY_HOST } from "../../egress/access-log.js";
import { type Definition, mappingOf } from "./definition.js";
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
    const networks = service.all("networks", networksSchema).flatMap(({ value }) => Object.values(value));
    const others = [
      service.last("hostname", z.string()),
      service.last("container_name", z.string()),
      ...networks.flatMap((network) => network?.aliases ?? []),
      ...links.flatMap(([name, alias]) => (name === service.name ? alias : [])),
    ];
    for (const host of others) if (host && isUsable(host) && !owners.has(host)) owners.set(host, service);
  }
  return (service) => {
    const hosts = [...owners].flatMap(([host, owner]) => (owner === service ? host : []));
    return { hosts, hostname: hosts.find((host) => host === service.last("hostname", z.string())) ?? service.name };
  };
}
