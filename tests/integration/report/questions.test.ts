import { afterAll, beforeAll, expect, test } from "vitest";
import { report } from "../../../src/controller/api/library/commands.js";
import { reportMarkdown } from "../../../src/report/forms/markdown.js";
import { reportLines } from "../../../src/views/report.js";
import { Night, SHOP } from "../../support/night.js";
import { Project } from "../../support/project.js";
import { shown } from "../../unit/report/journal.js";

const QUESTION = "Round up, @octocat?\n<script>alert(1)</script>\x1b[2J";
const COMMAND = "sandbox answer B '...' --name main";

let project: Project;
const read = (format?: "html" | "markdown") => report({ cwd: project.path, env: project.env, name: "main", format });

beforeAll(async () => {
  project = await Project.create({ files: SHOP, env: { DOCKER_HOST: "unix:///nonexistent/docker.sock" } });
  const asked = { task: "B", reason: `the agent asked: ${QUESTION}`, question: QUESTION };
  await new Night(project)
    .run({ A: "Pay by card", B: "Round prices" })
    .work("A", { result: "failed", reason: "it broke" })
    .block("A", "it broke")
    .event("iteration.started", { iteration: 2, task: "B", title: "Round prices", attempt: 1, head: "", tree: "" })
    .event("iteration.finished", { iteration: 2, head: "", result: "gave-up", ...asked }, 3)
    .event("task.blocked", asked)
    .end("blocked", "1 task blocked and 1 task waiting for your answer")
    .keep({ removed: false });
});
afterAll(() => project.remove());

test("in JSON the task is blocked, with its question and the command that answers it", async () => {
  const { blocked, counts } = await read();
  expect(counts.blocked).toBe(2);
  expect(blocked.map(({ id, question, answer }) => [id, question, answer])).toEqual([
    ["A", undefined, undefined],
    ["B", QUESTION, COMMAND],
  ]);
});

test("every form shows the question apart from the failure, as text, and with its command", async () => {
  const forms = [shown(reportLines(await read())), await read("markdown"), await read("html")];
  for (const text of forms) {
    expect(text).toMatch(/Questions for you.*Round prices.*Round up.*sandbox answer B.*Blocked.*Pay by card/s);
    expect(text).toContain(COMMAND);
    expect(text).not.toContain("\x1b");
  }
  expect(forms[1]).not.toContain("@octocat");
  expect(forms[2]).not.toContain("<script>");
  expect(forms[2]).toContain("asked a question");
  expect(reportMarkdown(await read(), { forPullRequest: true })).not.toContain("sandbox answer");
});
