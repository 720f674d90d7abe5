import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { createContainer, removeContainer, startContainer } from "../../../src/engines/docker/client/containers.js";
import { type Part, partName, sandboxLabels } from "../../../src/engines/docker/labels.js";
import { findNetwork } from "../../../src/engines/docker/network.js";
import { engine } from "../../support/docker.js";
import { SECRETS, WALLS_CONFIG } from "../../support/engines/wall-tests.js";
import { Project } from "../../support/project.js";
import { Uplink } from "../../support/uplink.js";

let uplink: Uplink;
let project: Project;
let image: string;

const identity = (name = "one") => ({ repository: project.id, name });
const part = (which: Part, name = "one") => partName(identity(name), which);
async function doctor(env = SECRETS) {
  const { code, stdout } = await project.sandbox(["doctor", "one", "--json"], { env });
  const { findings } = JSON.parse(stdout);
  const named = (wanted: string) => findings.filter(({ status }) => status === wanted).map(({ name }) => name);
  return { code, passed: named("pass"), failed: named("fail") };
}

beforeAll(async () => {
  uplink = await Uplink.create();
  project = await Project.create({ uplink, config: { template: "node-24", ...WALLS_CONFIG } });
  const up = await project.sandbox(["up", "one", "--trust", "--no-loop"], { env: SECRETS });
  expect(up.code, up.output).toBe(0);
  image = (await engine.docker.getContainer(part("agent")).inspect()).Config.Image;
});

afterAll(async () => {
  await project?.remove();
  await uplink?.remove();
});

describe("the doctor", () => {
  const ways = (target: string) => ["TCP", "UDP", "ICMP"].map((protocol) => `${target}, ${protocol}`);
  const REACH = [...ways("engine's host"), ...ways("other containers"), "this machine"];

  test("passes a sandbox as `up` makes it, and leaves nothing behind", async () => {
    const { code, passed, failed } = await doctor();
    expect([code, failed]).toEqual([0, []]);
    expect(passed).toEqual(
      expect.arrayContaining(["engine", "git", "config", "networks", ...REACH, "proxy", "DNS", "IPv6", "placeholders"]),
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
