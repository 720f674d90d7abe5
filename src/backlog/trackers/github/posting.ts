import { createHash } from "node:crypto";
import { escapeGitHubTriggers, JOINER } from "../../../base/github-text.js";

const MARKER = /^<!-- sandbox:([0-9a-f]{16}) -->\r?\n/;
// GitHub takes 65,536 characters.
const MAX_CHARS = 60_000;

/** What we post starts with a marker of its content, by which it is known again after a crash. */
export function markedPost(text: string, identity = text): { marker: string; body: string } {
  const marker = createHash("sha256").update(identity).digest("hex").slice(0, 16);
  const safe = escapeGitHubTriggers(text);
  const bounded = safe.length > MAX_CHARS ? `${safe.slice(0, MAX_CHARS)}\n[… cut]` : safe;
  return { marker, body: `<!-- sandbox:${marker} -->\n${bounded}` };
}

export function markerOf(body: string | null | undefined): string | undefined {
  return MARKER.exec(body ?? "")?.[1];
}

/** The text of a post, without the marker and the escapes that `markedPost` added. */
export function plainText(body: string | null | undefined): string {
  return (body ?? "").replace(MARKER, "").replaceAll(JOINER, "").replaceAll("\r\n", "\n").trim();
}
