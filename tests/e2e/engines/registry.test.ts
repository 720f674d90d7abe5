import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { GenericContainer, type StartedTestContainer, Wait } from "testcontainers";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { runExec } from "../../../src/engines/docker/client/exec.js";
import { imageId, listImages } from "../../../src/engines/docker/client/images.js";
import { makeImage } from "../../../src/engines/docker/images/build.js";
import { obtainImage, shareImage } from "../../../src/engines/docker/images/registry.js";
import { partName } from "../../../src/engines/docker/labels.js";
import { contextFile } from "../../../src/image/data.js";
import { planProxyImage } from "../../../src/image/plan.js";
import { engine } from "../../support/docker.js";
import { Project } from "../../support/project.js";
import { PASSWORD, registryImage } from "../../support/registry.js";
import { madeUpSecret } from "../../support/walls/origin.js";

const TOKEN = madeUpSecret();
const NO_NETWORK = { cas: [] };
const quiet = () => undefined;
const small = (tag: string, step: string) => ({
  ...{ tag, title: "small", labels: {} },
  files: [contextFile("Dockerfile", `FROM debian:trixie-slim\nRUN ${step}\n`)],
});

let registry: StartedTestContainer;
let project: Project;
let host: string;
let repository: string;
let built: string[] = [];

const logIn = (config: object) => project.write({ "../docker/config.json": config });
const withPassword = (password: string) => logIn({ auths: { [host]: { auth: btoa(`team:${password}`) } } });
const namesInRegistry = async () =>
  (await listImages(engine, { "sandbox.format": "1" }))
    .flatMap(({ names }) => names)
    .filter((name) => name.startsWith(repository));
async function removeImages(names: string[]) {
  for (const name of names) await engine.docker.getImage(name).remove({ force: true });
}

beforeAll(async () => {
  registry = await new GenericContainer(await registryImage())
    .withExposedPorts(5000)
    .withWaitStrategy(Wait.forLogMessage("listening on"))
    .start();
  // An engine speaks plain HTTP to its own loopback address.
  host = `127.0.0.1:${registry.getMappedPort(5000)}`;
  repository = `${host}/team/sandbox`;
  // With a package that no other test asks for, the image is this file's to delete.
  project = await Project.create({ config: { template: "node-24", packages: ["hello"], image: { repository } } });
  Object.assign(project.env, {
    DOCKER_CONFIG: join(project.root, "docker"),
    PATH: `${join(project.root, "bin")}:${project.env.PATH}`,
    CLAUDE_CODE_OAUTH_TOKEN: TOKEN,
  });
});

afterAll(async () => {
  await project?.remove();
  await registry?.stop();
  await removeImages([...(await namesInRegistry()), ...built]);
});

test("a project's repository needs approval", async () => {
  const { code, stderr } = await project.sandbox(["image", "push"]);
  expect([code, stderr]).toEqual([2, expect.stringContaining(`run the images in ${repository}`)]);
});

test("image build shows its steps, builds once, and image ls lists the result", async () => {
  const first = await project.sandbox(["image", "build", "--trust"]);
  expect([first.code, first.stderr]).toEqual([0, expect.stringContaining("apt-get install hello")]);
  built = first.stdout.trim().split("\n");
  expect(built).toEqual([expect.stringMatching(/^sandbox-node-24:/), expect.stringMatching(/^sandbox-proxy:/)]);
  // Another project must never be given what this one may have pulled.
  expect(built).not.toContain((await planProxyImage()).tag);
  expect((await project.sandbox(["image", "build"])).stderr).not.toContain("step");
  expect((await project.sandbox(["image", "ls"])).stdout).toMatch(new RegExp(`^${built[0]} +\\d\\.\\d\\d GB`, "m"));
});

test("a refused push fails, says why, and starts nothing", async () => {
  const none = await project.sandbox(["up", "--no-loop", "--push-image"]);
  expect([none.code, none.stderr]).toEqual([1, expect.stringMatching(/no basic auth credentials.*docker login 127/s)]);
  expect(await project.json("ls")).toEqual([]);

  withPassword("wrong");
  const wrong = await project.sandbox(["image", "push"]);
  expect([wrong.code, wrong.stderr]).toEqual([1, expect.stringMatching(/pushing the node-24 image.*unauthorized/s)]);
});

