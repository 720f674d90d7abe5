import { add, change, type Reply } from "../github/rest.js";
import { type Issue, REPOSITORY, type State, VIEWER } from "../github/state.js";
import * as shapes from "./gitlab-shapes.js";
import {
  addNote,
  blockedBy,
  blockersOf,
  findRoute,
  isBot,
  issuesIn,
  notesOf,
  type Request,
  setState,
  updatedAt,
} from "./issues.js";

type Call = Request & { state: State; params: Record<string, string>; issue: Issue; query: URLSearchParams };

const ok = (body: unknown, status = 200): Reply => ({ status, body });
const problem = (status: number, message: unknown): Reply => ({ status, body: { message } });
const shown = (issue: Issue) => shapes.issue(issue, notesOf(issue), updatedAt(issue));
const request = (issue: Issue) => shapes.mergeRequest(issue, issue.pull);
const P = "/projects/:project";

const ROUTES: Record<string, (call: Call) => Reply> = {
  "GET /user": () => ok(shapes.user(VIEWER)),
  [`GET ${P}`]: () => ok(shapes.project()),
  [`GET ${P}/members/all/:user`]: ({ state, params }) => {
    const login = shapes.USERS[Number(params.user) - 1];
    const level = isBot(login) ? 30 : { admin: 50, write: 30, read: 20 }[state.permissions[login]];
    return level ? ok(shapes.member(login, level)) : problem(404, "404 Not found");
  },
  [`GET ${P}/issues`]: (call) => {
    const { state, query } = call;
    const labels = query.get("labels")?.split(",") ?? [];
    const found = issuesIn(state)
      .filter((issue) => !issue.pull && (query.get("state") !== "opened" || issue.state === "open"))
      .filter((issue) => labels.every((label) => issue.labels.includes(label)));
    return paged(call, found.map(shown));
  },
  [`POST ${P}/issues`]: ({ state, body: { title, description, labels } }) =>
    title && title.length <= 255
      ? ok(
          shown(
            add(issuesIn(state), { title, body: runActions(state, description), labels: labels?.split(",") ?? [] }),
          ),
          201,
        )
      : problem(400, { title: ["can't be blank"] }),
  [`GET ${P}/issues/:iid`]: ({ issue }) => ok(shown(issue)),
  [`PUT ${P}/issues/:iid`]: ({ issue, body }) => {
    if (body.state_event) setState(issue, { close: "closed", reopen: "open" }[body.state_event]);
    if (body.add_labels) change(issue, { labels: [...new Set([...issue.labels, body.add_labels])] });
    return ok(shown(issue));
  },
  [`GET ${P}/issues/:iid/notes`]: (call) => paged(call, notesOf(call.issue).map(shapes.note)),
  [`POST ${P}/issues/:iid/notes`]: ({ state, issue, body }) =>
    ok(shapes.note(addNote(issue, runActions(state, body.body))), 201),
  [`GET ${P}/issues/:iid/links`]: ({ state, issue }) =>
    ok([
      ...blockersOf(state, issue).map((other) => shapes.link(other, "is_blocked_by")),
      ...blockedBy(state, issue).map((other) => shapes.link(other, "blocks")),
    ]),
  [`GET ${P}/issues/:iid/resource_state_events`]: ({ issue }) =>
    ok(issue.reopenedAt ? [shapes.reopening(issue.reopenedAt)] : []),
  [`GET ${P}/labels`]: (call) =>
    paged(
      call,
      labelsOf(call.state).filter(({ name }) => name.includes(call.query.get("search") ?? "")),
    ),
  [`POST ${P}/labels`]: ({ state, body }) =>
    labelsOf(state).some(({ name }) => name === body.name)
      ? problem(409, "Label already exists")
      : describe(state, body.name, body, 201),
  [`GET ${P}/labels/:name`]: (call) => withLabel(call, ok),
  [`PUT ${P}/labels/:name`]: (call) => withLabel(call, ({ name }) => describe(call.state, name, call.body, 200)),
  [`DELETE ${P}/labels/:name`]: (call) =>
    withLabel(call, ({ name }) => {
      delete call.state.repositories[REPOSITORY].descriptions?.[name];
      for (const issue of issuesIn(call.state)) issue.labels = issue.labels.filter((label) => label !== name);
      return { status: 204 };
    }),
  [`GET ${P}/merge_requests`]: (call) =>
    paged(
      call,
      issuesIn(call.state)
        .filter(({ pull }) => pull?.head === call.query.get("source_branch"))
        .map(request),
    ),
  [`POST ${P}/merge_requests`]: ({ state, body: { title, description, source_branch: head, target_branch: base } }) =>
    ok(request(add(issuesIn(state), { title, body: runActions(state, description), pull: { head, base } })), 201),
  [`PUT ${P}/merge_requests/:iid`]: ({ state, issue, body }) => {
    const { title = issue.title, description, target_branch: base = issue.pull.base } = body;
    return ok(request(change(issue, { title, body: runActions(state, description), pull: { ...issue.pull, base } })));
  },
};

