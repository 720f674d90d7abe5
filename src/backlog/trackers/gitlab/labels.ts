import * as z from "zod";
import { CLAIM_WORD } from "../claims/format.js";
import { CLAIM_COLOUR, type LabelApi } from "../claims/labels.js";
import { PAGES, type ProjectApi } from "./api.js";

/** A label has a `priority` once the project has starred it. Lower comes first. */
const labelSchema = z.object({ name: z.string(), description: z.string().nullish(), priority: z.number().nullish() });
export type Label = z.infer<typeof labelSchema>;

/** The project's labels, and those of the groups above it. */
export function allLabels({ connection, labels, project }: ProjectApi): Promise<Label[]> {
  return connection.read(z.array(labelSchema), () => labels.all(project, PAGES));
}

/** GitLab tells labels apart by their letter case, and we do not. */
export function spellingsOf(wanted: string[], labels: Label[]): string[] {
  return labels
    .map(({ name }) => name)
    .filter((name) => wanted.some((one) => one.toLowerCase() === name.toLowerCase()));
}

export function labelApi({ connection, labels, issues, project }: ProjectApi): LabelApi {
  const color = `#${CLAIM_COLOUR}`;
  const claimsOnly = { ...PAGES, search: CLAIM_WORD, includeAncestorGroups: false };
  return {
    // In a close race, the loser fails a validation instead of getting a conflict.
    taken: [409, 400],
    list: () => connection.read(z.array(labelSchema), () => labels.all(project, claimsOnly)),
    read: (name) => connection.read(labelSchema, () => labels.show(project, name)),
    create: (name, description) => labels.create(project, name, color, { description }),
    describe: (name, description) => labels.edit(project, name, { color, description }),
    delete: (name) => labels.remove(project, name),
    attach: (issue, name) => issues.edit(project, Number(issue), { addLabels: name }),
  };
}
