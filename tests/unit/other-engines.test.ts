import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { buildClassically } from "../../src/engines/docker/client/build.js";
import { connect } from "../../src/engines/docker/client/connection.js";
import { describeEngine } from "../../src/engines/docker/client/info.js";
import { volumeSizes } from "../../src/engines/docker/client/volumes.js";
import { sizeResources } from "../../src/engines/resources.js";

// Answers of engines that the end-to-end tests do not have, in the shapes that the Engine API's history gives.

async function engineWith(answer: (url: URL) => object[]) {
  const server = createServer((request, response) => {
    const lines = answer(new URL(request.url, "http://engine")).map((line) => `${JSON.stringify(line)}\n`);
    request.resume().on("end", () => response.end(lines.join("")));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  return connect({ DOCKER_HOST: `tcp://127.0.0.1:${(server.address() as AddressInfo).port}` });
}

test("volumes have sizes in the answers of Docker 28 and of Docker 29", async () => {
  const Items = [{ Name: "work", UsageData: { Size: 7 } }];
  const older = await engineWith(() => [{ Volumes: Items }]);
  const newer = await engineWith((url) => [{ VolumeUsage: url.searchParams.has("verbose") ? { Items } : {} }]);
  for (const engine of [older, newer]) expect([...(await volumeSizes(engine))]).toEqual([["work", 7]]);
});

test("a build does not show each tick of a download where the engine draws no bar for it", async () => {
  const engine = await engineWith(() => [
    { id: "1f", status: "Downloading", progressDetail: { current: 1, total: 2 } },
    { id: "1f", status: "Pull complete", progressDetail: {} },
  ]);
  const { signal } = new AbortController();
  const build = {
    tag: "a",
    files: [],
    labels: {},
    args: {},
    hostNetwork: false,
    cache: true,
    signal,
    login: engine.login,
  };
  const shown = [];
  for await (const piece of buildClassically(engine, build)) shown.push(piece);
  expect(shown).toEqual(["1f: Pull complete\n"]);
});

async function sizedOn(controllers: object, resources: object) {
  const engine = await engineWith(() => [{ ServerVersion: "29.1.0", MemTotal: 2 ** 33, NCPU: 4, ...controllers }]);
  const warnings = [];
  const limits = sizeResources({ resources }, await describeEngine(engine), ({ text }) => warnings.push(text));
  return { cpus: limits.cpus && limits.cpus * 1e9, warnings };
}

test("a limit that the engine would drop in silence gets a warning", async () => {
  expect(await sizedOn({ MemoryLimit: false, PidsLimit: false, CpuCfsQuota: false }, {})).toMatchObject({
    warnings: [expect.stringContaining("cannot enforce resources.memory, resources.pids, so")],
  });
});

test("a project's limit on cores does not keep its sandbox off an engine that cannot enforce it", async () => {
  expect(await sizedOn({ CpuCfsQuota: true }, { cpus: 2 })).toEqual({ cpus: 2e9, warnings: [] });
  expect(await sizedOn({ CpuCfsQuota: false }, { cpus: 2 })).toEqual({
    cpus: undefined,
    warnings: [expect.stringContaining("cannot enforce resources.cpus, so")],
  });
});
