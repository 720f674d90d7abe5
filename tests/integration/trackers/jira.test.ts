import { expect, onTestFinished, test, vi } from "vitest";
import * as z from "zod";
import { markdownSchema } from "../../../src/backlog/trackers/jira/adf.js";
import { explain } from "../../../src/base/errors.js";
import { change } from "../../support/github/rest.js";
import { issuesIn } from "../../support/trackers/issues.js";
import { JIRA_ROUTES, jiraRoute } from "../../support/trackers/jira.js";
import { PLACES } from "../../support/trackers/local.js";
import { task, World } from "../../unit/loop/world.js";
import { trackerAt } from "./setup.js";

const { state, given } = await trackerAt(PLACES.Jira);

function claimsOf(client, place: string) {
  const world = new World([task("SHOP-1")]);
  const options = { self: { name: "main", place }, closes: false, retries: false };
  const claims = client.openClaims({ state: world.state, notice: (_, text) => expect.unreachable(text) }, options);
  onTestFinished(() => claims.close());
  return { world, claims, take: () => claims.take(world.state.tasks.get("SHOP-1")) };
}

test("every request of ours, and every answer of the stand-in, fits the schemas of jira.js", async () => {
  // With this, the schemas refuse a field that they do not know.
  vi.stubEnv("AUDIT_SCHEMAS", "true");
  const jira = await import("jira.js/cloud");
  vi.unstubAllEnvs();
  const fields = z.strictObject({
    summary: z.string(),
    description: jira.DocumentSchema.nullable(),
    labels: z.array(z.string()),
    status: jira.StatusDetailsSchema,
    priority: jira.PrioritySchema,
    creator: jira.UserDetailsSchema,
    reporter: jira.UserDetailsSchema,
    updated: z.string(),
    issuelinks: z.array(jira.IssueLinkSchema),
  });
  const issue = jira.IssueSchema.extend({ fields: fields.partial() });
  const answersAndRequests = {
    "GET /myself": [jira.DashboardUserSchema],
    "GET /mypermissions": [
      jira.PermissionsSchema.extend({ permissions: z.record(z.string(), jira.UserPermissionSchema) }),
    ],
    "GET /user/assignable/search": [z.array(jira.DashboardUserSchema)],
    "GET /project/:project": [jira.ProjectSchema],
    "POST /search/jql": [jira.SearchAndReconcileResultsSchema, jira.SearchAndReconcileRequestSchema],
    "POST /issue/bulkfetch": [
      jira.BulkIssueResultsSchema.extend({ issues: z.array(issue) }),
      jira.BulkFetchIssueRequestSchema,
    ],
    "POST /issue": [jira.CreatedIssueSchema, jira.IssueUpdateDetailsSchema],
    "GET /issue/:key": [issue],
    "GET /issue/:key/changelog": [jira.PageChangelogSchema],
    "GET /issue/:key/comment": [jira.PageOfCommentsSchema],
    "POST /issue/:key/comment": [jira.CommentSchema, jira.CommentSchema],
    "PUT /issue/:key/comment/:id": [jira.CommentSchema, jira.CommentSchema],
    "DELETE /issue/:key/comment/:id": [z.undefined()],
    "GET /issue/:key/transitions": [jira.TransitionsSchema],
    "POST /issue/:key/transitions": [z.undefined(), jira.IssueUpdateDetailsSchema],
  };

  const client = await given([{ body: "Text", user: "writer", blockedBy: [2] }, {}]);
  const { take, claims } = claimsOf(client, "a");
  await client.requireWriteAccess();
  for (const _ of ["post", "renew"]) await take();
  await claims.close();
  await client.close("SHOP-1", "Done");
  await client.reopen("SHOP-1", "Rejected");
  await client.create({ title: "New", body: "Text" });
  await client.list();

  const routeOf = ({ method, path }) => jiraRoute(method, path.split("?")[0]).route;
  expect(new Set(state.requests.map(routeOf))).toEqual(new Set(Object.keys(JIRA_ROUTES)));
  for (const seen of state.requests) {
    const [answer, request = z.undefined()] = answersAndRequests[routeOf(seen)];
    expect(answer.safeParse(seen.reply).error, routeOf(seen)).toBeUndefined();
    expect(request.safeParse(seen.body ? JSON.parse(seen.body) : undefined).error, routeOf(seen)).toBeUndefined();
  }
  expect(jira.CommentSchema.safeParse({ text: "A field that Jira lacks" }).success).toBe(false);
});

