import * as z from "zod";
import type { AgentKind } from "../agents/registry.js";
import { DEBIAN_PACKAGE } from "../image/layers.js";
import { versionsSchema } from "../image/versions.js";
import { agentKindSchema } from "../wire/agent-spec.js";
import { MOST_WORKERS } from "../wire/members.js";
import { onRedSchema } from "../wire/spec.js";
import { engineKeys } from "./engine.js";
import { providerSchema } from "./provider.js";
import { servicesSchema } from "./services/schema.js";
import { trackerSections } from "./tracker-settings.js";
import {
  cpus,
  describeValue,
  dollars,
  listOf,
  memory,
  share,
  text,
  time,
  tokens,
  whole,
  word,
  yesOrNo,
} from "./values.js";
import { notifyListSchema } from "./walls/notify.js";
import { networkSchema, secretsSchema } from "./walls/schema.js";

export const iterationsSchema = whole(1, 100_000);
export const turnsSchema = whole(1, 100_000);
export const parallelSchema = whole(1, MOST_WORKERS);
export const intervalSchema = time().refine((ms) => ms >= 1000, "expected at least 1s");

type Choice = { kind?: AgentKind; command?: string };

/** A command implies its kind. */
function withKind<Given extends Choice>(given: Given, context: z.RefinementCtx): Given {
  if (given.command && given.kind && given.kind !== "command") {
    context.addIssue({ code: "custom", path: ["command"], message: `give a command or kind: ${given.kind}, not both` });
  }
  if (!given.command && given.kind === "command") {
    context.addIssue({ code: "custom", path: ["kind"], message: "this kind needs `command:` beside it" });
  }
  return given.command ? { ...given, kind: "command" } : given;
}

const programKindSchema = agentKindSchema.exclude(["command"]);

/** One word is an agent's kind if there is such a kind, and otherwise a model. */
const fallbackSchema = z.preprocess(
  (input) =>
    typeof input === "object" ? input : { [agentKindSchema.safeParse(input).success ? "kind" : "model"]: input },
  z
    .strictObject({ kind: programKindSchema, provider: providerSchema, model: word })
    .partial()
    .refine((given) => Object.keys(given).length > 0, "expected a kind, a provider or a model"),
);

const agentSchema = z.strictObject({
  kind: agentKindSchema,
  command: text,
  provider: providerSchema,
  model: word,
  fallback: fallbackSchema,
  escalate: word,
  maxTurns: turnsSchema,
  disallowedTools: listOf(text),
  extensions: yesOrNo,
});
const reviewSchema = z.strictObject({
  every: whole(1, 100_000),
  each: yesOrNo,
  kind: agentKindSchema,
  provider: providerSchema,
  model: word,
  command: text,
});

const checkSchema = z.preprocess(
  (input) => (typeof input === "object" ? input : { run: input }),
  z.strictObject({
    name: text.optional(),
    run: text,
    when: listOf(text).optional(),
    timeout: time().optional(),
    inferred: yesOrNo.optional(),
    in: z.enum(["workspace"]).optional(),
  }),
);
export type CheckConfig = z.infer<typeof checkSchema>;

const limitsSchema = z.strictObject({
  iterations: iterationsSchema,
  turns: turnsSchema,
  time: time(),
  iterationTime: time(),
  idle: time(),
  cost: dollars,
  tokens,
  attempts: whole(1, 1000),
  stalls: whole(1, 1000),
  conflicts: whole(1, 1000),
  cooldown: time({ zero: true }),
  reserve: share,
  extraUsage: yesOrNo,
});

const imageRepository = z
  .string()
  .max(200)
  .regex(
    /^([a-z0-9][a-z0-9.-]*(:\d{1,5})?\/)?[a-z0-9]+(([._/]|__|-+)[a-z0-9]+)*$/,
    "expected a repository in lower case, with no scheme or tag, such as registry.example.com/team/sandbox",
  );

const envSchema = z.record(
  z.string().regex(/^[A-Za-z_]\w*$/, "expected a variable's name"),
  z
    .string()
    .refine((value) => !value.includes("\0"), "a variable cannot hold a NUL character")
    .meta({ type: ["string", "number", "boolean", "null"] }),
);

function layerSchema(names: string[]) {
  const own = "a folder or Dockerfile of your own, as ./PATH";
  return z
    .string()
    .refine((name) => names.includes(name) || name.startsWith("./"), {
      error: ({ input }) => `expected one of ${names.join(", ")}, or ${own}, and got ${describeValue(input)}`,
    })
    .meta({ anyOf: [{ enum: names }, { pattern: "^\\./", description: own }] });
}

/** What one file may say, given the templates and layers that exist. */
export function settingsSchema(choices: { templates: string[]; layers: string[] }, isUsersOwn = false) {
  return z
    .strictObject({
      version: z.literal([1, "1"], "this release reads only version 1. A newer file needs a newer sandbox"),
      detect: yesOrNo,
      template: z.enum(choices.templates),
      layers: listOf(layerSchema(choices.layers)),
      packages: listOf(z.string().regex(DEBIAN_PACKAGE, "expected one Debian package, as NAME or NAME=VERSION")),
      image: z.strictObject({ repository: imageRepository }).partial(),
      versions: versionsSchema,
      ...engineKeys(isUsersOwn),
      runtime: word,
      resources: z.strictObject({ memory, cpus, pids: whole(32, 4_194_304) }).partial(),
      env: envSchema,
      carry: listOf(text),
      setup: listOf(text),
      services: servicesSchema,
      network: networkSchema,
      secrets: secretsSchema,
      ...trackerSections,
      agent: agentSchema.partial().transform(withKind),
      tasks: text,
      pick: z.enum(["order", "agent"]),
      parallel: parallelSchema,
      prompt: text,
      completion: listOf(text.refine((line) => !line.trim().includes("\n"), "expected one line")),
      spec: text,
      checks: listOf(checkSchema),
      onRed: onRedSchema,
      protect: listOf(text),
      limits: limitsSchema.partial(),
      watch: z.strictObject({ interval: intervalSchema }).partial(),
      pr: z.strictObject({ base: word, remote: word, rounds: whole(1, 100) }).partial(),
      review: reviewSchema.partial().transform(withKind),
      notify: notifyListSchema(isUsersOwn),
    })
    .partial()
    .refine(({ agent, limits }) => !agent?.maxTurns || !limits?.turns || agent.maxTurns === limits.turns, {
      path: ["limits", "turns"],
      error: "this is the same limit as agent.maxTurns: keep one of the two",
    });
}
export type Settings = z.infer<ReturnType<typeof settingsSchema>>;
