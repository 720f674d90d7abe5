import { add, change, type Reply } from "../github/rest.js";
import { type Issue, type Note, type State, VIEWER } from "../github/state.js";
import {
  addNote,
  blockedBy,
  blockersOf,
  editNote,
  findRoute,
  isBot,
  iso,
  issuesIn,
  KEY,
  keyOf,
  notesOf,
  type Request,
  setState,
  updatedAt,
} from "./issues.js";

type Call = Request & { state: State; params: Record<string, string>; issue: Issue; query: URLSearchParams };

export const JIRA_EMAIL = "maintainer@acme.test";

const ok = (body: unknown, status = 200): Reply => ({ status, body });
const problem = (status: number, message: string): Reply => ({
  status,
  body: { errorMessages: [message], errors: {} },
});
const CATEGORIES = {
  "To Do": "new",
  "In Progress": "indeterminate",
  "On Hold": "indeterminate",
  Done: "done",
  "Won't Do": "done",
};
const status = (name: string) => ({ name, statusCategory: { key: CATEGORIES[name] } });
const statusOf = (issue: Issue) => (issue.state === "closed" ? "Done" : (issue.stage ?? "To Do"));
/** The workflow has no way from "To Do" straight to "Done". */
const WORKFLOW = {
  "To Do": ["Won't Do", "On Hold", "In Progress"],
  "In Progress": ["Won't Do", "To Do", "Done"],
  Done: ["In Progress", "To Do"],
};
const RESOLUTIONS = [
  { id: "1", name: "Duplicate" },
  { id: "2", name: "Fixed" },
];
/** From the highest down. The site has named them itself, and their ids are in no order. */
const PRIORITIES = [
  { id: "7", name: "Burning", of: "high" },
  { id: "3", name: "Usual", of: undefined },
  { id: "5", name: "Some day", of: "low" },
];
const rankOf = (issue: Issue) => PRIORITIES.findIndex(({ of }) => of === issue.priority);

export const JIRA_ROUTES: Record<string, (call: Call) => Reply> = {
  "GET /myself": () => ok(account(VIEWER)),
  "GET /mypermissions": ({ state, query }) => {
    const entry = (key: string) => [key, { key, havePermission: !state.isReadOnly || key === "BROWSE_PROJECTS" }];
    return ok({ permissions: Object.fromEntries(query.get("permissions").split(",").map(entry)) });
  },
  "GET /user/assignable/search": ({ state, query }) => {
    const login = query.get("accountId");
    return ok(isBot(login) || ["admin", "write"].includes(state.permissions[login]) ? [account(login)] : []);
  },
  "GET /project/:project": ({ params }) => {
    const type = (id: string, name: string, hierarchyLevel: number) => ({
      id,
      name,
      hierarchyLevel,
      subtask: hierarchyLevel < 0,
    });
    const issueTypes = [type("1", "Epic", 1), type("2", "Subtask", -1), type("3", "Story", 0)];
    return params.project === KEY
      ? ok({ key: KEY, issueTypes })
      : problem(404, `No project could be found with key '${params.project}'.`);
  },
  "POST /search/jql": search,
  "POST /issue/bulkfetch": ({ state, body: { issueIdsOrKeys: keys, fields } }) =>
    keys.length > 100
      ? problem(400, "Too many issues")
      : ok({
          issues: issuesIn(state).flatMap((issue) => (keys.includes(keyOf(issue)) ? shown(state, issue, fields) : [])),
        }),
  "POST /issue": ({ state, body: { fields } }) => {
    if (fields.issuetype.id !== "3" || fields.summary.length > 255) return problem(400, "Not valid");
    const issue = add(issuesIn(state), {
      title: fields.summary,
      body: textOf(fields.description),
      labels: fields.labels,
    });
    return ok({ id: String(issue.number), key: keyOf(issue), self: "" }, 201);
  },
  "GET /issue/:key": ({ state, issue, query }) => ok(shown(state, issue, query.get("fields").split(","))),
  "GET /issue/:key/changelog": ({ issue }) => {
    const values = issue.reopenedAt
      ? [{ created: iso(issue.reopenedAt), items: [{ field: "resolution", from: "2", to: null, toString: null }] }]
      : [];
    return ok({ startAt: 0, maxResults: 100, total: values.length, isLast: true, values });
  },
  // Its pages are shorter than was asked for.
  "GET /issue/:key/comment": ({ issue, query }) => {
    const startAt = Number(query.get("startAt"));
    return ok({
      startAt,
      maxResults: 50,
      total: issue.comments.length,
      comments: notesOf(issue)
        .slice(startAt, startAt + 50)
        .map(comment),
    });
  },
  "POST /issue/:key/comment": ({ issue, body }) =>
    JSON.stringify(body.body).length > 32_767
      ? problem(400, "CONTENT_LIMIT_EXCEEDED")
      : ok(comment(addNote(issue, textOf(body.body))), 201),
  "PUT /issue/:key/comment/:id": ({ state, params, body }) => ok({}, editNote(state, params.id, textOf(body.body))),
  "DELETE /issue/:key/comment/:id": ({ state, params }) => ({ status: editNote(state, params.id) }),
  "GET /issue/:key/transitions": ({ state, issue, query }) => {
    const resolution = { name: "Resolution", required: true, allowedValues: RESOLUTIONS };
    const demanded = state.demandedField && { customfield_1: { name: state.demandedField, required: true } };
    const fieldsFor = (name: string) => (name === "Done" && query.has("expand") ? { resolution, ...demanded } : {});
    return ok({
      transitions: WORKFLOW[statusOf(issue)].map((name) => ({ id: name, to: status(name), fields: fieldsFor(name) })),
    });
  },
  "POST /issue/:key/transitions": ({ issue, body: { transition, fields } }) => {
    if (!WORKFLOW[statusOf(issue)].includes(transition.id)) return problem(400, "The transition is not valid.");
    if (transition.id === "Done" && fields?.resolution?.id !== "2") return problem(400, "Resolution is required.");
    setState(change(issue, { stage: transition.id }), transition.id === "Done" ? "closed" : "open");
    return { status: 204 };
  },
};

