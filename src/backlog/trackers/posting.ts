import { JOINER } from "../../base/github-text.js";
import { sha256 } from "../../base/hash.js";

/** How a tracker takes what we post. */
export type PostFormat = {
  /** Makes someone's text notify nobody, close nothing, load nothing and run nothing. */
  escape(text: string): string;
  /** Whether the tracker keeps an HTML comment and does not show it. */
  hidesComments: boolean;
  /** How much text fits in a post, beside its marker. */
  maxChars: number;
};

const MARKER = /^(?:<!-- sandbox:([0-9a-f]{16}) -->\r?\n|sandbox note ([0-9a-f]{16})(?:\r?\n|$))/;

/** What we post starts with a marker of its content, by which it is known again after a crash. */
export function markedPost(format: PostFormat, text: string, identity = text): { marker: string; body: string } {
  const marker = sha256(identity).slice(0, 16);
  const safe = format.escape(text);
  const bounded =
    safe.length > format.maxChars ? `${safe.slice(0, format.maxChars).replace(/\p{Cs}$/u, "")}\n[… cut]` : safe;
  const head = format.hidesComments ? `<!-- sandbox:${marker} -->\n` : `sandbox note ${marker}\n\n`;
  return { marker, body: head + bounded };
}

export function markerOf(body: string | undefined): string | undefined {
  const [, hidden, shown] = MARKER.exec(body ?? "") ?? [];
  return hidden ?? shown;
}

/** The text of a post, without the marker and the escapes that `markedPost` added. */
export function plainText(body: string): string {
  return body.replace(MARKER, "").replaceAll(JOINER, "").replaceAll("\r\n", "\n").trim();
}
