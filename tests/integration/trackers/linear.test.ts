import { expect, onTestFinished, test } from "vitest";
import * as z from "zod";
import { LinearApi } from "../../../src/backlog/trackers/linear/api.js";
import { explain } from "../../../src/base/errors.js";
import { issuesIn, KEY } from "../../support/trackers/issues.js";
import { PLACES } from "../../support/trackers/local.js";
import { trackerAt } from "./setup.js";

const { state, route, given } = await trackerAt(PLACES.Linear);

test("the stand-in refuses what the published schema does not have", async () => {
  await given([{}]);
  const api = new LinearApi(KEY, route);
  onTestFinished(() => api.connection.close());
  const ask = (field: string, filter: object) =>
    api.query(
      `query Q($filter: IssueFilter) { issues(filter: $filter) { nodes { ${field} } } }`,
      { filter },
      z.unknown(),
    );
  expect(await ask("title", {})).toEqual({ issues: { nodes: [{ title: "Task 1" }] } });
  expect(await ask("summary", {}).catch(explain)).toContain('Cannot query field "summary"');
  expect(await ask("title", { team: { key: { is: KEY } } }).catch(explain)).toContain('Field "is" is not defined');
});

test("a failure with the status 200 is a failure, even beside data", async () => {
  const client = await given([{}]);
  const page = { nodes: [], pageInfo: { hasNextPage: false } };
  const body = JSON.stringify({ data: { page }, errors: [{ message: "Query too complex" }] });
  state.faults = [{ times: 1, status: 200, body }];
  expect(await client.list().catch(explain)).toMatch(/refused the query Issues.*Query too complex/s);
  state.faults = [{ match: "AddComment", times: 1, status: 200, body: '{"data": {"result": {"success": false}}}' }];
  await expect(client.comment("SHOP-1", "Text")).rejects.toThrow("refused the mutation AddComment");
});

test("a blocker is read from the link that Linear makes of its id, and our links mention nobody", async () => {
  const client = await given([{}, { body: "It is blocked by [SHOP-1](https://linear.app/acme/issue/SHOP-1/task-1)." }]);
  expect((await client.list())[1].dependsOn).toEqual(["SHOP-1"]);
  await client.comment("SHOP-1", "Ask https://linear.app/acme/profiles/ann");
  expect(issuesIn(state)[0].comments[0].body).not.toContain("https://");
});

test("a label that the workspace lacks is made for a new issue", async () => {
  const client = await given([], ["night"]);
  await client.create({ title: "New", body: "" });
  expect(await client.list()).toMatchObject([{ title: "New" }]);
});
