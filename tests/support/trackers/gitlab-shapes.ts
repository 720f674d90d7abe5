import type {
  IssueLinkSchema,
  IssueNoteSchema,
  IssueSchema,
  LabelSchema,
  MergeRequestSchema,
  ProjectSchema,
  SimpleMemberSchema,
  SimpleUserSchema,
  StateEventSchema,
} from "@gitbeaker/core";

// Bodies as GitLab's API gives them. A test has the type checker hold this file to Gitbeaker's types.

/** Some of a type's own fields. Gitbeaker's types also take any other field, which would let a misspelt one pass. */
type Fields<Schema> = { [Key in keyof Schema as string extends Key ? never : Key]?: Schema[Key] };
type Issue = { number: number; title: string; body: string | null; user: string; labels: string[]; state: string };
type Note = { id: number; user: string; body: string; time: number; system?: boolean };

const PROJECT_ID = 77;
export const USERS = ["maintainer", "writer", "reader", "stranger", "robot[bot]"];
const iso = (time: number) => new Date(time).toISOString();

export function user(login: string) {
  const username = login.endsWith("[bot]") ? `project_${PROJECT_ID}_bot_0a1b` : login;
  const links = { avatar_url: "", web_url: `https://gitlab.com/${username}`, created_at: iso(0) };
  return { id: USERS.indexOf(login) + 1, username, name: login, state: "active", ...links } satisfies SimpleUserSchema;
}

export function member(login: string, level: 20 | 30 | 50) {
  return {
    id: user(login).id,
    username: user(login).username,
    access_level: level,
  } satisfies Fields<SimpleMemberSchema>;
}

export function project() {
  return { id: PROJECT_ID, default_branch: "main", path_with_namespace: "acme/shop" } satisfies Fields<ProjectSchema>;
}

function issueBasics({ number, title, body, user: login, labels, state }: Issue) {
  return {
    id: 9000 + number,
    iid: number,
    project_id: PROJECT_ID,
    title,
    description: body ?? "",
    author: user(login),
    labels,
    state: state === "open" ? "opened" : "closed",
    web_url: `https://gitlab.com/acme/shop/-/issues/${number}`,
  } satisfies Fields<IssueSchema> & Fields<IssueLinkSchema>;
}

export function issue(given: Issue, notes: Note[], updated: string) {
  const count = notes.filter(({ system }) => !system).length;
  return { ...issueBasics(given), user_notes_count: count, updated_at: updated } satisfies Fields<IssueSchema>;
}

export function link(other: Issue, type: IssueLinkSchema["link_type"]) {
  return { ...issueBasics(other), link_type: type } satisfies Fields<IssueLinkSchema>;
}

export function note({ id, user: login, body, time, system = false }: Note) {
  return { id, body, author: user(login), system, created_at: iso(time) } satisfies Fields<IssueNoteSchema>;
}

/** Gitbeaker's type lacks the state `reopened`, which GitLab has. */
export function reopening(time: number) {
  return { ...({ id: 1, created_at: iso(time) } satisfies Fields<StateEventSchema>), state: "reopened" };
}

export function label(name: string, description = "", priority?: number) {
  return { id: 1, name, description, priority } satisfies Fields<LabelSchema>;
}

export function mergeRequest({ number, title, body }: Issue, pull: { head: string; base: string; isFork?: boolean }) {
  return {
    iid: number,
    title,
    description: body ?? "",
    draft: /^Draft:/.test(title),
    source_branch: pull.head,
    target_branch: pull.base,
    source_project_id: pull.isFork ? PROJECT_ID + 1 : PROJECT_ID,
    target_project_id: PROJECT_ID,
    web_url: `https://gitlab.com/acme/shop/-/merge_requests/${number}`,
  } satisfies Fields<MergeRequestSchema>;
}
