import { expect, onTestFinished, test } from "vitest";
import { ensureNodeImage } from "../../support/node-image.js";
import { Project } from "../../support/project.js";
import { inside, run } from "../cli/project.js";

// Each pin needs an image of its own, so each project holds several at once.

/** Like a real agent's, its commands run in a login shell. */
const AGENT = `#!/bin/bash
bash -lc "$REPORT" >versions.txt
echo "<promise>DONE</promise>"
`;

const OWN_SERVER = `import { once } from "node:events";
import { createServer } from "node:http";
import { hostname, networkInterfaces } from "node:os";
const server = createServer((_, reply) => reply.end()).listen(0);
await once(server, "listening");
const addresses = Object.values(networkInterfaces()).flat().map(({ address }) => address);
const ipv6 = addresses.includes("::1") ? ["[::1]", "[::]"] : [];
for (const host of ["localhost", "127.0.0.2", hostname(), ...addresses.filter((a) => a.includes(".")), ...ipv6]) {
  const { ok } = await fetch(\`http://\${host}:\${server.address().port}/\`);
  if (!ok) throw new Error(\`The request for \${host} went to the proxy.\`);
}
process.exit(0);
`;

async function create(files: Record<string, string | object>, REPORT: string, config: object) {
  const project = await Project.create({
    files: { agent: AGENT, "TODO.md": "- [ ] Report\n", ".gitignore": "node_modules\nbuild\n.yarn\n", ...files },
    config: { agent: { command: "./agent" }, env: { REPORT }, ...config },
    env: { TZ: "Asia/Tokyo" },
  });
  onTestFinished(() => project.remove());
  return project;
}

const reported = async (project: Project) => (await project.git("show", "sandbox/main:versions.txt")).split("\n");

test("setup, checks and the agent use the pinned Node and pnpm, and an addon compiles against that Node", async () => {
  await ensureNodeImage(20);
  const project = await create(
    {
      // There is no such release, so no engine can pull it.
      ".nvmrc": "v20.99.0\n",
      ".npmrc": "engine-strict=true\n",
      "package.json": {
        packageManager: "pnpm@9.15.4",
        engines: { node: "20.99.0" },
        dependencies: { ms: "2.1.3" },
        scripts: { install: "node-gyp rebuild", test: "node -e \"require('./build/Release/addon.node')\"" },
      },
      "binding.gyp": { targets: [{ target_name: "addon", sources: ["addon.cc"] }] },
      "addon.cc": `#include <node.h>\n#include <uv.h>\nstatic_assert(NODE_MAJOR_VERSION == 20, "");\nNODE_MODULE_INIT() {}\n`,
    },
    "node --version; pnpm --version; date +%Z; /usr/local/bin/node --version",
    { checks: ["pnpm test"], layers: ["codex"] },
  );
  const { output } = await run(project, "up --on-red stop");
  expect(output).toContain('Node: 20.99.0 (.nvmrc asks for "v20.99.0")');
  expect(output).toMatch(/Node 20\.99\.0 could not be had, so the project runs on the Node of node:20-/);
  expect(await reported(project)).toEqual([
    expect.stringMatching(/^v20\./),
    "9.15.4",
    "JST",
    expect.stringMatching(/^v24\./),
  ]);
  expect(await inside(project, "node --version")).toMatch(/^v20\./);
  const withBrokenNode = "ln -s /bin/false /tmp/node; PATH=/tmp:$PATH; claude --version && codex --version";
  expect(await inside(project, withBrokenNode)).toMatch(/Claude Code.*codex/s);

  const again = await run(project, "up --no-loop");
  expect(again.output).toContain("Node 20.99.0 could not be had");
  expect(again.output).not.toContain("pulling");
});

test("a project gets its Yarn 4 and Bun, and its checks run once and reach their own server", async () => {
  const project = await create(
    {
      ".tool-versions": "bun 1.2.20\n",
      ".yarnrc.yml": "nodeLinker: node-modules\n",
      "package.json": { name: "app", packageManager: "yarn@4.5.3", dependencies: { ms: "2.1.3" } },
      "ms.test.js": 'import { test } from "bun:test";\nimport ms from "ms";\ntest("loads", () => ms("1s"));\n',
      "own-server.mjs": OWN_SERVER,
    },
    "yarn --version; bun --version",
    { checks: ["bun test", "node own-server.mjs", 'test "$CI" = true'] },
  );
  await run(project, "up --on-red stop");
  expect(await reported(project)).toEqual(["4.5.3", "1.2.20"]);

  const installWithBun = `cd "$(mktemp -d)"; echo '{"dependencies":{"ms":"2.1.3"}}' >package.json; bun install --silent
    rm -r node_modules; /opt/sandbox/steps/node-modules run; ls node_modules`;
  expect(await inside(project, installWithBun)).toMatch(/^bun install v1\.2\.20.*\nms$/s);

  const address = "git ls-remote --get-url ssh://git@git.acme.test/lib.git";
  expect(await inside(project, address)).toBe("https://git.acme.test/lib.git");
  const refused = await run(project, "exec -- git ls-remote git@git.acme.test:lib.git", 128);
  expect(refused.output).toContain("Write the address as https://HOST/PATH");
});