test("while the search lags, a closed issue is gone, and one that we filed and a rival's claim are there", async () => {
  const client = await given([{}, {}]);
  state.staleIndex = structuredClone(issuesIn(state));
  change(issuesIn(state)[1], { state: "closed" });
  for (const _ of [1, 2]) await client.create({ title: "New", body: "" });
  expect((await client.list()).map(({ id }) => id)).toEqual(["SHOP-1", "SHOP-3"]);
  const [first, second] = [claimsOf(client, "a"), claimsOf(client, "b")];
  expect([await first.take(), await second.take()]).toEqual([true, false]);
  for (const _ of [1, 2]) expect((await second.claims.look()).get("SHOP-1")).toMatchObject({ sandbox: "main@a" });
});

test("a workflow that demands a field is named, and the issue is not given up instead", async () => {
  const client = await given([{ stage: "In Progress" }]);
  state.demandedField = "Root cause";
  expect(await client.close("SHOP-1", "Done").catch(explain)).toMatch(
    /no way .* close SHOP-1.*Done \(needs Root cause\)/s,
  );
  expect(issuesIn(state)[0]).toMatchObject({ state: "open", stage: "In Progress" });
});

test("what a member filed on a customer's behalf stays out of the prompt", async () => {
  const tasks = await (await given([{ body: "Foreign", reporter: "stranger" }])).list();
  expect(tasks).toMatchObject([{ human: true, body: expect.not.stringContaining("Foreign") }]);
});

test("a failed login is not taken for an issue that is gone", async () => {
  const client = await given([{}]);
  state.faults = [{ times: 1, status: 404, headers: { "x-seraph-loginreason": "AUTHENTICATED_FAILED" } }];
  await expect(client.comment("SHOP-1", "Text")).rejects.toThrow("does not accept the token");
});

test("a document is read as Markdown", () => {
  const node = (type: string, content: object[], attrs = {}) => ({ type, content, attrs });
  const text = (words: string, ...marks: object[]) => ({ type: "text", text: words, marks });
  const paragraph = (...content: object[]) => node("paragraph", content);
  const item = (...content: object[]) => node("listItem", content);
  const document = node("doc", [
    node("heading", [text("Verify")], { level: 2 }),
    node("codeBlock", [text("npm test\necho ```")], { language: "sh" }),
    node("orderedList", [
      item(paragraph(text("a", { type: "code" })), node("bulletList", [item(paragraph(text("b")))])),
    ]),
    node("taskList", [node("taskItem", [text("Old", { type: "strike" })], { state: "DONE" })]),
    paragraph(
      node("mention", [], { text: "@Ann" }),
      text(" sees "),
      text("it", { type: "link", attrs: { href: "https://a.test" } }),
    ),
    node("panel", [paragraph(node("inlineCard", [], { url: "https://acme.atlassian.net/browse/SHOP-2" }))]),
    node("table", [
      node("tableRow", [node("tableCell", [paragraph(text("x"))]), node("tableCell", [paragraph(text("y"))])]),
    ]),
  ]);
  expect(markdownSchema.parse(document).split("\n\n")).toEqual([
    "## Verify",
    "````sh\nnpm test\necho ```\n````",
    "1. `a`\n   - b",
    "- [x] ~~Old~~",
    "@Ann sees [it](https://a.test)",
    "https://acme.atlassian.net/browse/SHOP-2",
    "| x | y |",
  ]);
});

test("a date out of range does not keep a document from being read", () => {
  const content = [
    { type: "date", attrs: { timestamp: "99999999999999999" } },
    { type: "text", text: "Soon" },
  ];
  expect(markdownSchema.parse({ type: "paragraph", content })).toBe("Soon");
});
