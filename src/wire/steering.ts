import * as z from "zod";

// What the runner replies when the user steers a run.

/** Why a note or an answer was not taken. It is a mistake of the user's, and nothing has changed. */
const refusalSchema = z.object({ why: z.string(), detail: z.string().optional(), remedy: z.string().optional() });
export type Refusal = z.infer<typeof refusalSchema>;

function orRefused<Shape extends z.ZodRawShape>(shape: Shape) {
  return z.union([z.object({ refused: refusalSchema }), z.object(shape)]);
}

export const toldSchema = orRefused({
  task: z.string().nullable(),
  when: z.enum(["now", "next-prompt", "next-run", "once-reopened"]),
  /** The tasks whose running agents have got the note, and those whose running agents have not. */
  reached: z.array(z.string()),
  missed: z.array(z.string()),
});

export const answeredSchema = orRefused({
  task: z.string(),
  question: z.string().nullable(),
  when: z.enum(["this-run", "next-run", "never"]),
  waitingFor: z.array(z.string()),
});

/** The ids of the tasks in which a newer backlog differs. */
export const backlogChangesSchema = z.object({
  added: z.array(z.string()),
  changed: z.array(z.string()),
  removed: z.array(z.string()),
  /** Those of them that an agent is working on as they were. */
  outdated: z.array(z.string()),
});
export type BacklogChanges = z.infer<typeof backlogChangesSchema>;
