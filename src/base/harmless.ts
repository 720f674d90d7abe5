import { stripVTControlCharacters } from "node:util";

// biome-ignore lint/suspicious/noControlCharactersInRegex: these are what it removes
const STRING_SEQUENCE = /\x1b[\]P_^][^\x07\x1b\n]*(\x07|\x1b\\)/g;
const CONTROL = /[^\P{Cc}\n\t]|[\u202a-\u202e\u2066-\u2069]/gu;

/** Without escape codes, control characters, or marks that reverse the text. Line ends and tabs stay. */
export function harmless(text: string): string {
  return stripVTControlCharacters(text.replace(STRING_SEQUENCE, ""))
    .replace(/\r+\n?|[\u2028\u2029]/g, "\n")
    .replace(CONTROL, "");
}

/** JSON escapes only the control characters below 32. */
export function harmlessJson(value: unknown, indent?: number): string {
  const escaped = (character: string) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return JSON.stringify(value, null, indent).replace(CONTROL, escaped);
}
