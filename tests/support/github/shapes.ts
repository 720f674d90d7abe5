import {
  type Issue,
  type Note,
  type Review,
  type ReviewComment,
  type State,
  VIEWER,
  type WorkflowRun,
} from "./state.js";

// Bodies as GitHub's REST API gives them. tests/integration/github/stand-in.test.ts holds them to its OpenAPI description.

const API = "https://api.github.com";
const time = (seconds: number) => new Date(Date.UTC(2026, 0, 1, 0, 0, seconds)).toISOString().replace(".000", "");
const urls = (base: string, names: string) =>
  Object.fromEntries(names.split(/\s+/).map((name) => [`${name}_url`, `${base}/${name}`]));
const all = (names: string, value: unknown) => Object.fromEntries(names.split(/\s+/).map((name) => [name, value]));

export function user(login: string) {
  const url = `${API}/users/${encodeURIComponent(login)}`;
  return {
    ...urls(
      url,
      "avatar events followers following gists html organizations received_events repos starred subscriptions",
    ),
    login,
    id: 1,
    node_id: `U_${login}`,
    gravatar_id: "",
    site_admin: false,
    type: login.endsWith("[bot]") ? "Bot" : "User",
    url,
  };
}

export function profile() {
  return {
    ...user(VIEWER),
    ...all("bio blog company email hireable location name", null),
    ...all("followers following public_gists public_repos", 0),
    ...all("created_at updated_at", time(0)),
  };
}

export function repository(state: State, name: string) {
  const url = `${API}/repos/${name}`;
  return {
    ...urls(
      url,
      `archive assignees blobs branches collaborators comments commits compare contents contributors deployments downloads
      events forks git_commits git_refs git_tags hooks issue_comment issue_events issues keys labels languages merges
      milestones notifications pulls releases stargazers statuses subscribers subscription tags teams trees svn git ssh`,
    ),
    ...all("description homepage language license mirror_url", null),
    ...all("archived disabled fork has_discussions has_downloads has_pages has_projects has_wiki", false),
    ...all("forks forks_count network_count open_issues open_issues_count size stargazers_count", 0),
    ...all("subscribers_count watchers watchers_count", 0),
    ...all("created_at pushed_at updated_at", time(0)),
    id: repositoryId(state, name),
    node_id: `R_${name}`,
    name: name.split("/")[1],
    full_name: name,
    owner: user(name.split("/")[0]),
    private: state.repositories[name].private,
    default_branch: "main",
    has_issues: true,
    html_url: `https://github.com/${name}`,
    clone_url: `https://github.com/${name}.git`,
    url,
  };
}

export function repositoryId(state: State, name: string) {
  return Object.keys(state.repositories).indexOf(name) + 1;
}

export function label(name: string, description: string | null = "") {
  const url = `${API}/labels/${encodeURIComponent(name)}`;
  return {
    ...all("archived_at archived_by", null),
    description,
    id: 1,
    node_id: `L_${name}`,
    url,
    name,
    color: "ededed",
    default: false,
  };
}

/** As on GitHub, someone with read access alone is a MEMBER too. */
function written(state: State, { user: login, body }: Note | Issue, url: string, updated: number) {
  return {
    user: user(login),
    author_association: state.permissions[login] ? "MEMBER" : "NONE",
    body,
    url,
    created_at: time(0),
    updated_at: time(updated),
  };
}

/** The blockers that the token can see, each with its repository. A negative number is an issue of acme/secrets. */
export function blockers(state: State, name: string, { blockedBy = [] }: Issue): [string, Issue][] {
  return blockedBy
    .map((number) => [number < 0 ? "acme/secrets" : name, Math.abs(number)] as const)
    .map(([where, number]): [string, Issue] => [where, state.repositories[where].issues[number - 1]])
    .filter(([, other]) => other);
}

export function issue(state: State, name: string, given: Issue) {
  const { number, title, labels, comments, pull } = given;
  const total = given.blockedBy?.length ?? 0;
  const url = `${API}/repos/${name}/issues/${number}`;
  return {
    ...written(state, given, url, given.updated),
    ...urls(url, "comments events labels"),
    ...all("assignee milestone", null),
    id: number,
    node_id: `I_${name}#${number}`,
    number,
    title,
    state: given.state,
    state_reason: given.reopened ? "reopened" : null,
    closed_at: given.state === "closed" ? time(given.updated) : null,
    labels: labels.map((name) => label(name)),
    comments: comments.length,
    issue_dependencies_summary: {
      ...all("blocking total_blocking", 0),
      blocked_by: total - blockers(state, name, given).filter(([, other]) => other.state === "closed").length,
      total_blocked_by: total,
    },
    locked: false,
    html_url: `https://github.com/${name}/${pull ? "pull" : "issues"}/${number}`,
    repository_url: `${API}/repos/${name}`,
    ...(pull && { pull_request: { ...urls(url, "diff html patch"), url } }),
  };
}

