import { readFileSync } from "node:fs";
import { stringify } from "yaml";
import { assetPath } from "../assets.js";
import { UsageError } from "../base/errors.js";
import type { Repository } from "../git/repository.js";
import { findBacklog } from "./backlog-files.js";
import { type Detected, detectProject } from "./detect/index.js";
import { type Proposal, proposeServices } from "./services/propose.js";

export type Survey = Detected & { tasks?: string; services?: Proposal };

/** What a project's own files say about the sandbox that it needs. */
export async function surveyProject(tree: Repository): Promise<Survey> {
  const backlog = await findBacklog(tree, undefined).catch((error: unknown) => {
    // A project may get its backlog later, and `up` says what is wrong with one.
    if (!(error instanceof UsageError)) throw error;
  });
  const detected = await detectProject(tree);
  return { ...detected, tasks: backlog?.at.path, services: await proposeServices(tree, detected.composeFiles) };
}

/** A value on one line, quoted where YAML needs that. */
export function inline(value: unknown): string {
  return stringify(value, {
    collectionStyle: "flow",
    flowCollectionPadding: false,
    blockQuote: false,
    lineWidth: 0,
  }).trim();
}

/** A short sandbox.yaml. What was not found is there as a comment, ready to be filled in. */
export function renderConfig(survey: Survey, files: { schema: string; prompt: string | undefined }): string {
  const { template, because, layers, tasks, checks, services } = survey;
  const parts: Record<string, string[]> = {
    schema: [files.schema],
    template: [`${template} # ${because}`],
    layers: [
      layers.length > 0 ? `layers: ${inline(layers)}` : "# layers: [redis]",
      ...(services ? [`# services: ${inline(services.config)} # runs ${services.names.join(", ")}`] : []),
    ],
    backlog: [
      tasks === undefined ? "# tasks: TODO.md" : `tasks: ${inline(tasks)}`,
      ...(files.prompt === undefined ? [] : [`prompt: ${files.prompt} # the agent's instructions`]),
    ],
    checks: [
      ...(checks.some(({ inferred }) => inferred)
        ? ["# An `inferred` check is dropped if it is red before any change. Delete that line to insist on it."]
        : []),
      ...(checks.length > 0 ? ["checks:"] : ["# checks:", "#   - run: make test"]),
      ...checks.flatMap(({ run, inferred }) => [
        `  - run: ${inline(run)}`,
        ...(inferred ? ["    inferred: true"] : []),
      ]),
    ],
  };
  const text = readFileSync(assetPath("assets/sandbox.yaml.template"), "utf8");
  return text.replace(/\{\{(\w+)\}\}/g, (_, name: string) => parts[name]?.join("\n") ?? "");
}
