// What the stand-ins for GitLab, Linear and Jira share. They keep their issues in the state of GitHub's.
import { change } from "../github/rest.js";
import { type Issue, type Note, REPOSITORY, type State, VIEWER } from "../github/state.js";

export type Request = { method: string; url: URL; body; login: string | undefined };

export const KEY = "SHOP";
export const issuesIn = (state: State) => state.repositories[REPOSITORY].issues;
export const keyOf = ({ number }: Issue) => `${KEY}-${number}`;
export const blockersOf = (state: State, issue: Issue) => (issue.blockedBy ?? []).map((n) => issuesIn(state)[n - 1]);
export const blockedBy = (state: State, { number }: Issue) =>
  issuesIn(state).filter((other) => other.blockedBy?.includes(number));
export const isBot = (user: string) => user.endsWith("[bot]");
export const iso = (time = 0) => new Date(time).toISOString();
export const updatedAt = ({ updated }: Issue) => iso(updated * 1000);

let clock = 0;
/** The time, which is never the same twice. */
function tick() {
  clock = Math.max(clock + 1, Date.now());
  return clock;
}

/** Gives the comments that a test has written down their ids and times. */
export function notesOf(issue: Issue): Note[] {
  return issue.comments.map((note, index) => ({ id: issue.number * 1000 + index, time: index, ...note }));
}

export function addNote(issue: Issue, body: string): Note {
  const time = tick();
  return change(issue, { comments: [...notesOf(issue), { user: VIEWER, body, id: time, time }] }).comments.at(-1);
}

/** Changes a comment, or without a body deletes it. Only its author may. Returns an HTTP status. */
export function editNote(state: State, id: string, body?: string): number {
  const issue = issuesIn(state).find((one) => notesOf(one).some((note) => String(note.id) === id));
  if (!issue) return 404;
  if (notesOf(issue).find((note) => String(note.id) === id).user !== VIEWER) return 403;
  const edited = (note: Note) => (String(note.id) !== id ? note : body === undefined ? [] : { ...note, body });
  change(issue, { comments: notesOf(issue).flatMap(edited) });
  return 200;
}

export function setState(issue: Issue, state: Issue["state"]) {
  const isReopening = issue.state === "closed" && state === "open";
  return change(issue, { state, ...(isReopening && { reopened: true, reopenedAt: tick() }) });
}

/** The entry of `routes` for a request, with the values of its `:parameters`. */
export function findRoute(routes: object, method: string, path: string) {
  for (const route of Object.keys(routes)) {
    const match = new RegExp(`^${route.replace(/:(\w+)/g, "(?<$1>[^/]+)")}$`).exec(`${method} ${path}`);
    if (!match) continue;
    const params = Object.entries(match.groups ?? {}).map(([name, value]) => [name, decodeURIComponent(value)]);
    return { route, params: Object.fromEntries(params) };
  }
  return {};
}
