import { harmless } from "../base/harmless.js";
import { excerpt } from "../run/checks/excerpt.js";

const LINE_LENGTH = 240;

/** The lines of an output that say most about its failure, with long lines cut short. */
export function excerptOf(text: string, most: number, where?: string): string {
  return excerpt(harmless(text), most, where)
    .split("\n")
    .map((row) => (row.length > LINE_LENGTH ? `${row.slice(0, LINE_LENGTH)}…` : row))
    .join("\n");
}
