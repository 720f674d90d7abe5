import { fenceFor, oneLine } from "../../base/format.js";
import { escapeGitHubTriggers, JOINER } from "../../base/github-text.js";
import { harmless } from "../../base/harmless.js";

// Someone's text in Markdown that GitHub will show: it stays text, notifies nobody, closes nothing and loads nothing.

/** GitHub makes links of these after it has read the Markdown, so a backslash does not stop it. */
const LINKED = /#(?=\d)|\bgh(?=-\d)|:(?=\/\/)|\bwww(?=\.)|@(?!\u2060)|\$(?!\d)/gi;

/** For the middle of a line. */
export function words(text: string, length = 300): string {
  return escapeGitHubTriggers(oneLine(harmless(text), length))
    .replace(LINKED, `$&${JOINER}`)
    .replace(/[\\`*_[\]<>|~&#]/g, "\\$&");
}

/** For the start of a line or of a list item, where more has a meaning. */
export function sentence(text: string, length?: number): string {
  return words(text, length).replace(/^(\d*)([-+=.)])/, "$1\\$2");
}

export function code(text: string, length = 200): string {
  const plain = escapeGitHubTriggers(oneLine(harmless(text), length));
  const ticks = fenceFor(plain, 1);
  const pad = plain === "" || plain.includes("`") ? " " : "";
  return `${ticks}${pad}${plain}${pad}${ticks}`;
}

export function fenced(text: string, language = "text"): string {
  const plain = escapeGitHubTriggers(harmless(text)).trimEnd();
  const fence = fenceFor(plain);
  return `${fence}${language}\n${plain}\n${fence}`;
}

/** A command has to work when it is pasted, and in code an @ mentions nobody. */
export function pasteable(markdown: string): string {
  return markdown.replaceAll(`@${JOINER}`, "@");
}
