import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { assetPath } from "../../src/assets.js";
import { renderComposeFile } from "../../src/engines/compose/compose-file.js";
import { createOptions } from "../../src/engines/docker/create-options.js";
import { agentContainer, proxyContainer } from "../../src/engines/spec.js";

const spec = {
  identity: { repository: "0123456789ab", name: "main" },
  projectPath: "/project",
  agent: {
    image: "agent:1",
    limits: { memory: 2 ** 31, pids: 500, cpus: 1.5, runtime: "runsc" },
    loopbackHosts: ["db"],
  },
  proxy: { image: "proxy:1", reachesEngineHost: true },
};
const template = readFileSync(assetPath("compose/compose.yaml"), "utf8");
const compose = parse(renderComposeFile(template, spec, { secrets: ["TOKEN"], canPull: false }));

test.each([
  ["agent", agentContainer(spec.agent)],
  ["proxy", proxyContainer(spec.proxy)],
])("Docker and Compose give the %s's container the same walls and limits", (name, container) => {
  const docker = createOptions(spec.identity, name, container, "none").HostConfig;
  const service = compose.services[name];
  expect([docker.CapDrop, docker.SecurityOpt, docker.Init]).toEqual([["ALL"], ["no-new-privileges"], true]);
  expect(service).toMatchObject({
    init: true,
    cap_drop: docker.CapDrop,
    security_opt: docker.SecurityOpt,
    mem_limit: `${docker.Memory / 2 ** 20}m`,
    memswap_limit: `${docker.MemorySwap / 2 ** 20}m`,
    pids_limit: docker.PidsLimit,
    extra_hosts: docker.ExtraHosts,
  });
  expect([service.cap_add ?? [], service.dns, service.sysctls, service.read_only, service.runtime]).toEqual([
    docker.CapAdd,
    docker.Dns,
    docker.Sysctls,
    docker.ReadonlyRootfs,
    docker.Runtime,
  ]);
  const mounted = service.volumes.filter((volume) => typeof volume === "object");
  expect(mounted.map(({ target, read_only }) => [target, read_only])).toEqual(
    docker.Mounts.map(({ Target, ReadOnly }) => [Target, ReadOnly]),
  );
  expect(Object.keys(compose.volumes)).toEqual(expect.arrayContaining(mounted.map(({ source }) => source)));
});
