import { mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { parseSettings } from "../../../src/config/parse.js";
import { settingsSchema } from "../../../src/config/schema.js";
import { detectToolchain } from "../../../src/config/toolchain/index.js";
import { timeZone } from "../../../src/controller/load/project.js";
import { readTree } from "../../../src/image/data.js";
import { planAgentImage } from "../../../src/image/plan.js";
import type { Versions } from "../../../src/image/versions.js";

type Files = Record<string, string | object>;

function folderWith(files: Files) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "sandbox-toolchain-")));
  onTestFinished(() => rmSync(root, { recursive: true }));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(root, name)), { recursive: true });
    writeFileSync(join(root, name), typeof content === "string" ? content : JSON.stringify(content));
  }
  return root;
}

async function detect(files: Files, versions?: Versions) {
  const root = folderWith(files);
  const { toolchain, notices } = await detectToolchain({ root, gitDir: join(root, ".git") }, versions);
  return { ...toolchain, said: notices.map((notice) => `${notice.type}: ${notice.text}`) };
}

const manifest = (content: object) => ({ "package.json": content });
const engines = (node: string) => manifest({ engines: { node } });

test.each<[Files, string]>([
  [{ ".nvmrc": "20\n" }, "20"],
  [{ ".nvmrc": "\ufeff# Our Node\r\n\r\n  v20.18.1 # see the wiki\r\n" }, "20.18.1"],
  [{ ".nvmrc": "mirror=none\n22.11" }, "22.11"],
  [{ ".nvmrc": "lts/Jod" }, "22"],
  [{ ".nvmrc": "lts/*" }, "lts"],
  [{ ".nvmrc": "node" }, "current"],
  [{ ".nvmrc": "system", ...engines("18.x") }, "18"],
  [{ ".nvmrc": "20", ".node-version": "22", ...engines(">=18") }, "20"],
  [{ ".node-version": "v23" }, "23"],
  [{ ".tool-versions": "ruby 3.3.0\nnodejs\t22.1.0 20.0.0 # both\n" }, "22.1.0"],
  [manifest({ volta: { node: "18.20.4" }, engines: { node: ">=16" } }), "18.20.4"],
  [manifest({ devEngines: { runtime: [{ name: "node", version: "^22.5" }] } }), "22"],
  [engines(">=6.14.2"), "24"],
  [engines("^20.19 || >= 22.12"), "24"],
  [engines(">=18 <23"), "22"],
  [engines("~20.11.1"), "20.11"],
  [engines(">=26"), "26"],
  [manifest({ engines: ["node >= 0.8"] }), "24"],
  [{ "package.json": "{ half" }, "24"],
])("%j gets Node %s", async (files, node) => {
  expect(await detect(files)).toMatchObject({ node });
});

test.each(["20; rm -rf /", "iojs", "lts/-1", "22.0.0-rc.1"])(
  "the pin %j is passed over with a warning",
  async (pin) => {
    const { node, said } = await detect({ ".nvmrc": pin, ...engines("22") });
    expect(node).toBe("22");
    expect(said).toEqual([
      expect.stringMatching(/^warning: \.nvmrc asks for .* versions\.node/),
      'info: Node: 22 (engines in package.json asks for "22")',
    ]);
  },
);

test.each<[Files, object]>([
  [manifest({ packageManager: "pnpm@9.15.4+sha512.abc", engines: { pnpm: "9.x" } }), { pnpm: "9.15.4" }],
  [manifest({ packageManager: "yarn@4.5.3" }), { yarn: "4.5.3" }],
  [{ ...manifest({ packageManager: "yarn@4.5.3" }), ".yarnrc.yml": "yarnPath: .yarn/yarn.cjs" }, {}],
  [manifest({ packageManager: "npm@9.8.1" }), { npm: "9.8.1" }],
  [manifest({ devEngines: { packageManager: { name: "pnpm", version: "^9" } } }), { pnpm: "9.15.9" }],
  [manifest({ volta: { yarn: "1.22.19" } }), { yarn: "1.22.19" }],
  [{ ".tool-versions": "bun 1.2.20" }, { bun: "1.2.20" }],
  [{ "bun.lockb": "\0" }, { bun: "1.5.0" }],
  [manifest({ scripts: { test: "tsc && bun test" } }), { bun: "1.5.0" }],
  [{ "pnpm-lock.yaml": "lockfileVersion: '6.0'\n", ...manifest({ engines: { pnpm: ">=7" } }) }, { pnpm: "8.15.9" }],
  [{ "pnpm-lock.yaml": "lockfileVersion: 5.4\n" }, { pnpm: "7.33.7" }],
  [{ "yarn.lock": "# Generated\r\n\r\n__metadata:\r\n  version: 6\r\n" }, { yarn: "3.8.7" }],
  [{ "package-lock.json": "{}", ...manifest({ engines: { npm: ">=9" } }) }, {}],
  [{ "package-lock.json": "{}", ".nvmrc": "20", ...manifest({ engines: { npm: ">=11" } }) }, { npm: "11.21.3" }],
  [{ "pnpm-lock.yaml": "", ...manifest({ engines: { npm: ">=999", yarn: "use-pnpm" } }) }, { pnpm: "10.34.10" }],
  [manifest({ packageManager: "pnpm@https://example.test/pnpm.tgz" }), { pnpm: "10.34.10" }],
])("%j gets the managers %j", async (files, managers) => {
  expect((await detect(files)).managers).toEqual(managers);
});

test("sandbox.yaml overrides the project's pins, and the managers are told not to insist on those", async () => {
  const files = { ".nvmrc": "18", ...manifest({ packageManager: "pnpm@8.0.0" }) };
  expect((await detect(files)).env).toEqual({});
  expect(await detect(files, { node: "22", pnpm: "10.1.0" })).toMatchObject({
    node: "22",
    managers: { pnpm: "10.1.0" },
    env: { npm_config_engine_strict: "false", npm_config_manage_package_manager_versions: "false" },
  });
});

test.each(["22", "22.10"])("sandbox.yaml may give Node %s without quotes", (node) => {
  const schema = settingsSchema({ templates: ["node-24"], layers: ["redis"] });
  expect(parseSettings(Buffer.from(`versions: { node: ${node} }`), "sandbox.yaml", schema).versions).toEqual({ node });
});

test("pins that the default image satisfies need no other image, and each other pin has its own", async () => {
  const tagFor = async (files: Files) =>
    (await planAgentImage({ template: "node-24", layers: [], packages: [], toolchain: await detect(files) })).tag;
  const plain = await tagFor({});
  expect(await tagFor({ ...engines(">=18"), "pnpm-lock.yaml": "lockfileVersion: '9.0'", "yarn.lock": "" })).toBe(plain);
  const others = await Promise.all([engines("20"), engines("20.18.1"), { "bun.lock": "" }].map(tagFor));
  expect(new Set([plain, ...others]).size).toBe(4);
});

test("Finder's .DS_Store is no file of a layer", async () => {
  const files = await readTree(folderWith({ ".DS_Store": "", "files/.DS_Store": "", "files/kept": "" }));
  expect(files.map(({ name }) => name)).toEqual(["files/kept"]);
});

test("the time zone is TZ, or the name of the zone file to which it leads", async () => {
  const root = folderWith({ "zoneinfo.default/Asia/Kolkata": "" });
  symlinkSync(join(root, "zoneinfo.default/Asia/Kolkata"), join(root, "localtime"));
  expect(await timeZone({ TZ: "Europe/Kyiv" })).toBe("Europe/Kyiv");
  expect(await timeZone({ TZ: `:${root}/localtime` })).toBe("Asia/Kolkata");
});