test("a pushed image holds no secret, and up pulls it instead of building", { timeout: 900_000 }, async () => {
  withPassword(PASSWORD);
  expect((await project.sandbox(["up", "--no-loop"])).code).toBe(0);
  const pushing = project.terminal(["up", "--no-loop", "--push-image"]);
  await pushing.waitFor(/pushing the node-24 image: \d+ of \d+ layers, [1-9]\d* MB/);
  expect((await pushing.exited).code, pushing.output()).toBe(0);

  const proxy = partName({ repository: project.id, name: "main" }, "proxy");
  const keys = await runExec(engine, proxy, {
    argv: ["sed", "-sn", "1{/^-/!p};2p", "ca.key", "runner-token"],
    cwd: "/var/lib/proxy",
  });
  const secrets = [TOKEN, PASSWORD, btoa(`team:${PASSWORD}`), ...keys.stdout.trim().split("\n")];
  const search = "find /srv/registry -name data -exec zcat -f {} + | grep -aoF -f /tmp/wanted | sort -u";
  const found = await runExec(engine, registry.getId(), {
    argv: ["sh", "-c", `cat >/tmp/wanted; ${search}`],
    input: [...secrets, "usr/local/bin/sandbox-enter", "usr/local/bin/proxy-serve"].join("\n"),
  });
  expect([secrets.length, found.stdout]).toEqual([5, "usr/local/bin/proxy-serve\nusr/local/bin/sandbox-enter\n"]);

  expect((await project.sandbox(["rm", "main"])).code).toBe(0);
  const ids = () => Promise.all(built.map((name) => imageId(engine, name)));
  const before = await ids();
  await removeImages([...(await namesInRegistry()), ...built]);
  expect(await imageId(engine, before[0])).toBeUndefined();

  logIn({ credHelpers: { [host]: "test" } });
  const answer = JSON.stringify({ Username: "team", Secret: PASSWORD });
  project.write({
    "../bin/docker-credential-test": `#!/bin/sh\n[ "$1 $(cat)" = "get ${host}" ] && echo '${answer}'\n`,
  });
  const { code, output } = await project.sandbox(["up", "--no-loop"]);
  expect([code, output]).toEqual([0, expect.stringContaining(`pulling ${repository}:node-24-`)]);
  expect(output).not.toContain("building");
  expect(output).toContain(`pulling ${repository}:proxy-`);
  expect(await ids()).toEqual(before);
  expect((await project.sandbox(["exec", "--", "hello"])).stdout).toBe("Hello, world!\n");
});

test.each([
  ["the registry lacks", PASSWORD, { type: "info", text: expect.stringContaining("does not have") }],
  ["cannot be pulled", "wrong", { type: "warning", text: expect.stringMatching(/unauthorized.*docker login/s) }],
])("an image that %s is built", async (_, password, notice) => {
  const plan = small(`sandbox-small:${randomUUID()}`, `touch /${randomUUID()}`);
  const login = async (serveraddress: string) => ({ serveraddress, username: "team", password });
  const events = [];
  await obtainImage({ ...engine, login }, plan, { repository, network: NO_NETWORK }, (event) => events.push(event));
  expect(events).toContainEqual(notice);
  expect(await imageId(engine, plan.tag)).toBeDefined();
  await removeImages([plan.tag]);
});

test.each([true, false])("a build pulls its base image with the user's login (BuildKit: %s)", async (wanted) => {
  const base = small(`sandbox-small:${randomUUID()}`, `touch /${randomUUID()}`);
  const login = async (serveraddress: string) => ({ serveraddress, username: "team", password: PASSWORD });
  await makeImage(engine, base, { network: NO_NETWORK, cache: true }, quiet);
  const name = await shareImage({ ...engine, login }, base, repository, quiet);
  await removeImages([name, base.tag]);

  const plan = { ...base, files: [contextFile("Dockerfile", `FROM ${name}\nRUN true\n`)] };
  const client = { ...engine, usesBuildKit: wanted && engine.usesBuildKit };
  const build = (as) => makeImage(as, plan, { network: NO_NETWORK, cache: true }, quiet);
  await expect(build(client)).rejects.toMatchObject({ remedy: expect.stringContaining("docker login") });
  await build({ ...client, login });
  expect(await imageId(engine, plan.tag)).toBeDefined();
  await removeImages([plan.tag, ...((await imageId(engine, name)) ? [name] : [])]);
});

test("a build without the cache runs its steps again", async () => {
  const plan = small(`sandbox-small:${randomUUID()}`, `touch /${randomUUID()}`);
  const ids = [];
  for (const cache of [true, true, false]) {
    await makeImage(engine, plan, { network: NO_NETWORK, cache }, quiet);
    ids.push(await imageId(engine, plan.tag));
  }
  expect(ids.map((id) => id === ids[0])).toEqual([true, true, false]);
  await removeImages([plan.tag, ids[0]]);
});

test("image build --no-cache builds an image that the engine has, and a failure keeps that one", async () => {
  // This registry has no npm packages, so the first step that is run again fails, which spares a whole build.
  const env = { npm_config_registry: `http://${registry.getIpAddress("bridge")}:5000/` };
  const plain = await Project.create({ config: { template: "node-24" }, env });
  onTestFinished(() => plain.remove());
  const cached = await plain.sandbox(["image", "build"]);
  expect(cached.stderr).toContain("the node-24 image is up to date");
  const [name] = cached.stdout.split("\n");
  const before = await imageId(engine, name);
  const { code, stderr } = await plain.sandbox(["image", "build", "--no-cache"]);
  expect([code, stderr]).toEqual([1, expect.stringMatching(/building the node-24 image failed.*npm install.*404/s)]);
  expect(await imageId(engine, name)).toBe(before);
});
