import { afterAll, beforeAll, expect, test } from "vitest";
import { assetPath } from "../../../src/assets.js";
import { listContainers } from "../../../src/engines/docker/client/containers.js";
import { LABEL } from "../../../src/engines/docker/labels.js";
import { engine } from "../../support/docker.js";
import { prd } from "../../support/loop.js";
import { Project } from "../../support/project.js";
import { Uplink } from "../../support/uplink.js";

// The proxy passes on the tunnels to the first host of each pair, and inspects those to the second.
const NO_DNS = ["absent.acme.example", "absent-too.acme.example"];
const NO_CONNECTION = ["up.acme.example:444", "up-too.acme.example:444"];
const UNTRUSTED = ["private.acme.example", "private-too.acme.example"];
const allow = [
  "up.acme.example",
  "npm.acme.example",
  ...[NO_DNS, NO_CONNECTION, UNTRUSTED].flatMap(([passed, inspected]) => [passed, `${inspected} inspect`]),
];

let uplink: Uplink;
let other: Uplink;
let project: Project;

beforeAll(async () => {
  [uplink, other] = [await Uplink.create(), await Uplink.create()];
  const script = assetPath("tests/e2e/image/indexes.ts");
  const files = { "/srv/files.json": JSON.stringify({ "up.acme.example/": "hello" }) };
  const { cert, key } = await other.authority.issue(UNTRUSTED);
  await uplink.start({ hosts: ["up.acme.example", "up-too.acme.example"], script, files });
  await uplink.start({ hosts: UNTRUSTED, script, files: { ...files, "/srv/cert.pem": cert, "/srv/key.pem": key } });
  project = await Project.create({ uplink, files: { "prd.json": prd(["A"]) } });
});
afterAll(async () => {
  await project?.remove();
  await uplink?.remove();
  await other?.remove();
});

function up(config: object, ...flags: string[]) {
  project.configure({ agent: { command: "true" }, network: { allow }, ...config });
  return project.start(["up", "--trust", ...flags]);
}

const download = (...hosts: string[]) => `for host in ${hosts.join(" ")}; do curl -fsS https://$host/; done`;

test("a script that the repository lacks is found before any container is made", async () => {
  const { code, output } = await up({ agent: { command: "./agent.sh" } }).exited;
  expect([code, output]).toEqual([2, expect.stringContaining("agent.command: ./agent.sh does not exist")]);
  expect(await project.json("ls")).toEqual([]);
});

test("an install from a host that does not resolve says so", async () => {
  project.write({
    "package.json": { dependencies: { greet: "https://npm.acme.example/greet.tgz" } },
    ".npmrc": "fetch-retries=0\n",
  });
  await project.commit("Add a package");
  const { code, output } = await up({}, "--no-loop").exited;
  expect(code).toBe(1);
  expect(output).toMatch(/error: setup step "node-modules" failed after .*: the proxy cannot resolve npm.acme.example/);
  expect(output).not.toContain("manifests");
  await project.git("rm", "--quiet", "package.json");
  await project.commit("Remove the package");
});

test("a failed step names each kind of network fault, and no host that answered", async () => {
  const setup = [download("up.acme.example", "refused.acme.example", ...NO_DNS, ...NO_CONNECTION, ...UNTRUSTED)];
  const { code, output } = await up({ setup }, "--no-loop").exited;
  expect(code).toBe(1);
  const causes = /^error: setup step .* failed after [^:]*: (.*)$/m.exec(output)?.[1]?.split("; ");
  expect(causes?.sort(), output).toEqual([
    "exit status 22",
    `the certificate of ${UNTRUSTED.toReversed().join(", ")} is not trusted`,
    `the proxy cannot connect to ${NO_CONNECTION.toReversed().join(", ")}`,
    `the proxy cannot resolve ${NO_DNS.join(", ")}`,
    "the proxy refused refused.acme.example",
  ]);
  expect(output).toMatch(/If setup needs it: sandbox allow refused.acme.example.*network\.ca/s);
});

test("a step that fails for its own reason does not blame the network", async () => {
  const { output } = await up({ setup: [`${download("up.acme.example")}; exit 3`] }, "--no-loop").exited;
  expect(output).toMatch(/failed after [^:]*: exit status 3\n\s+hello/);
});

test("a program that is missing after setup ends the run before the first check", async () => {
  const { code, output } = await up({ agent: { command: "absent-agent --yes" }, checks: ["true"] }).exited;
  expect([code, output]).toEqual([1, expect.stringContaining("agent.command: absent-agent is not in the sandbox")]);
  expect(output).not.toContain("Checks before any change");
});

test("a long step shows that it is alive, and a proxy that dies under it is named", async () => {
  const running = up({ setup: ["until test -e /tmp/go; do sleep 0.2; done; false"] }, "--no-loop");
  await running.waitFor(/setup: until .* is still running/);
  expect(await project.status()).toMatchObject({ state: "idle", setup: { step: expect.stringMatching(/^until/) } });
  expect((await project.sandbox(["status"])).stdout).toContain("main: in setup");
  expect((await project.sandbox(["ls"])).stdout).toContain("in setup");

  const [proxy] = await listContainers(engine, { [LABEL.repository]: project.id, [LABEL.part]: "proxy" });
  await engine.docker.getContainer(proxy.id).kill();
  await project.sandbox(["exec", "--", "touch", "/tmp/go"]);
  expect((await running.exited).output).toMatch(/failed after .*: proxy down/);
  expect(await project.status()).not.toHaveProperty("setup");
});
