import * as z from "zod";

/** A backlog as an agent proposes it. Every field is required, as Codex's structured output demands. */
export const draftSchema = z.object({
  project: z.string(),
  description: z.string(),
  tasks: z.array(
    z.object({
      id: z.string().min(1),
      title: z.string().min(1),
      description: z.string(),
      acceptanceCriteria: z.array(z.string()),
      dependsOn: z.array(z.string()),
      verify: z.array(z.string()),
      human: z.boolean(),
    }),
  ),
});
export type Draft = z.infer<typeof draftSchema>;
export type DraftTask = Draft["tasks"][number];
