import * as z from "zod";
import { UsageError } from "../../base/errors.js";
import { list } from "../../base/format.js";
import { type Condition, conditionSchema } from "../../wire/services.js";
import { yesOrNo } from "../values.js";
import type { AppPart } from "./app.js";
import { type Definition, mappingOf } from "./definition.js";

/** `added` are the names under `services.add`. */
export type Choice = { only: string[] | undefined; added: string[]; profiles: string[] };

/** `chosen` has each service after those that it depends on. `passedOver` says why each other was not taken. */
export type Selection = { chosen: Map<Definition, Record<string, Condition>>; passedOver: Map<string, string> };

const dependenciesSchema = mappingOf(
  z.object({ condition: conditionSchema.default("service_started"), required: yesOrNo.optional() }).nullable(),
  (name) => [name, null],
);

/** Takes the services that are named, or else all that Compose would start, and in both cases what they depend on. */
export function selectServices(
  all: Map<string, Definition>,
  { only, added, profiles }: Choice,
  app: Map<Definition, AppPart>,
): Selection {
  const selection: Selection = { chosen: new Map(), passedOver: new Map() };
  const isEnabled = (service: Definition) => {
    const own = service.items("profiles", z.string());
    return own.length === 0 || profiles.includes("*") || own.some(({ value }) => profiles.includes(value));
  };

  /** Returns whether the service runs. One that was asked for runs even without the app that it depends on. */
  const take = (service: Definition, path: string[]): boolean => {
    const { name } = service;
    if (selection.chosen.has(service)) return true;
    if (path.includes(name)) throw new UsageError(`these services wait for each other: ${[...path, name].join(" → ")}`);
    const isNamed = only?.includes(name) || added.includes(name);
    const passOver = (why: string) => !selection.passedOver.set(name, why);
    const part = app.get(service);
    if (part && !isNamed) return passOver(part.why);
    if (part?.isCertain) {
      throw new UsageError(`the service ${name} cannot run in a sandbox, as ${part.why}`, {
        remedy: `Leave it out, or give it an \`image\` and \`volumes\` of its own under services.add.${name}.`,
      });
    }

    const dependsOn: Record<string, Condition> = {};
    for (const [needed, { condition, required }] of dependenciesOf(service)) {
      const other = all.get(needed);
      if (!other && required) throw new UsageError(`${service.where("depends_on")}: there is no service ${needed}`);
      if (!other || (!required && !isEnabled(other))) continue;
      if (take(other, [...path, name])) dependsOn[needed] = condition;
      else if (required && !isNamed) return passOver(`it depends on ${needed}`);
    }
    selection.chosen.set(service, dependsOn);
    return true;
  };

  for (const name of only ?? []) {
    if (!all.has(name)) {
      throw new UsageError(`services.only: there is no service ${name}`, {
        detail: `There are: ${list([...all.keys()], 30)}`,
      });
    }
  }
  for (const service of all.values()) {
    if (added.includes(service.name) || (only ? only.includes(service.name) : isEnabled(service))) take(service, []);
  }
  return selection;
}

function dependenciesOf(service: Definition): Map<string, { condition: Condition; required: boolean }> {
  const linked = service.items("links", z.string()).map(({ value }) => ({ [value.replace(/:.*/, "")]: null }));
  const stated = service.all("depends_on", dependenciesSchema).map(({ value }) => value);
  return new Map(
    [...linked, ...stated]
      .flatMap((dependencies) => Object.entries(dependencies))
      .map(([name, given]) => [
        name,
        { condition: given?.condition ?? "service_started", required: given?.required ?? true },
      ]),
  );
}
