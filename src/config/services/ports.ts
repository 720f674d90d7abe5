import * as z from "zod";
import { UsageError } from "../../base/errors.js";
import { type Definition, longOrShort } from "./definition.js";

/** `published` is undefined where Compose would choose a port at random. */
export type Port = { published: number | undefined; target: number };

const MOST_IN_RANGE = 200;

const portSchema = longOrShort(
  z.object({ target: z.string(), published: z.string().nullish(), protocol: z.string().nullish() }),
  (short) => {
    // The address on the host comes first, and does not matter here.
    const [numbers = "", protocol] = short.split("/");
    const [target, published] = numbers.split(":").reverse();
    return { target, published, protocol };
  },
);

/** The TCP ports under `ports` or `expose`. */
export function portsOf(service: Definition, key: "ports" | "expose"): Port[] {
  return service.items(key, portSchema).flatMap(({ value, where }) => {
    if (value.protocol && value.protocol.toLowerCase() !== "tcp") return [];
    const published = value.published && value.published !== "0" ? rangeOf(value.published, where) : [];
    const targets = rangeOf(value.target, where);
    if (targets.length > 1 && published.length > 0 && published.length !== targets.length) {
      throw new UsageError(`${where}: the ranges ${value.published} and ${value.target} differ in length`);
    }
    return targets.map((target, index) => ({ published: published[index], target }));
  });
}

function rangeOf(text: string, where: string): number[] {
  const [, from = "", to = from] = /^(\d+)(?:-(\d+))?$/.exec(text.trim()) ?? [];
  const [first, length] = [Number(from), Number(to) - Number(from) + 1];
  if (first < 1 || Number(to) > 65_535 || length < 1 || length > MOST_IN_RANGE) {
    throw new UsageError(
      `${where}: expected a port, or a range of up to ${MOST_IN_RANGE}, and got ${JSON.stringify(text)}`,
    );
  }
  return Array.from({ length }, (_, index) => first + index);
}

/** For each service, the ports of the loopback address that lead to it. A random port becomes the target's, if free. */
export function assignPorts(services: { name: string; ports: Port[] }[]) {
  const owners = new Map<number, { name: string; target: number }>();
  const wanted = services.flatMap(({ name, ports }) => ports.map((port) => ({ name, ...port })));
  for (const { name, published, target } of wanted) {
    if (published === undefined) continue;
    const other = owners.get(published)?.name ?? name;
    if (other !== name) {
      throw new UsageError(`the services ${other} and ${name} both publish port ${published}`, {
        remedy: "Leave one out with services.only, or give one other `ports` under services.add.",
      });
    }
    owners.set(published, { name, target });
  }
  for (const { name, published, target } of wanted) {
    if (published === undefined && !owners.has(target)) owners.set(target, { name, target });
  }
  return (service: string) =>
    [...owners].flatMap(([published, { name, target }]) => (name === service ? { published, target } : []));
}
