import * as z from "zod";

// The answers of read-only agents. Every field is required, as Codex's structured output demands.

export const choiceSchema = z.object({ task: z.string(), why: z.string() });

export const verdictSchema = z.object({ accepted: z.boolean(), objections: z.array(z.string()) });

/** `task` is the id of the open task to amend, or empty for a new one. */
export const reviewSchema = z.object({
  findings: z.array(z.object({ task: z.string(), title: z.string().min(1), detail: z.string() })),
});

export const findingSchema = z.object({
  kind: z.enum(["missing", "vague", "untestable"]),
  task: z.string(),
  title: z.string().min(1),
  detail: z.string(),
});
export type Finding = z.infer<typeof findingSchema>;

export const auditSchema = z.object({ findings: z.array(findingSchema) });
