import { join } from "node:path/posix";
import * as z from "zod";
import { UsageError } from "../../base/errors.js";
import type { Repository } from "../../git/repository.js";
import type { Located } from "../paths.js";
import { time, whole, yesOrNo } from "../values.js";
import { type Definition, longOrShort, mappingOf } from "./definition.js";
import { interpolate, type Lookup } from "./interpolate.js";
import { holdsCredential, readEnvFile } from "./variables.js";

// What a service runs: its image, its command, its variables and its health check.

/** A health check's own settings suit an idle machine. Here, all members start their services at once. */
const LEAST_PATIENCE_MS = 120_000;
const WORD = /(?:[^\s"'\\]|\\.|"(?:[^"\\]|\\.)*"|'[^']*')+/gs;

const argument = z.string().refine((text) => !text.includes("\0"), "this cannot hold a NUL character");

const imageSchema = z
  .string()
  .max(500)
  .regex(/^[a-z0-9][\w.:/-]*(@\w+:[a-f0-9]+)?(?<=\w)$/i, {
    error: ({ input }) => `expected the name of an image, such as redis:7, and got ${JSON.stringify(input)}`,
  });

export function imageOf(service: Definition): string {
  const image = service.last("image", imageSchema);
  if (!image) throw new UsageError(`${service.where()}: a service needs an \`image\``);
  return image;
}

/** A line is split into words as a shell would split it, and nothing is expanded. */
export const commandSchema = z.preprocess((input, context) => {
  if (typeof input !== "string") return input;
  if (input.replace(WORD, "").trim()) context.addIssue({ code: "custom", message: "its quotes are not closed" });
  const unquote = (_: string, escaped?: string, double?: string, single?: string) =>
    escaped ?? double?.replace(/\\(.)/gs, "$1") ?? single ?? "";
  return (input.match(WORD) ?? []).map((word) => word.replace(/\\(.)|"((?:[^"\\]|\\.)*)"|'([^']*)'/gs, unquote));
}, z.array(argument));

const environmentSchema = mappingOf(argument.nullable(), (item) => [
  item.replace(/=.*/s, ""),
  /=(.*)/s.exec(item)?.[1] ?? null,
]);
const envFileSchema = longOrShort(z.object({ path: z.string(), required: yesOrNo.optional() }), (path) => ({ path }));

/** `environment` goes over `env_file`. A name without a value takes it from the variables, or else stays unset. */
export async function environmentOf(service: Definition, repository: Repository) {
  const env = new Map<string, string>();
  const files: Located[] = [];
  const set = (name: string, value: string | undefined) =>
    value === undefined ? env.delete(name) : env.set(name, value);
  const lookup: Lookup = (name, isNeeded) => service.lookup(name, isNeeded && !env.has(name)) ?? env.get(name);
  for (const { value, where, folder } of service.items("env_file", envFileSchema)) {
    const path = value.path.startsWith("/") ? value.path : join(folder, value.path);
    const read = await readEnvFile(repository, path);
    if (!read && value.required !== false) throw new UsageError(`${where}: ${path} does not exist`);
    if (read) files.push(read.file);
    for (const { name, template, where } of read?.assignments ?? []) {
      set(name, template === undefined ? lookup(name, false) : interpolate(template, lookup, where));
    }
  }
  for (const { value } of service.all("environment", environmentSchema)) {
    for (const [name, given] of Object.entries(value)) set(name, given ?? service.lookup(name, false));
  }
  // An env file's values go in without being looked up.
  for (const [name, value] of env) {
    if (!holdsCredential(value, service.variables)) continue;
    env.delete(name);
    service.usage.withheld.add(name);
  }
  return { env: Object.fromEntries(env), files };
}

const testSchema = longOrShort(z.array(argument), (line) => ["CMD-SHELL", line]).refine(
  ([form = "", ...words]) => form === "NONE" || (["CMD", "CMD-SHELL"].includes(form) && words.length > 0),
  "expected a list that starts with CMD, CMD-SHELL or NONE",
);
const span = time({ zero: true });
const healthSchema = z
  .object({
    test: testSchema,
    disable: yesOrNo,
    interval: span,
    timeout: span,
    start_period: span,
    retries: whole(0, 1e6),
  })
  .partial();

/** `patience` is how long Compose would wait before it called the service unhealthy. Times are in milliseconds. */
export function healthOf(service: Definition) {
  const parts = service.all("healthcheck", healthSchema).map(({ value }) => value);
  const given: z.infer<typeof healthSchema> = Object.assign({}, ...parts);
  const [interval, timeout, retries] = [given.interval || 30_000, given.timeout || 30_000, given.retries || 3];
  const patience = Math.max(LEAST_PATIENCE_MS, (given.start_period ?? 0) + retries * (interval + timeout));
  return { health: { test: given.disable ? ["NONE"] : given.test, timeout }, patience };
}
