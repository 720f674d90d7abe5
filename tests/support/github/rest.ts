import * as shapes from "./shapes.js";
import { type Issue, issuesOf, LOG_HOST, type State, VIEWER } from "./state.js";

export type Reply = { status: number; body?: unknown; headers?: Record<string, string> };
type Call = {
  state: State;
  name: string;
  issues: Issue[];
  issue: Issue;
  params: Record<string, string>;
  url: URL;
  body;
};

export const problem = (status: number, message: string): Reply => ({
  status,
  body: { message, documentation_url: "https://docs.github.com/rest", status: String(status) },
});
const ok = (body: unknown, status = 200): Reply => ({ status, body });
const same = (a: string, b: string) => a.toLowerCase() === b.toLowerCase();
const REPO = "/repos/{owner}/{repo}";
const LABEL = `${REPO}/labels/{name}`;
const ISSUE = `${REPO}/issues/{issue_number}`;
const PULL = `${REPO}/pulls/{pull_number}`;

/** By method and path, as the OpenAPI description names them. */
export const ROUTES: Record<string, (call: Call) => Reply> = {
  "GET /user": () => ok(shapes.profile()),
  [`GET ${REPO}`]: ({ state, name }) => ok(shapes.repository(state, name)),
  [`GET ${REPO}/zipball/{ref}`]: ({ name, params }) => ({
    status: 302,
    headers: { location: `https://codeload.github.com/${name}/legacy.zip/${params.ref}` },
  }),
  [`GET ${REPO}/collaborators/{username}/permission`]: ({ state, params: { username } }) => {
    const permission = state.permissions[username] ?? "none";
    return ok({ permission, role_name: permission, user: { ...shapes.user(username), role_name: permission } });
  },
  [`GET ${REPO}/labels`]: (call) => paged(call, labelsOf(call)),
  [`POST ${REPO}/labels`]: (call) =>
    labelsOf(call).some(({ name }) => same(name, call.body.name)) ? invalid() : describe(call, call.body.name, 201),
  [`GET ${LABEL}`]: (call) => withLabel(call, ok),
  [`PATCH ${LABEL}`]: (call) => withLabel(call, ({ name }) => describe(call, name, 200)),
  [`DELETE ${LABEL}`]: (call) =>
    withLabel(call, ({ name }) => {
      delete call.state.repositories[call.name].descriptions?.[name];
      for (const issue of call.issues) issue.labels = issue.labels.filter((label) => label !== name);
      return { status: 204 };
    }),
  [`GET ${REPO}/issues`]: (call) =>
    paged(
      call,
      listed(call).map((issue) => shapes.issue(call.state, call.name, issue)),
    ),
  [`POST ${REPO}/issues`]: ({ state, name, issues, body }) =>
    body.title && body.title.length <= 256 ? ok(shapes.issue(state, name, add(issues, body)), 201) : invalid(),
  [`GET ${ISSUE}`]: ({ state, name, issue }) => ok(shapes.issue(state, name, issue)),
  [`PATCH ${ISSUE}`]: ({ state, name, issue, body: { state_reason: reason, ...changes } }) =>
    ok(shapes.issue(state, name, change(issue, { ...changes, ...(reason && { reopened: reason === "reopened" }) }))),
  [`GET ${ISSUE}/dependencies/blocked_by`]: (call) =>
    paged(
      call,
      shapes.blockers(call.state, call.name, call.issue).map(([name, other]) => shapes.issue(call.state, name, other)),
    ),
  [`GET ${ISSUE}/comments`]: (call) =>
    paged(
      call,
      call.issue.comments.map((_, index) => shapes.comment(call.state, call.name, call.issue, index)),
    ),
  [`POST ${ISSUE}/comments`]: ({ state, name, issue, body: { body } }) => {
    if (!body || body.length > 65_536) return invalid();
    change(issue, { comments: [...issue.comments, { user: VIEWER, body }] });
    return ok(shapes.comment(state, name, issue, issue.comments.length - 1), 201);
  },
  [`POST ${ISSUE}/labels`]: ({ issue, body }) =>
    ok(
      change(issue, { labels: [...new Set([...issue.labels, ...body.labels])] }).labels.map((name) =>
        shapes.label(name),
      ),
    ),
  [`DELETE ${ISSUE}/labels/{name}`]: ({ issue, params }) =>
    ok(
      change(issue, { labels: issue.labels.filter((label) => !same(label, params.name)) }).labels.map((name) =>
        shapes.label(name),
      ),
    ),
  [`GET ${REPO}/pulls`]: (call) =>
    paged(
      call,
      listed(call).flatMap((issue) => (issue.pull ? shapes.pull(call.state, call.name, issue) : [])),
    ),
  [`POST ${REPO}/pulls`]: ({ state, name, issues, body: { title, body, head, base, draft } }) =>
    title && head && base
      ? ok(
          shapes.pull(state, name, add(issues, { title, body, pull: { head: head.replace(/.*:/, ""), base, draft } })),
          201,
        )
      : invalid(),
  [`GET ${PULL}`]: ({ state, name, issue }) => ok(shapes.pull(state, name, issue)),
  [`PATCH ${PULL}`]: ({ state, name, issue, body: { base, ...changes } }) =>
    ok(shapes.pull(state, name, change(issue, { ...changes, pull: { ...issue.pull, ...(base && { base }) } }))),
  [`GET ${PULL}/reviews`]: (call) =>
    paged(
      call,
      (call.issue.reviews ?? []).map((review) => shapes.review(call.state, call.name, call.issue, review)),
    ),
  [`GET ${PULL}/comments`]: (call) =>
    paged(
      call,
      (call.issue.reviewComments ?? []).map((one) => shapes.reviewComment(call.state, call.name, call.issue, one)),
    ),
  [`POST ${PULL}/comments/{comment_id}/replies`]: ({ state, name, issue, params, body: { body } }) => {
    const first = issue.reviewComments?.find(({ id, to }) => String(id) === params.comment_id && !to);
    if (!first) return problem(404, "Not Found");
    // GitHub makes each reply a review of its own, without a text.
    const id = 1_000_000 + issue.reviewComments.length;
    const reply = { id, to: first.id, review: id, path: first.path, user: VIEWER, body };
    issue.reviews = [...(issue.reviews ?? []), { id, state: "COMMENTED", user: VIEWER, body: "" }];
    issue.reviewComments.push(reply);
    return ok(shapes.reviewComment(state, name, issue, reply), 201);
  },
  [`GET ${REPO}/actions/runs`]: ({ state, name, url }) => {
    const all = state.workflowRuns.map((run, index) => shapes.workflowRun(state, name, run, index + 1)).reverse();
    const runs = all.filter(({ head_sha: commit }) => commit === (url.searchParams.get("head_sha") ?? commit));
    return ok({ total_count: runs.length, workflow_runs: runs });
  },
  [`GET ${REPO}/actions/runs/{run_id}/jobs`]: ({ state, name, params: { run_id: id } }) =>
    ok({ total_count: 1, jobs: [shapes.job(name, state.workflowRuns[Number(id) - 1], Number(id))] }),
  [`GET ${REPO}/actions/jobs/{job_id}/logs`]: ({ params }) => ({
    status: 302,
    headers: { location: `https://${LOG_HOST}/${params.job_id}?sig=signed` },
  }),
};

