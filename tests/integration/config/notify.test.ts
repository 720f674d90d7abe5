import { expect, test } from "vitest";
import { resolveWebhooks } from "../../../src/config/walls/notify.js";
import { makePlan } from "../../../src/controller/plan/plan.js";
import { configOf, DRY_RUN, ENGINE, planOf, projectWith, refusalOf, TASKS, USER_FILE } from "./planning.js";

const URL = "https://hooks.example/made-up-secret";

test.each([
  [`notify: [{ url: "${URL}" }]`, "notify[0].url: the agent can read this file"],
  [`notify: ${URL}`, "expected urlFrom"],
  [`notify: [{ urlFrom: "${URL}" }]`, "expected a variable's name"],
  [`notify: [{ urlFrom: A, format: "${URL}" }]`, "expected one of json, slack, ntfy, telegram"],
  ["notify: [{ urlFrom: A, on: [done] }]", "expected one of start, end, blocked, wait"],
  ["notify: [{ format: slack }]", "expected urlFrom"],
  ["notify: [{ urlfrom: A }]", "unknown key"],
])("the project's %s is refused, and no URL is quoted", async (yaml, wanted) => {
  const refusal = await refusalOf(configOf(await projectWith({ "sandbox.yaml": yaml })));
  expect(refusal).toContain(wanted);
  expect(refusal).not.toContain("made-up-secret");
});

test("the project's variable needs approval and the user's own does not; a printed plan holds neither URL", async () => {
  const own = `notify: [{ url: "${URL}" }, { urlFrom: MINE }]`;
  const project = await projectWith({ ...TASKS, [USER_FILE]: own, "sandbox.yaml": "notify: { urlFrom: THEIRS }" });
  Object.assign(project.env, { MINE: `${URL}/mine`, THEIRS: "http://10.0.0.5:8080/made-up-secret" });
  const refusal = await refusalOf(planOf(project, {}, { approve: async () => false }));
  expect(refusal).toContain("to the URL in your $THEIRS");
  expect(refusal).not.toContain("MINE");
  expect((await planOf(project, {}, DRY_RUN)).secrets.webhooks).toHaveLength(2);

  const plan = await planOf(project);
  expect(plan.secrets.webhooks.map(({ url }) => url)).toEqual([URL, project.env.MINE, project.env.THEIRS]);
  expect(JSON.stringify(makePlan(plan, ENGINE))).not.toMatch(/made-up-secret|hooks\.example|10\.0\.0\.5/);
  expect(JSON.stringify(plan.secrets.policy)).not.toContain("made-up-secret");

  project.env.THEIRS = " ";
  expect(await refusalOf(planOf(project))).toContain("$THEIRS is not set");
  expect(JSON.stringify((await planOf(project, { loop: false })).notices)).toContain("$THEIRS is not set");
});

const resolve = async (url: string, entry = {}) => resolveWebhooks([{ urlFrom: "U", ...entry }], { U: url }, true);

test.each([
  ["ntfy.sh/made-up-secret", "not a URL"],
  ["ftp://hooks.example/made-up-secret", "not a URL"],
  [`${URL}\r\nX-Header: 1`, "not a URL"],
  [`"${URL}"`, "not a URL"],
  ["https://hooks.example:99999/made-up-secret", "not a URL"],
  ["http://localhost:8080/made-up-secret", "host.docker.internal"],
  ["http://[fd00::1]/made-up-secret", "IPv4"],
  ["https://*.example/made-up-secret", "cannot take its host"],
  ["https://ntfy.sh?auth=made-up-secret", "no topic"],
  ["https://api.telegram.org/botmade-up-secret/sendMessage", "chat_id=ID"],
  ["https://api.telegram.org/botmade-up-secret/sendMessage?chat_id=1&parse_mode=HTML", "parse_mode"],
])("%j is refused without being quoted", async (url, wanted) => {
  const refusal = await refusalOf(resolve(url));
  expect(refusal).toContain(wanted);
  expect(refusal).not.toContain("made-up-secret");
});

test("the format goes by the host unless it is given, and one URL is told once", async () => {
  const formatOf = async (url: string, entry = {}) => (await resolve(url, entry)).webhooks[0].format;
  expect(await formatOf("https://HOOKS.slack.com/services/x\n")).toBe("slack");
  expect(await formatOf("https://ntfy.sh/x")).toBe("ntfy");
  expect(await formatOf(URL)).toBe("json");
  expect(await formatOf(URL, { format: "ntfy" })).toBe("ntfy");
  expect(resolveWebhooks([{ url: URL }, { urlFrom: "U" }], { U: URL }, true).webhooks).toHaveLength(1);
});
