import { JOINER } from "../../../base/github-text.js";

/** GitLab runs a line such as `/merge` or `/close` as a command, with the rights of whoever posts it. */
const QUICK_ACTION = /^[^\S\n]*(?=\/)/gm;
/** It closes issues by more words than GitHub does, and also those of a linked Jira. */
const CLOSING =
  /\b(?:clos|fi|resolv|implemen)(?=(?:e[sd]?|ing|x(?:e[sd]|ing)?|t(?:s|ed|ing)?):? +(?:issues? +)?(?:\S*#|https?:|\[issue:|\w+-\d))/gi;

/** Disarms what GitLab acts on and GitHub does not. */
export function escapeGitLabTriggers(text: string): string {
  return withoutReturns(text).replace(QUICK_ACTION, `$&${JOINER}`).replace(CLOSING, `$&${JOINER}`);
}

/** GitLab drops each carriage return before it reads a text, which would join what is apart here. */
export function withoutReturns(text: string): string {
  return text.replace(/\r\n?/g, "\n");
}
