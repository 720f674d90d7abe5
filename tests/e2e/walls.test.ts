import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { createContainer, removeContainer, startContainer } from "../../src/engines/docker/client/containers.js";
import { type Part, partName, sandboxLabels } from "../../src/engines/docker/labels.js";
import { findNetwork } from "../../src/engines/docker/network.js";
import { engine } from "../support/docker.js";
import { Project } from "../support/project.js";
import { Uplink } from "../support/uplink.js";
import { Origin } from "../support/walls/origin.js";
import { HELLO, HOSTS, SECRETS, testWalls, WALLS_CONFIG } from "../support/walls/suite.js";

const WORK = [
  "curl -sS https://acme.test/ https://refused.test/a https://refused.test/b",
  "curl -sS -d {} https://api.anthropic.com/v1/messages",
  "env | tee env.txt",
  "echo '<promise>DONE</promise>'",
].join("; ");

let uplink: Uplink;
let origin: Origin;
let project: Project;
let image: string;
let run: Awaited<ReturnType<Project["sandbox"]>>;

const identity = (name = "one") => ({ repository: project.id, name });
const part = (which: Part, name = "one") => partName(identity(name), which);
const partsOf = (name: string) => ({
  agent: part("agent", name),
  proxy: part("proxy", name),
  network: part("network", name),
});
const exec = (name: string, ...argv: string[]) => project.sandbox(["exec", name, "--", ...argv]);
const curl = (name: string, ...args: string[]) => exec(name, "curl", "-sS", "--max-time", "4", ...args);
const up = (...args: string[]) => project.sandbox(["up", "--trust", ...args], { env: SECRETS });
async function doctor(env = SECRETS) {
  const { code, stdout } = await project.sandbox(["doctor", "one", "--json"], { env });
  const { findings } = JSON.parse(stdout);
  const named = (wanted: string) => findings.filter(({ status }) => status === wanted).map(({ name }) => name);
  return { code, passed: named("pass"), failed: named("fail") };
}

beforeAll(async () => {
  uplink = await Uplink.create();
  origin = await Origin.start(uplink, { hosts: [...HOSTS, "refused.test"] });
  project = await Project.create({
    uplink,
    files: { "PROGRESS.md": "- [ ] Look around\n" },
    config: { template: "node-24", agent: { command: WORK }, ...WALLS_CONFIG },
  });
  run = await up("one");
  expect(run.code, run.output).toBe(0);
  expect((await up("two", "--no-loop")).code).toBe(0);
  image = (await engine.docker.getContainer(part("agent")).inspect()).Config.Image;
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
  ...{ uplink, origin, project, one: partsOf("one"), two: partsOf("two") },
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

describe("the doctor", () => {
  const ways = (target: string) => ["TCP", "UDP", "ICMP"].map((protocol) => `${target}, ${protocol}`);
  const REACH = [...ways("engine's host"), ...ways("other containers")];

  test("passes a sandbox as `up` makes it, and leaves nothing behind", async () => {
    const { code, passed, failed } = await doctor();
    expect([code, failed]).toEqual([0, []]);
    expect(passed).toEqual(
      expect.arrayContaining(["engine", "git", "config", "networks", ...REACH, "proxy", "DNS", "IPv6"]),
    );
    const label = [`sandbox.repository=${project.id}`, "sandbox.part=reader"];
    await expect.poll(() => engine.docker.listContainers({ all: true, filters: { label } })).toEqual([]);
  });

  test("fails when the agent has a second network", async () => {
    const network = engine.docker.getNetwork(uplink.name);
    await network.connect({ Container: part("agent") });
    const found = await doctor();
    await network.disconnect({ Container: part("agent") });
    expect([found.code, found.failed]).toEqual([1, ["networks", ...REACH]]);
  });

  test("fails when the container is not the one that `up` makes", async () => {
    await removeContainer(engine, part("agent"));
    const { name: NetworkMode, proxyAddress } = await findNetwork(engine, identity());
    await createContainer(engine, {
      ...{
        name: part("agent"),
        Image: image,
        Cmd: ["sleep", "300"],
        Labels: sandboxLabels(identity()),
        Env: [`LEAK=${SECRETS.ACME}`],
      },
      HostConfig: { NetworkMode, ExtraHosts: [`proxy:${proxyAddress}`] },
    });
    await startContainer(engine, part("agent"));
    expect((await doctor()).failed).toEqual(expect.arrayContaining(["DNS", "privileges", "placeholders"]));
  });

  test("names a missing engine, credential and bad config, each with its remedy", async () => {
    const broken = await Project.create({ config: { template: "node-24" } });
    try {
      const env = { DOCKER_HOST: `unix://${broken.root}/none.sock` };
      const first = await broken.sandbox(["doctor"], { env });
      expect([first.code, first.stdout]).toEqual([
        1,
        expect.stringMatching(/FAIL +engine.*Start Docker.*FAIL +credentials.*setup-token/s),
      ]);
      broken.configure({ network: { allow: ["*"] } });
      expect((await broken.sandbox(["doctor"], { env })).stdout).toMatch(/FAIL +config.*every host/s);
    } finally {
      await broken.remove();
    }
  });
});
