import { stringify } from "yaml";
import { UsageError } from "../base/errors.js";
import { findBacklog } from "./backlog-files.js";
import { type Detected, detectProject } from "./detect/index.js";
import type { Tree } from "./paths.js";

export type Survey = Detected & { tasks?: string };

/** What a project's own files say about the sandbox that it needs. */
export async function surveyProject(tree: Tree): Promise<Survey> {
  const backlog = await findBacklog(tree, undefined).catch((error: unknown) => {
    // A project may get its backlog later, and `up` says what is wrong with one.
    if (!(error instanceof UsageError)) throw error;
  });
  return { ...(await detectProject(tree)), tasks: backlog?.at.path };
}

/** A value on one line, quoted where YAML needs that. */
function inline(value: unknown): string {
  return stringify(value, {
    collectionStyle: "flow",
    flowCollectionPadding: false,
    blockQuote: false,
    lineWidth: 0,
  }).trim();
}

/** A short sandbox.yaml. What was not found is there as a comment, ready to be filled in. */
export function renderConfig(survey: Survey, files: { schema: string; prompt: string | undefined }): string {
  const { template, because, layers, tasks, checks } = survey;
  const lines = [
    `# yaml-language-server: $schema=${files.schema}`,
    "version: 1",
    "",
    `template: ${template} # ${because}`,
    layers.length > 0 ? `layers: ${inline(layers)}` : "# layers: [redis]",
    "# packages: [ffmpeg] # from Debian",
    "",
    "# The backlog: a file, a folder of tickets, or github. See how it is read: sandbox tasks",
    tasks === undefined ? "# tasks: TODO.md" : `tasks: ${inline(tasks)}`,
    ...(files.prompt === undefined ? [] : [`prompt: ${files.prompt} # the agent's instructions`]),
    "",
    "# agent:",
    "#   model: opus # without it the agent program chooses, and with a subscription's token that is Sonnet",
    "",
    "# A task is done only once these pass. They run in this order.",
    ...(checks.some(({ inferred }) => inferred)
      ? ["# An `inferred` check is dropped if it is red before any change. Delete that line to insist on it."]
      : []),
    ...(checks.length > 0 ? ["checks:"] : ["# checks:", "#   - run: make test"]),
    ...checks.flatMap(({ run, inferred }) => [`  - run: ${inline(run)}`, ...(inferred ? ["    inferred: true"] : [])]),
    "onRed: stop # a check that is red before any change ends the run; or: continue",
    "",
    "# The agent reaches its model and the template's package registries. Anything else goes here.",
    "# network:",
    "#   allow: [docs.example.com]",
    "",
    "# limits: { iterations: 50, time: 8h, cost: 50 } # cost in US dollars",
  ];
  return `${lines.join("\n")}\n`;
}