/** gitlab.com, or a server of one's own that is installed below /gitlab. */
export function gitlab(state: State, given: Request): Reply {
  const { method, url, login } = given;
  if (login !== `Bearer ${state.token}`) return problem(401, "401 Unauthorized");
  if (state.rateLimit.remaining === 0) {
    const headers = { "retry-after": String(Math.ceil(state.rateLimit.reset - Date.now() / 1000)) };
    return { status: 429, body: "Retry later\n", headers };
  }
  if (state.isReadOnly && method !== "GET") return { status: 403, body: { error: "insufficient_scope" } };
  const root = url.hostname === "gitlab.com" ? "/api/v4" : "/gitlab/api/v4";
  const { route, params } = findRoute(
    ROUTES,
    method,
    url.pathname.startsWith(root) ? url.pathname.slice(root.length) : "",
  );
  if (!route || (params.project ?? REPOSITORY) !== REPOSITORY) return problem(404, "404 Project Not Found");
  const issue = issuesIn(state)[Number(params.iid) - 1];
  if (params.iid && !issue) return problem(404, "404 Not found");
  return ROUTES[route]({ ...given, state, params, issue, query: url.searchParams });
}

/** Notes the quick actions in a text, and takes them out of it. */
function runActions(state: State, text = "") {
  return text.replaceAll("\r", "").replace(/^\/(?:close|merge|assign)\b.*\n?/gim, (action) => {
    state.quickActions.push(action.trim());
    return "";
  });
}

/** The stand-in's project has starred the labels "first" and "second". */
function labelsOf(state: State) {
  const { descriptions = {} } = state.repositories[REPOSITORY];
  const names = new Set([...issuesIn(state).flatMap(({ labels }) => labels), ...Object.keys(descriptions)]);
  return [...names].map((name) => shapes.label(name, descriptions[name], { first: 0, second: 1 }[name]));
}

function withLabel({ state, params }: Call, reply: (label) => Reply): Reply {
  const label = labelsOf(state).find(({ name }) => name === params.name);
  return label ? reply(label) : problem(404, "404 Label Not Found");
}

function describe(state: State, name: string, { description, color }, status: number): Reply {
  if (!/^#[0-9a-f]{6}$/.test(color)) return problem(400, { color: ["must be a valid color code"] });
  const repository = state.repositories[REPOSITORY];
  repository.descriptions = { ...repository.descriptions, [name]: description };
  return ok(shapes.label(name, description), status);
}

/** The newest comes first, unless the query says otherwise. */
function paged({ url, query }: Call, entries: unknown[]): Reply {
  const size = Math.min(Number(query.get("per_page") ?? 20), 100);
  const page = Number(query.get("page") ?? 1);
  const next = new URL(url);
  next.searchParams.set("page", String(page + 1));
  const headers = entries.length > page * size ? { link: `<${next}>; rel="next"` } : {};
  const ordered = query.get("sort") === "asc" ? entries : entries.toReversed();
  return { status: 200, body: ordered.slice((page - 1) * size, page * size), headers };
}
