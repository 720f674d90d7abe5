import { readFileSync } from "node:fs";
import Ajv from "ajv";
import { ProxyAgent, request } from "undici";
import { afterAll, beforeEach, expect, test } from "vitest";
import { assetPath } from "../../../src/assets.js";
import { openTracker } from "../../../src/backlog/trackers/client.js";
import { failedJobs, failedRuns, jobLog } from "../../../src/backlog/trackers/github/actions.js";
import { RepositoryApi } from "../../../src/backlog/trackers/github/api.js";
import { pullsOf, readOpenPull } from "../../../src/backlog/trackers/github/pulls.js";
import { Reviews } from "../../../src/backlog/trackers/github/reviews.js";
import { startLocalGitHub } from "../../support/github/local.js";
import { ROUTES, routeOf } from "../../support/github/rest.js";
import { initialState, REPOSITORY } from "../../support/github/state.js";

const description = JSON.parse(
  readFileSync(assetPath("node_modules/@octokit/openapi/generated/api.github.com.json"), "utf8"),
  // OpenAPI allows `nullable` without a type, and beside an enum that lacks null. JSON Schema does not.
  (_, value) => (value?.nullable === true ? { anyOf: [{ type: "null" }, { ...value, nullable: undefined }] } : value),
);
const ajv = new Ajv({ strict: false, validateFormats: false, validateSchema: false });
ajv.addSchema({ components: description.components }, "github");
const resolve = (part) =>
  part?.$ref
    ? part.$ref
        .split("/")
        .slice(1)
        .reduce((at, key) => at[key], description)
    : part;

function problemsWith(content, value) {
  const schema = JSON.stringify(content["application/json"].schema).replaceAll('"#/', '"github#/');
  const validate = ajv.compile(JSON.parse(schema));
  return validate(value) ? [] : validate.errors;
}

function operationOf(method: string, path: string) {
  const { route } = routeOf(method, path.split("?")[0]);
  return description.paths[route.split(" ")[1]][method.toLowerCase()];
}

const github = await startLocalGitHub();
const dispatcher = new ProxyAgent({ uri: github.uri, requestTls: { ca: github.ca } });
afterAll(() => github.stop());
beforeEach(() => {
  const comments = [{ user: "writer", body: "Agreed" }];
  const issues = [
    { comments, body: "Blocked by #3", blockedBy: [3] },
    {
      pull: { head: "work", base: "main" },
      reviews: [{ id: 5, user: "writer", state: "COMMENTED", body: "Nearly" }],
      reviewComments: [{ id: 7, review: 5, user: "writer", body: "Rename it" }],
    },
    { state: "closed" },
  ];
  Object.assign(github.state, initialState(github.state.token, issues));
  github.state.workflowRuns = [{ commit: "a".repeat(40), branch: "work", conclusion: "failure", log: "It failed" }];
});

async function call(method: string, path: string, body?: object, token = github.state.token) {
  const headers = { "user-agent": "test", ...(token && { authorization: `Bearer ${token}` }) };
  const answer = await request(`https://api.github.com${path}`, {
    dispatcher,
    method,
    headers,
    body: JSON.stringify(body),
  });
  const text = await answer.body.text();
  return { status: answer.statusCode, headers: answer.headers, body: text && JSON.parse(text) };
}

