/** Invisible, and enough to break a mention, a reference or a tag, in a code block too. */
export const JOINER = "\u2060";
const LIVE =
  /@(?=\w)|<(?=[!/?a-z])|!(?=\[)|&(?=#|commat)|\b(?:clos|fi|resolv)(?=(?:e[sd]?|x(?:e[sd])?)\b:?\s+(?:#|gh-|https?:|[\w.-]+\/[\w.-]+#))/gi;

/** Text that notifies nobody, closes nothing, and loads no image when GitHub shows it. */
export function escapeGitHubTriggers(text: string): string {
  return text.replace(LIVE, `$&${JOINER}`);
}
