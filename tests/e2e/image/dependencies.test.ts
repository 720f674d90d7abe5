import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { planAgentImage } from "../../../src/image/plan.js";
import { Box } from "./box.js";

let box: Box;
beforeAll(async () => {
  box = await Box.start();
  // Yarn 1 prefers a mirror of its own, which a sealed engine cannot reach.
  await box.sh('yarn config set registry "$npm_config_registry"');
});
afterAll(() => box?.remove());

/** Every file outside the folders of dependencies, with its hash. */
const projectFiles = () =>
  box.sh("find . -name node_modules -prune -o -name vendor -prune -o -type f -exec sha256sum {} + | sort");

const manifest = (version: string, more = {}) => ({ "package.json": { dependencies: { ms: version }, ...more } });
const installed = () => box.sh("jq -r .version node_modules/ms/package.json");

describe.each([
  { manager: "npm", lock: "npm install --no-audit", record: ".package-lock.json" },
  { manager: "pnpm", lock: "pnpm install --no-frozen-lockfile", record: ".modules.yaml" },
  { manager: "yarn", lock: "yarn install", record: ".yarn-integrity" },
])("a project with $manager's lockfile", ({ lock, record }) => {
  test("gets its modules from that manager, and no other file changes", async () => {
    await box.reset(manifest("2.1.2"));
    await box.sh(`${lock}; rm -r node_modules`);
    const before = await projectFiles();
    await box.settle("node-modules");
    expect(await installed()).toBe("2.1.2");
    expect((await box.sh("ls -A node_modules")).split("\n")).toContain(record);
    expect(await projectFiles()).toBe(before);
  });

  test("gets them again where they are half there", async () => {
    await box.sh("rm -r node_modules/ms");
    await box.settle("node-modules");
    expect(await installed()).toBe("2.1.2");
  });

  test("gets them afresh where they come from another platform", async () => {
    await box.sh("sed -i '1s/^[^ ]*/arm64-apple-darwin/' node_modules/.sandbox-stamp; touch node_modules/ms/mac.node");
    await box.settle("node-modules");
    expect(await box.sh("ls node_modules/ms/")).not.toContain("mac.node");
  });

  test("installs with no registry from what `fetch` has put in the shared folders", async () => {
    const { steps } = await planAgentImage({ template: "node-24", layers: [], packages: [] });
    const folders = steps.flatMap(({ cache }) => cache?.folders ?? []).join(" ");
    const offline = { npm_config_offline: "true", YARN_OFFLINE: "true", https_proxy: "http://127.0.0.1:9" };
    const empty = "rm -rf node_modules ~/.npm ~/.cache ~/.local/share/pnpm";
    await box.sh(`${empty}; /opt/sandbox/steps/node-modules fetch`);
    await box.sh(`tar -C ~ --ignore-failed-read -cf /tmp/cache.tar ${folders}; ${empty}; tar -C ~ -xf /tmp/cache.tar`);
    await box.settle("node-modules", offline);
    expect(await installed()).toBe("2.1.2");
  });

  test("gets a warning, and keeps its lockfile, where that is behind package.json", async () => {
    await box.write(manifest("2.1.3"));
    const before = await projectFiles();
    expect(await box.settle("node-modules")).toMatch(/^warning: .*lockfile does not match/m);
    expect(await installed()).toBe("2.1.3");
    expect(await projectFiles()).toBe(before);
  });

  test("gets them again once the lockfile has changed", async () => {
    await box.sh(lock);
    expect(await box.settle("node-modules")).not.toContain("warning: ");
  });
});