export function comment(state: State, name: string, { number, comments }: Issue, index: number) {
  const id = number * 10_000 + index;
  return {
    ...written(state, comments[index], `${API}/repos/${name}/issues/comments/${id}`, 0),
    id,
    node_id: `IC_${id}`,
    html_url: `https://github.com/${name}/issues/${number}#issuecomment-${id}`,
    issue_url: `${API}/repos/${name}/issues/${number}`,
  };
}

export function pull(state: State, name: string, given: Issue) {
  const url = `${API}/repos/${name}/pulls/${given.number}`;
  const owner = name.split("/")[0];
  const end = (ref: string) => ({
    label: `${owner}:${ref}`,
    ref,
    sha: "0".repeat(40),
    user: user(owner),
    repo: repository(state, name),
  });
  const { pull_request: _, issue_dependencies_summary: __, ...shared } = issue(state, name, given);
  return {
    ...shared,
    ...urls(url, "commits diff issue patch review_comment review_comments statuses"),
    ...all("auto_merge merge_commit_sha merged_at merged_by mergeable", null),
    ...all("additions changed_files commits deletions review_comments", 0),
    ...all("maintainer_can_modify merged", false),
    _links: all("comments commits html issue review_comment review_comments self statuses", { href: url }),
    head: end(given.pull.head),
    base: end(given.pull.base),
    draft: given.pull.draft ?? false,
    mergeable_state: "unknown",
    url,
  };
}

function ofPull(state: State, name: string, { number }: Issue, given: Note) {
  const url = `${API}/repos/${name}/pulls/${number}`;
  return {
    ...written(state, given, url, 0),
    ...urls(url, "html pull_request"),
    id: given.id,
    node_id: `PR_${given.id}`,
    commit_id: "0".repeat(40),
    _links: all("self html pull_request", { href: url }),
  };
}

export function review(state: State, name: string, pull: Issue, given: Review) {
  return { ...ofPull(state, name, pull, given), state: given.state };
}

export function reviewComment(state: State, name: string, pull: Issue, given: ReviewComment) {
  return {
    ...ofPull(state, name, pull, given),
    ...(given.to && { in_reply_to_id: given.to }),
    pull_request_review_id: given.review ?? null,
    original_commit_id: "0".repeat(40),
    path: given.path ?? "README",
    line: 1,
    diff_hunk: "@@ -0,0 +1 @@\n+the line in question",
  };
}

function outcome({ commit, branch, conclusion }: WorkflowRun) {
  return { head_sha: commit, head_branch: branch, conclusion, status: conclusion ? "completed" : "in_progress" };
}

export function workflowRun(state: State, name: string, given: WorkflowRun, id: number) {
  const url = `${API}/repos/${name}/actions/runs/${id}`;
  const { workflow = 1, from = name } = given;
  return {
    ...outcome(given),
    ...urls(url, "artifacts cancel check_suite html jobs logs rerun workflow"),
    ...all("created_at updated_at", time(0)),
    ...all("id run_number", id),
    node_id: `WR_${id}`,
    name: `Workflow ${workflow}`,
    display_title: "Work",
    path: `.github/workflows/${workflow}.yml`,
    workflow_id: workflow,
    event: "pull_request",
    head_commit: null,
    pull_requests: [],
    repository: repository(state, name),
    head_repository: repository(state, from),
    url,
  };
}

export function job(name: string, given: WorkflowRun, id: number) {
  const url = `${API}/repos/${name}/actions/jobs/${id}`;
  return {
    ...outcome(given),
    ...urls(url, "check_run html run"),
    ...all("created_at started_at completed_at", time(0)),
    ...all("runner_id runner_name runner_group_id runner_group_name workflow_name", null),
    ...all("id run_id", id),
    node_id: `CR_${id}`,
    name: "test",
    labels: [],
    url,
  };
}