const REPO = `/repos/${REPOSITORY}`;
const CALLS: [string, string, number, object?][] = [
  ["GET", "/user", 200],
  ["GET", REPO, 200],
  ["GET", `${REPO}/zipball/main`, 302],
  ["GET", `${REPO}/collaborators/reader/permission`, 200],
  ["GET", `${REPO}/labels`, 200],
  ["POST", `${REPO}/labels`, 201, { name: "new", description: "Fresh" }],
  ["POST", `${REPO}/labels`, 422, { name: "AFK" }],
  ["GET", `${REPO}/labels/afk`, 200],
  ["GET", `${REPO}/labels/none`, 404],
  ["PATCH", `${REPO}/labels/afk`, 200, { description: "For the night" }],
  ["DELETE", `${REPO}/labels/afk`, 204],
  ["GET", `${REPO}/issues?state=all`, 200],
  ["POST", `${REPO}/issues`, 201, { title: "New", labels: ["afk"] }],
  ["GET", `${REPO}/issues/1`, 200],
  ["GET", `${REPO}/issues/99`, 404],
  ["PATCH", `${REPO}/issues/1`, 200, { state: "closed" }],
  ["GET", `${REPO}/issues/1/dependencies/blocked_by`, 200],
  ["GET", `${REPO}/issues/1/comments`, 200],
  ["POST", `${REPO}/issues/1/comments`, 201, { body: "Hello" }],
  ["POST", `${REPO}/issues/1/comments`, 422, { body: "" }],
  ["POST", `${REPO}/issues/1/labels`, 200, { labels: ["bug"] }],
  ["DELETE", `${REPO}/issues/1/labels/afk`, 200],
  ["GET", `${REPO}/pulls`, 200],
  ["POST", `${REPO}/pulls`, 201, { title: "Work", head: "work", base: "main" }],
  ["PATCH", `${REPO}/pulls/2`, 200, { body: "Report" }],
  ["GET", `${REPO}/pulls/2`, 200],
  ["GET", `${REPO}/pulls/2/reviews`, 200],
  ["GET", `${REPO}/pulls/2/comments`, 200],
  ["POST", `${REPO}/pulls/2/comments/7/replies`, 201, { body: "Done" }],
  ["POST", `${REPO}/pulls/2/comments/8/replies`, 404, { body: "Done" }],
  ["GET", `${REPO}/actions/runs`, 200],
  ["GET", `${REPO}/actions/runs/1/jobs`, 200],
  ["GET", `${REPO}/actions/jobs/1/logs`, 302],
];

test.each(CALLS)("%s %s answers %i as GitHub's OpenAPI description has it", async (method, path, status, body) => {
  const answer = await call(method, path, body);
  expect(answer.status).toBe(status);
  const { content } = resolve(operationOf(method, path).responses[status]);
  expect(content ? problemsWith(content, answer.body) : answer.body).toEqual(content ? [] : "");
});

test("every route is held to the description, which does refuse a wrong body", async () => {
  const tried = CALLS.map(([method, path]) => routeOf(method, path.split("?")[0]).route);
  expect(new Set(tried)).toEqual(new Set(Object.keys(ROUTES)));
  const { body } = await call("GET", `${REPO}/issues/1`);
  const { content } = operationOf("GET", `${REPO}/issues/1`).responses[200];
  expect(problemsWith(content, { ...body, number: "1" })).not.toEqual([]);
});

test("our client sends only the parameters and bodies that the description has", async () => {
  const labels = { include: ["afk"], exclude: [] };
  const route = { token: github.state.token, proxy: { uri: github.uri }, ca: [github.ca] };
  const issues = await openTracker({ from: "github", repository: REPOSITORY, labels }, route);
  await issues.list();
  await issues.close("1", "Done");
  await issues.reopen("1", "Rejected");
  await issues.create({ title: "New", body: "Text" });
  await issues.dispose();
  const api = new RepositoryApi({ url: "https://github.com", repository: REPOSITORY }, route);
  const [pulls, reviews] = [pullsOf(api), new Reviews(api)];
  await pulls.open({ branch: "new", base: "main", title: "Work", body: "Report" });
  await pulls.update(await readOpenPull(api, 2), { title: "More work", body: "Report" });
  await reviews.read(2);
  await reviews.reply(2, 7, { marker: "0", body: "Done" });
  const [{ id }] = await failedRuns(api, "work", "a".repeat(40));
  expect(await jobLog(api, (await failedJobs(api, id))[0].id)).toBe("It failed");
  await pulls.dispose();
  expect(github.state.requests.filter(({ body }) => body)).toHaveLength(8);
  for (const { method, path, body } of github.state.requests.filter(({ host }) => host === "api.github.com")) {
    const operation = operationOf(method, path);
    const parameters = new Map(operation.parameters.map(resolve).map(({ name, schema }) => [name, schema]));
    for (const [name, value] of new URLSearchParams(path.split("?")[1])) {
      expect(parameters.get(name)?.enum ?? [parameters.has(name) && value]).toContain(value);
    }
    if (body) expect(problemsWith(operation.requestBody.content, JSON.parse(body))).toEqual([]);
  }
});

test("a wrong token is refused, and a private repository is hidden without one", async () => {
  expect((await call("GET", REPO, undefined, "another")).status).toBe(401);
  expect((await call("GET", REPO, undefined, "")).status).toBe(404);
  expect((await call("GET", "/repos/open/library", undefined, "")).status).toBe(200);
});

test("a page links to the next by the repository's number", async () => {
  const { headers, body } = await call("GET", `${REPO}/issues?per_page=1`);
  expect(body).toHaveLength(1);
  expect(headers.link).toBe('<https://api.github.com/repositories/1/issues?per_page=1&page=2>; rel="next"');
});