describe("a Node project", () => {
  test.each([undefined, "pnpm@10.34.10", "yarn@1.22.22"])(
    "of %s with no lockfile gets none",
    async (packageManager) => {
      await box.reset(manifest("2.1.3", { packageManager }));
      await box.settle("node-modules");
      expect(await installed()).toBe("2.1.3");
      expect(await box.sh("ls -A")).toBe("node_modules\npackage.json");
    },
  );

  test("of Yarn 1 is installed from the user's registry where its lockfile names Yarn's own", async () => {
    await box.reset(manifest("2.1.1"));
    await box.sh(`yarn install; yarn cache clean; rm -r node_modules
      sed -i -E 's#resolved ".*/ms/-/#resolved "https://registry.yarnpkg.com/ms/-/#' yarn.lock; grep -q yarnpkg.com yarn.lock`);
    const before = await projectFiles();
    await box.settle("node-modules");
    expect(await installed()).toBe("2.1.1");
    expect(await projectFiles()).toBe(before);
  });

  test("of Yarn 4 is installed by that release", async () => {
    const toolchain = { node: "24", managers: { yarn: "4.9.2" }, env: {} };
    const modern = await Box.start({ template: "node-24", toolchain });
    onTestFinished(async () => void (await modern.remove()));
    await modern.reset({
      ...manifest("2.1.3", { packageManager: "yarn@4.9.2" }),
      ".yarnrc.yml": "nodeLinker: node-modules",
    });
    await modern.settle("node-modules");
    expect(await modern.sh("ls")).toBe("node_modules\npackage.json");
    await modern.sh("yarn install; rm -r node_modules");
    expect(await modern.settle("node-modules")).toContain("Yarn 4.9.2");
    expect(await modern.sh("jq -r .version node_modules/ms/package.json")).toBe("2.1.3");
  });

  test("with Lefthook gets its git hooks, unless other hooks are in charge", async () => {
    await box.reset({
      "package.json": { devDependencies: { lefthook: "2.3.3" } },
      "lefthook.yml": "pre-commit: { commands: { refuse: { run: echo refused | tr a-z A-Z; exit 1 } } }",
    });
    await box.sh("git init -q; git add lefthook.yml; git config core.hooksPath other");
    expect(await box.settle("node-modules")).not.toContain("warning: ");
    expect(await box.sh("find . -name node_modules -prune -o -name pre-commit -print")).toBe("");

    await box.sh("git config --unset core.hooksPath; rm -r node_modules");
    await box.settle("node-modules");
    expect(await box.sh("! git -c user.name=T -c user.email=t@example.test commit -m x 2>&1")).toContain("REFUSED");
  });

  test("with Cypress is installed without the download that cannot be reached", async () => {
    await box.reset({ "package.json": { devDependencies: { cypress: "13.17.0" } } });
    expect(await box.settle("node-modules")).toMatch(/^warning: Cypress is installed without its program/m);
  });

  test("without dependencies needs nothing", async () => {
    await box.reset({ "package.json": { scripts: { test: "node --test" } } });
    expect(await box.needs("node-modules")).toBe(false);
  });

  test.each([
    [manifest("2.1.3", { scripts: { postinstall: "echo it-broke | tr a-z A-Z; exit 1" } }), "IT-BROKE"],
    [{ "package.json": "{ half" }, "package.json is not valid JSON"],
  ])("whose install fails shows why, and is tried again: %#", async (files, message) => {
    await box.reset(files);
    expect(await box.run("node-modules")).toMatchObject({ code: 1, output: expect.stringContaining(message) });
    expect(await box.needs("node-modules")).toBe(true);
  });
});

describe("a Composer project", () => {
  const project = (require: object, config = {}) => ({
    "composer.json": {
      require,
      repositories: [{ type: "composer", url: "http://127.0.0.1:8100" }, { "packagist.org": false }],
      config: { "secure-http": false, ...config },
    },
  });
  const greeting = (vendor = "vendor") => box.sh(`php -r 'require "${vendor}/autoload.php"; echo greet();'`);

  beforeAll(async () => {
    const dist = { type: "zip", url: "http://127.0.0.1:8100/greet.zip" };
    const release = { name: "acme/greet", version: "1.0.0", dist, autoload: { files: ["greet.php"] } };
    await box.write({
      "/tmp/repository/packages.json": { packages: { "acme/greet": { "1.0.0": release } } },
      "/tmp/repository/greet.php": "<?php function greet() { return 'hello'; }",
    });
    await box.sh("cd /tmp/repository; python3 -m zipfile -c greet.zip greet.php; php -S 127.0.0.1:8100 &>log &");
    await box.sh("curl --silent --fail --retry 10 --retry-connrefused http://127.0.0.1:8100/packages.json");
  });

  test("with no lockfile gets its packages, in its own vendor folder, and no lockfile", async () => {
    await box.reset(project({ "acme/greet": "^1" }, { "vendor-dir": "my libs" }));
    await box.settle("composer");
    expect(await greeting("my libs")).toBe("hello");
    expect(await box.sh("ls -A")).toBe("composer.json\nmy libs");
  });

  test("keeps its lockfile, and gets a missing package again", async () => {
    await box.reset(project({ "acme/greet": "^1" }));
    await box.sh("composer update --no-install --no-audit");
    const before = await projectFiles();
    await box.settle("composer");
    await box.sh("rm -r vendor/acme");
    await box.settle("composer");
    expect(await greeting()).toBe("hello");
    expect(await projectFiles()).toBe(before);
    await box.sh("echo >>composer.lock");
    expect(await box.needs("composer")).toBe(true);
  });

  test("that needs a missing extension fails with a remedy that works", async () => {
    await box.reset(project({ "ext-imap": "*" }));
    const { code, output } = await box.run("composer");
    expect(code).toBe(2);
    expect(output).toMatch(/ext-imap.*COMPOSER_IGNORE_PLATFORM_REQ/s);
    await box.settle("composer", { COMPOSER_IGNORE_PLATFORM_REQ: "ext-imap" });
  });
});
