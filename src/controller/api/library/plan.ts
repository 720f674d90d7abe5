import * as z from "zod";
import { UsageError } from "../../../base/errors.js";
import type { Planning, PlanOptions } from "../plan-types.js";
import { draftBacklog, type TemporaryCall } from "../project.js";
import { abortedBy, flag, parseOptions, text } from "./options.js";
import { isPublic } from "./public-events.js";

/** Has the agent turn a specification into a backlog, writes that to a new file, and audits it. */
export async function plan(options: PlanOptions): Promise<Planning> {
  const { approve, onEvent, signal, ...rest } = options;
  const shape = { spec: z.string().min(1), output: text, template: text, model: text, withChanges: flag };
  const [context, { output, ...flags }] = parseOptions("plan", shape, rest);
  if (context.name !== undefined) throw new UsageError("plan takes no name: it makes a sandbox of its own");
  signal?.throwIfAborted();
  const call: TemporaryCall = {
    ...context,
    flags,
    approve: async (lines) => (await approve?.(lines)) === true,
    onEvent: (event) => isPublic(event) && onEvent?.(event),
    interruptible: abortedBy(signal),
  };
  return draftBacklog(call, output);
}
