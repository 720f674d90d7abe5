import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { createServer as createTlsServer } from "node:https";
import { buffer } from "node:stream/consumers";
import { gzipSync } from "node:zlib";
import { pack } from "tar-stream";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { createAuthority } from "../../../src/controller/demo/certificates.js";
import { ignoreStatus } from "../../../src/engines/docker/client/connection.js";
import { hasImage } from "../../../src/engines/docker/client/images.js";
import { ensureImage } from "../../../src/engines/docker/images/build.js";
import { contextFile } from "../../../src/image/data.js";
import { composeDockerfile } from "../../../src/image/layers.js";
import type { BuildNetwork } from "../../../src/image/network.js";
import { engine } from "../../support/docker.js";
import { refusingRegistry, TOKEN } from "../../support/refusing-registry.js";

/** The real Dockerfile around one small layer, which builds in seconds. */
async function planOf(layer: { packages?: string[]; npm?: string[]; programs?: string[]; fragment?: string }) {
  const text = await composeDockerfile(
    [{ name: "test", packages: [], npm: [], programs: [], fragment: "", ...layer }],
    [],
  );
  const tag = `sandbox-test:${randomUUID()}`;
  onTestFinished(async () => void (await ignoreStatus([404], engine.docker.getImage(tag).remove())));
  const files = [contextFile("Dockerfile", text), contextFile("files/etc/test", tag)];
  return { tag, title: "test", labels: { "sandbox.format": "1" }, files };
}

async function build(plan, network = { cas: [] }, client = engine) {
  const events = [];
  const error = await ensureImage(client, plan, network, (event) => events.push(event)).catch((error) => error);
  return { events, error };
}

const BUILDERS = [
  ["the engine's builder", engine],
  ["the classic builder", { ...engine, usesBuildKit: false }],
];

describe.each(BUILDERS)("with %s", (_, client) => {
  // For BuildKit, the label is no step.
  const steps = client.usesBuildKit ? 3 : 4;

  test("a build shows its steps and their output, and is not repeated", async () => {
    const word = `grüße-${randomUUID()}`;
    const plan = await planOf({ fragment: `RUN echo ${word}\n` });
    const { events, error } = await build(plan, undefined, client);
    expect(error).toBeUndefined();
    expect(events).toContainEqual({ type: "build.step", image: "test", step: 2, steps, text: `RUN echo ${word}` });
    expect(events).toContainEqual({ type: "build.output", text: word });
    const { Config } = await engine.docker.getImage(plan.tag).inspect();
    expect(Config.Labels).toMatchObject({ "sandbox.format": "1" });
    expect(await build(plan, undefined, client)).toEqual({ events: [], error: undefined });
  });

  test("a failed build names the step, shows the end of that step's output, and leaves no image", async () => {
    const plan = await planOf({ fragment: "RUN seq 100 && printf last-words && exit 7\n" });
    const { error } = await build(plan, undefined, client);
    expect(error.message).toBe(
      `building the test image failed at step 2 of ${steps}: RUN seq 100 && printf last-words && exit 7`,
    );
    expect(error.detail).toMatch(/^72\n.*\n100\nlast-words\nThe step exited with status 7\.$/s);
    expect(await hasImage(engine, plan.tag)).toBe(false);
  });

  test.each([
    ["its registry's login", "Basic", true, ["me:right"]],
    ["a token for that login", "Bearer", true, ["me:right", TOKEN]],
    ["a token for no login", "Bearer", false, [TOKEN]],
  ])("a base image is asked for with %s, and a refusal says to log in", async (_, scheme, isLoggedIn, expected) => {
    const { host, sent } = await refusingRegistry(scheme);
    const login = async (serveraddress) => ({
      serveraddress,
      ...(isLoggedIn && { username: "me", password: serveraddress === host ? "right" : "another registry's" }),
    });
    const plan = await planOf({ fragment: `COPY --from=${host}/team/tool:1 /tool /tool\n` });
    const { error } = await build(plan, undefined, { ...client, login });
    expect([...sent], error.detail).toEqual(expected);
    expect(error.remedy, error.detail).toContain("docker login");
  });
});

