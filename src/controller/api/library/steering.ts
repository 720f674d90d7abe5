import * as z from "zod";
import * as api from "../steering.js";
import type { Answered, AnswerOptions, TellOptions, Told } from "../steering-types.js";
import { parseOptions } from "./options.js";

const words = z.string().trim().min(1);

/** Adds a note to every later prompt of the run, or of one task. A running Claude Code gets it at once. */
export async function tell(options: TellOptions): Promise<Told> {
  return api.tell(...parseOptions("tell", { text: words, task: words.optional() }, options));
}

/** Reopens a blocked task with this text in its prompts, during a run or after it. It starts no run. */
export async function answer(options: AnswerOptions): Promise<Answered> {
  return api.answer(...parseOptions("answer", { task: words, text: words }, options));
}
