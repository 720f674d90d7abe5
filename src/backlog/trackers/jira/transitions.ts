import * as z from "zod";
import { list } from "../../../base/format.js";
import { TrackerRefused } from "../failures.js";
import type { JiraApi } from "./api.js";

/** Each site names its own statuses, but every status is in the category `new`, `indeterminate` or `done`. */
export const statusSchema = z.object({ name: z.string(), statusCategory: z.object({ key: z.string() }) });

const fieldSchema = z.object({
  name: z.string(),
  required: z.boolean(),
  hasDefaultValue: z.boolean().optional(),
  allowedValues: z.array(z.object({ id: z.string(), name: z.string() }).partial()).catch([]),
});
const transitionSchema = z.object({
  id: z.string(),
  to: statusSchema,
  fields: z.record(z.string(), fieldSchema).default({}),
});
type Transition = z.infer<typeof transitionSchema>;

const MAX_STEPS = 4;
const FINISHED = /^(?:done|fixed|resolved|completed?|closed)$/i;
const GIVEN_UP = /won.?t|cancel|reject|declin|duplicate|invalid|obsolete|abandon|cannot/i;
const HELD_UP = /block|hold|wait|pause/i;

export function isOpen(status: z.infer<typeof statusSchema>): boolean {
  return status.statusCategory.key !== "done";
}

/** A status cannot be set. An issue has to follow its workflow, which may lead through "In Progress" first. */
export async function moveIssue(api: JiraApi, key: string, open: boolean): Promise<void> {
  const path = `/issue/${key}/transitions`;
  const visited = new Set<string>();
  for (;;) {
    const schema = z.object({ transitions: z.array(transitionSchema) });
    const { transitions } = await api.read(`${path}?expand=transitions.fields`, schema);
    const usable = transitions.filter((one) => demandedFields(one).length === 0 && !GIVEN_UP.test(one.to.name));
    const last = open ? reopening(usable) : closing(usable);
    // Where the way to the end only wants a field, a detour would not help.
    const mayDetour = visited.size < MAX_STEPS && !transitions.some(({ to }) => !isOpen(to) && !GIVEN_UP.test(to.name));
    const next = last ?? (mayDetour ? underWay(usable).find(({ to }) => !visited.has(to.name)) : undefined);
    if (!next) throw noWay(key, open, transitions);
    await api.send("POST", path, { transition: { id: next.id }, ...resolutionFor(next) });
    if (last) return;
    visited.add(next.to.name);
  }
}

function closing(transitions: Transition[]): Transition | undefined {
  const done = transitions.filter(({ to }) => !isOpen(to));
  return done.find(({ to }) => FINISHED.test(to.name)) ?? done[0];
}

function reopening(transitions: Transition[]): Transition | undefined {
  return transitions.find(({ to }) => to.statusCategory.key === "new") ?? underWay(transitions)[0];
}

function underWay(transitions: Transition[]): Transition[] {
  return transitions.filter(({ to }) => to.statusCategory.key === "indeterminate" && !HELD_UP.test(to.name));
}

function resolutionFor({ fields, to }: Transition): { fields?: object } {
  const allowed = isOpen(to) ? [] : (fields.resolution?.allowedValues ?? []);
  const fitting =
    allowed.find(({ name = "" }) => FINISHED.test(name)) ?? allowed.find(({ name = "" }) => !GIVEN_UP.test(name));
  return fitting ? { fields: { resolution: { id: fitting.id } } } : {};
}

/** The names of the fields that only a person can fill in. */
function demandedFields(transition: Transition): string[] {
  const isFilled = (id: string) => id === "resolution" && resolutionFor(transition).fields !== undefined;
  return Object.entries(transition.fields)
    .filter(([id, { required, hasDefaultValue }]) => required && !hasDefaultValue && !isFilled(id))
    .map(([, { name }]) => name);
}

function noWay(key: string, open: boolean, transitions: Transition[]): TrackerRefused {
  const ways = transitions.map((one) =>
    [one.to.name, ...demandedFields(one).map((name) => `(needs ${name})`)].join(" "),
  );
  return new TrackerRefused(400, `Jira's workflow has no way for this account to ${open ? "reopen" : "close"} ${key}`, {
    detail: ways.length > 0 ? `It can move to: ${list(ways)}.` : "It can move nowhere.",
    remedy: "Move it yourself. With `jira.close: human`, closing is always left to you.",
  });
}