test("a package that Debian lacks is named, though apt could read the name as a pattern", async () => {
  const { error } = await build(await planOf({ packages: ["ripgre."] }));
  expect(error.detail).toContain("Unable to locate package ripgre.");
  expect(error.remedy).toContain('"packages"');
});

// The proxy listens on this machine's loopback address, which the engine must share.
describe("behind a company's proxy, with its own CA and registry", () => {
  const [password, marker] = [randomUUID(), randomUUID()];
  const plainRequests: string[] = [];
  const proxy = createServer();
  let network: BuildNetwork;

  beforeAll(async () => {
    const authority = await createAuthority("company");
    const manifest = { name: "tool", version: "1.0.0", bin: { tool: "tool.js" } };
    const archive = pack();
    archive.entry({ name: "package/package.json" }, JSON.stringify(manifest));
    archive.entry({ name: "package/tool.js" }, `#!/usr/bin/env node\nconsole.log("${marker}")`);
    archive.finalize();
    const tarball = gzipSync(await buffer(archive));
    const versions = { "1.0.0": { ...manifest, dist: { tarball: "https://npm.company.example/tool.tgz" } } };
    const registry = createTlsServer(await authority.issue(["npm.company.example"]), ({ url }, reply) =>
      reply.end(url === "/tool.tgz" ? tarball : JSON.stringify({ name: "tool", versions })),
    );
    const signedIn = ({ headers }) => headers["proxy-authorization"] === `Basic ${btoa(`me:${password}`)}`;
    proxy.on("connect", (request, socket) => {
      if (!signedIn(request)) return socket.end("HTTP/1.1 407 Sign in\r\n\r\n");
      socket.write("HTTP/1.1 200 OK\r\n\r\n");
      registry.emit("connection", socket);
    });
    proxy.on("request", (request, reply) => {
      if (signedIn(request)) plainRequests.push(request.url);
      reply.writeHead(403, "Against company policy").end();
    });
    await once(proxy.listen(0, "127.0.0.1"), "listening");
    const https = `http://me:${password}@127.0.0.1:${proxy.address().port}`;
    network = { cas: [authority.pem], npmRegistry: "https://npm.company.example/", proxy: { https } };
  });
  afterAll(() => void proxy.close());

  test("npm uses all three, and the image keeps none of them", async () => {
    const plan = await planOf({ npm: ["tool@1.0.0"], fragment: `RUN test -n "$http_proxy" # ${marker}\n` });
    expect((await build(plan, network)).error).toBeUndefined();

    const secrets = [password, network.cas[0].split("\n")[1], "npm.company.example"];
    const image = engine.docker.getImage(plan.tag);
    const records = JSON.stringify([await image.inspect(), await image.history()]);
    expect([marker, ...secrets].filter((text) => records.includes(text))).toEqual([marker]);
    expect(await foundInFiles(plan.tag, [marker, ...secrets])).toEqual([marker]);
  });

  test("a package that does not bring its program fails the build", async () => {
    const { error } = await build(await planOf({ npm: ["tool@1.0.0"], programs: ["tool", "absent"] }), network);
    expect(error.detail).toMatch(new RegExp(`${marker}\n.*absent: not found`));
  });

  test("without the CA, the failure says how to add it", async () => {
    const { error } = await build(await planOf({ npm: ["tool@1.0.0"] }), { ...network, cas: [] });
    expect(error.message).toContain("npm install tool@1.0.0");
    expect(error.remedy).toContain("NODE_EXTRA_CA_CERTS");
  });

  test("apt goes through the proxy too, and its refusal is shown without the password", async () => {
    const { error, events } = await build(await planOf({ packages: ["sl"] }), network);
    expect(plainRequests).toContainEqual(expect.stringContaining("/dists/trixie/InRelease"));
    expect(error.detail).toContain("Against company policy");
    expect(JSON.stringify([events, error.message, error.detail])).not.toContain(password);
  });
});

async function foundInFiles(Image: string, texts: string[]) {
  const container = await engine.docker.createContainer({ Image });
  const found = new Set<string>();
  let seam = Buffer.alloc(0);
  for await (const chunk of await container.export()) {
    const window = Buffer.concat([seam, chunk]);
    for (const text of texts) if (window.includes(text)) found.add(text);
    seam = window.subarray(-100);
  }
  await container.remove();
  return [...found];
}
