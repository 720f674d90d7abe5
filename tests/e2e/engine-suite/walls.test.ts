import { afterAll, beforeAll, expect, test } from "vitest";
import { probe, startOrigin } from "../../support/engines/under-test.js";
import { HELLO, HOSTS, SECRETS, testWalls, WALLS_CONFIG } from "../../support/engines/wall-tests.js";
import { Project } from "../../support/project.js";
import type { Uplink } from "../../support/uplink.js";
import type { Origin } from "../../support/walls/origin.js";

const WORK = [
  "curl -sS https://acme.test/ https://refused.test/a https://refused.test/b",
  "curl -sS -d {} https://api.anthropic.com/v1/messages",
  "env | tee env.txt",
  "echo '<promise>DONE</promise>'",
].join("; ");

let uplink: Uplink;
let origin: Origin;
let project: Project;
let run: Awaited<ReturnType<Project["sandbox"]>>;

const exec = (name: string, ...argv: string[]) => project.sandbox(["exec", name, "--", ...argv]);
const curl = (name: string, ...args: string[]) => exec(name, "curl", "-sS", "--max-time", "4", ...args);
const up = (...args: string[]) => project.sandbox(["up", "--trust", ...args], { env: SECRETS });

beforeAll(async () => {
  ({ uplink, origin } = await startOrigin([...HOSTS, "refused.test"]));
  project = await Project.create({
    uplink,
    files: { "PROGRESS.md": "- [ ] Look around\n" },
    config: { template: "node-24", agent: { command: WORK }, ...WALLS_CONFIG },
  });
  run = await up("one");
  expect(run.code, run.output).toBe(0);
  expect((await up("two", "--no-loop")).code).toBe(0);
});

afterAll(async () => {
  await project?.remove();
  await uplink?.remove();
});

test("a run uses the credentials", async () => {
  expect((await origin.seen()).map(({ headers }) => headers.authorization)).toEqual([
    `Bearer ${SECRETS.ACME}`,
    `Bearer ${SECRETS.CLAUDE_CODE_OAUTH_TOKEN}`,
  ]);
});

test("a refusal shows in the stream and in `denied`, and `allow` frees it in that sandbox alone", async () => {
  expect(run.output).toMatch(/sandbox allow refused\.test/);
  expect(await project.json("denied", "one")).toMatchObject([{ host: "refused.test", count: 2 }]);
  expect((await project.sandbox(["denied", "one"])).stdout).toMatch(/refused\.test +2 .*sandbox allow refused\.test/s);

  const bad = await project.sandbox(["allow", "refused.test", "*.com", "--name", "one"]);
  expect([bad.code, bad.stderr]).toEqual([2, expect.stringContaining('bad rule "*.com"')]);
  expect((await curl("one", "https://refused.test/")).stdout).toContain("Blocked by the sandbox");

  expect((await project.sandbox(["allow", "https://Refused.test/", "--name", "one"])).stdout).toContain(
    '- "refused.test"',
  );
  expect((await curl("one", "https://refused.test/")).stdout).toContain(HELLO);
  expect((await curl("two", "https://refused.test/")).stdout).toContain("Blocked by the sandbox");
});

testWalls(() => ({
  ...{ uplink, origin, project, one: probe.partsOf(project, "one"), two: probe.partsOf(project, "two") },
  async printed() {
    const commands = [
      ["logs", "one", "--json"],
      ["logs", "one", "--proxy"],
      ["up", "one", "--dry-run", "--trust"],
    ];
    const results = await Promise.all(commands.map((args) => project.sandbox(args, { env: SECRETS })));
    return [run, ...results].map(({ output }) => output);
  },
  async repair() {
    const { code, stdout } = await project.sandbox(["doctor", "one"], { env: SECRETS });
    expect([code, stdout]).toEqual([1, expect.stringMatching(/FAIL +proxy +proxy down/)]);
    expect((await up("one", "--no-loop")).code).toBe(0);
    expect((await curl("one", "https://refused.test/")).stdout).toContain(HELLO);
  },
}));