export function jiraRoute(method: string, path: string) {
  return findRoute(JIRA_ROUTES, method, path.replace("/rest/api/3", ""));
}

export function jira(state: State, given: Request): Reply {
  const { route, params } = jiraRoute(given.method, given.url.pathname);
  if (given.login !== `Basic ${btoa(`${JIRA_EMAIL}:${state.token}`)}`) {
    // A search with a wrong token is served as to a visitor, who sees nothing.
    return route === "POST /search/jql"
      ? ok({ issues: [], isLast: true })
      : { status: 401, body: "Client must be authenticated" };
  }
  if (state.rateLimit.remaining === 0)
    return {
      ...problem(429, "Rate limit exceeded"),
      headers: { "x-ratelimit-reset": iso(state.rateLimit.reset * 1000) },
    };
  const issue = issuesIn(state).find((one) => keyOf(one) === params?.key);
  if (!route || (params.key && !issue))
    return problem(404, "Issue does not exist or you do not have permission to see it.");
  return JIRA_ROUTES[route]({ ...given, state, params, issue, query: given.url.searchParams });
}

/** It knows as much JQL as we use. While the state has a `staleIndex`, that is what is searched. */
function search({ state, body: { jql, fields, maxResults, nextPageToken = "0" } }: Call): Reply {
  const [conditions, order = ""] = jql.split(" ORDER BY ");
  let found = state.staleIndex ?? issuesIn(state);
  for (const condition of conditions.split(" AND ")) {
    const [, field, value] =
      /^(project =|labels in|comment ~|statusCategory != Done) ?\(?(.*?)\)?$/.exec(condition) ?? [];
    if (!field) return problem(400, "Error in the JQL Query");
    const values = JSON.parse(`[${value}]`).map((text: string) => text.toLowerCase());
    const tests = {
      "project =": () => values[0] === KEY.toLowerCase(),
      "labels in": (issue: Issue) => issue.labels.some((label) => values.includes(label.toLowerCase())),
      "comment ~": (issue: Issue) => issue.comments.some(({ body }) => body.includes(JSON.parse(values[0]))),
      "statusCategory != Done": (issue: Issue) => issue.state === "open",
    };
    found = found.filter(tests[field]);
  }
  found = order.startsWith("priority DESC") ? found.toSorted((a, b) => rankOf(a) - rankOf(b)) : found.toReversed();
  const end = Number(nextPageToken) + Math.min(maxResults, 100);
  const issues = found
    .slice(Number(nextPageToken), end)
    .map((issue) => (fields ? shown(state, issue, fields) : { id: String(issue.number) }));
  return ok({ issues, isLast: end >= found.length, ...(end < found.length && { nextPageToken: String(end) }) });
}

/** A reader has an ordinary account, as a service desk's customer may. */
function account(login: string) {
  return {
    accountId: login,
    displayName: login,
    accountType: isBot(login) ? "app" : login === "stranger" ? "customer" : "atlassian",
  };
}

function comment({ id, user, body, time }: Note) {
  return { id: String(id), author: account(user), body: documentOf(body), created: iso(time).replace("Z", "+0000") };
}

function shown(state: State, issue: Issue, wanted: string[]) {
  const type = { name: "Blocks", inward: "is blocked by", outward: "blocks" };
  const linked = (other: Issue) => ({ key: keyOf(other), fields: { status: status(statusOf(other)) } });
  const { of: _, ...priority } = PRIORITIES[rankOf(issue)];
  const fields = {
    summary: issue.title,
    description: issue.body && documentOf(issue.body),
    labels: issue.labels,
    status: status(statusOf(issue)),
    priority,
    creator: account(issue.user),
    reporter: account(issue.reporter ?? issue.user),
    updated: updatedAt(issue),
    issuelinks: [
      ...blockersOf(state, issue).map((other) => ({ type, inwardIssue: linked(other) })),
      ...blockedBy(state, issue).map((other) => ({ type, outwardIssue: linked(other) })),
    ],
  };
  return {
    id: String(issue.number),
    key: keyOf(issue),
    fields: Object.fromEntries(wanted.map((name) => [name, fields[name]])),
  };
}

/** As Jira's editor would store it: a paragraph after each empty line, and a mark on what is between backticks. */
function documentOf(text: string) {
  const inline = (part: string) => {
    if (part === "\n") return { type: "hardBreak" };
    return /^`[^`]+`$/.test(part)
      ? { type: "text", text: part.slice(1, -1), marks: [{ type: "code" }] }
      : { type: "text", text: part };
  };
  const paragraph = (lines: string) => ({
    type: "paragraph",
    content: lines
      .split(/(\n|`[^`\n]+`)/)
      .filter(Boolean)
      .map(inline),
  });
  return { type: "doc", version: 1, content: text.split("\n\n").map(paragraph) };
}

/** Any node but plain text, such as a mention, shows as its type. */
function textOf(node): string {
  if (node.type === "text") return node.text && !node.marks ? node.text : "{not plain text}";
  return node.type === "hardBreak" ? "\n" : (node.content?.map(textOf).join("") ?? `{${node.type}}`);
}