export function routeOf(method: string, path: string) {
  for (const route of Object.keys(ROUTES)) {
    const match = new RegExp(`^${route.replace(/\{(\w+)\}/g, "(?<$1>[^/]+)")}$`).exec(`${method} ${path}`);
    if (!match) continue;
    const params = Object.entries(match.groups ?? {}).map(([key, value]) => [key, decodeURIComponent(value)]);
    return { route, params: Object.fromEntries(params) };
  }
}

export function rest(state: State, method: string, url: URL, body: unknown, signedIn: boolean): Reply {
  const { route, params } = routeOf(method, url.pathname) ?? {};
  if (!route) return problem(404, "Not Found");
  const name = Object.keys(state.repositories).find((known) => same(known, `${params.owner}/${params.repo}`));
  const repository = state.repositories[name];
  if (params.repo && (!repository || (repository.private && !signedIn))) return problem(404, "Not Found");
  if (!signedIn && (method !== "GET" || !params.repo || params.username))
    return problem(401, "Requires authentication");
  const issue = repository?.issues.find(({ number }) => String(number) === (params.issue_number ?? params.pull_number));
  if ((params.issue_number && !issue) || (params.pull_number && !issue?.pull)) return problem(404, "Not Found");
  return ROUTES[route]({ state, name, issues: repository?.issues, issue, params, url, body });
}

export function add(issues: Issue[], given: Partial<Issue>): Issue {
  issues.push(...issuesOf([{ labels: [], ...given, body: given.body ?? null, number: issues.length + 1 }]));
  return issues.at(-1);
}

export function change(issue: Issue, changes: Partial<Issue>): Issue {
  return Object.assign(issue, changes, { updated: issue.updated + 1 });
}

function invalid() {
  return problem(422, "Validation Failed");
}

function labelsOf({ state, name, issues }: Call) {
  const { descriptions = {} } = state.repositories[name];
  const names = new Set([...issues.flatMap(({ labels }) => labels), ...Object.keys(descriptions)]);
  return [...names].map((label) => shapes.label(label, descriptions[label]));
}

function withLabel(call: Call, reply: (label) => Reply): Reply {
  const label = labelsOf(call).find(({ name }) => same(name, call.params.name));
  return label ? reply(label) : problem(404, "Not Found");
}

function describe({ state, name, body: { description = null } }: Call, label: string, status: number): Reply {
  if (label.length > 50 || description?.length > 100) return invalid();
  const repository = state.repositories[name];
  repository.descriptions = { ...repository.descriptions, [label]: description };
  return ok(shapes.label(label, description), status);
}

function listed({ issues, url: { searchParams: query } }: Call) {
  const state = query.get("state") ?? "open";
  const labels = query.get("labels")?.split(",") ?? [];
  const found = issues
    .filter((issue) => state === "all" || issue.state === state)
    .filter((issue) => labels.every((wanted) => issue.labels.some((label) => same(label, wanted))));
  return query.get("direction") === "asc" ? found : found.reverse();
}

function paged({ state, name, url }: Call, entries: unknown[]): Reply {
  const size = Math.min(Number(url.searchParams.get("per_page") ?? 30), 100);
  const page = Number(url.searchParams.get("page") ?? 1);
  const next = new URL(url);
  next.pathname = url.pathname.replace(/^\/repos\/[^/]+\/[^/]+/, `/repositories/${shapes.repositoryId(state, name)}`);
  next.searchParams.set("page", String(page + 1));
  const headers = entries.length > page * size ? { link: `<${next}>; rel="next"` } : {};
  return { status: 200, body: entries.slice((page - 1) * size, page * size), headers };
}
