import { stringify } from "yaml";
import { inertTitle } from "../checklist/tags.js";
import { indented, inertBlock } from "../markdown/inert.js";
import { plainLine } from "../text.js";
import type { Draft, DraftTask } from "./schema.js";

/** The draft as a file's text: a checklist or YAML where the name says so, and otherwise JSON. */
export function writeDraft(draft: Draft, file: string): string {
  if (/\.(?:md|markdown)$/i.test(file)) return asChecklist(draft);
  const userStories = draft.tasks.map(({ verify, human, ...task }, index) => {
    return { ...task, verifyCommands: verify, ...(human && { human }), priority: index + 1, passes: false };
  });
  const prd = { project: draft.project, description: draft.description, userStories };
  return /\.ya?ml$/i.test(file) ? stringify(prd, { lineWidth: 120 }) : `${JSON.stringify(prd, null, 2)}\n`;
}

function asChecklist({ project, description, tasks }: Draft): string {
  const blocks = [`# ${inertTitle(plainLine(project) || "Backlog")}`, inertBlock(description), ...tasks.map(asItem)];
  return `${blocks.filter(Boolean).join("\n\n")}\n`;
}

function asItem({ id, title, description, acceptanceCriteria, dependsOn, verify, human }: DraftTask): string {
  const head = [
    `- [ ] ${plainLine(id)} ${human ? "[HITL] " : ""}${inertTitle(plainLine(title))}`,
    ...(dependsOn.length > 0 ? [`  - Depends on: ${dependsOn.map(plainLine).join(", ")}`] : []),
    ...verify.map((command) => `  - Verify: \`${plainLine(command)}\``),
  ];
  const criteria = acceptanceCriteria.map((criterion) => `- ${plainLine(criterion)}`).join("\n");
  const body = [description, criteria && `It is done when all of this holds.\n${criteria}`].map(inertBlock);
  return [head.join("\n"), ...body.filter(Boolean).map((block) => indented(block, "  "))].join("\n\n");
}
