import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { createAuthority } from "../../../src/controller/demo/certificates.js";
import { loadLayer } from "../../../src/image/layers.js";
import { Box } from "./box.js";

let box: Box;
beforeAll(async () => {
  box = await Box.start({ layers: ["codex"] });
});
afterAll(() => box?.remove());

test.each([
  ["node", /^v24\./],
  ["claude", /^2\.1\.358 /],
  ["codex", / 0\.177\.3$/],
  ["php", /^PHP 8\.4\./],
  ["psql", / 17\./],
  ..."npm pnpm yarn git git-lfs gh jq rg make curl python3 composer setpriv choom ps"
    .split(" ")
    .map((program) => [program, /\d+\.\d+/]),
])("%s runs", async (program, version) => {
  expect(await box.sh(`${program} --version`)).toMatch(version);
});

test("PHP loads every extension without a complaint, and assert() can fail", async () => {
  const wanted = `apcu bcmath bz2 curl dba enchant excimer gd gmp igbinary imagick intl ldap mbstring mongodb msgpack
    mysqli pdo_mysql odbc opcache pcov pgsql pdo_pgsql pspell readline redis snmp soap sqlite3 tidy xml zip
    dom pcntl reflection simplexml sockets`;
  const loaded = (await box.sh("php -m")).toLowerCase().split(/\s+/);
  expect(wanted.split(/\s+/).filter((name) => !loaded.includes(name))).toEqual([]);
  expect((await box.attempt("php -r 'echo 1;'")).output).toBe("1");
  expect((await box.attempt("php -r 'assert(false);'")).output).toContain("AssertionError");
});

test("the agent owns its three folders, and none of the runner's", async () => {
  expect(await box.sh("id")).toBe("uid=1000(agent) gid=1000(agent) groups=1000(agent)");
  expect(await box.sh("stat -c %U /workspace /home/agent /data | uniq")).toBe("agent");
  expect(await box.sh("stat -c %U:%a /var/lib/sandbox")).toBe("root:700");
  expect(await box.sh("find /opt/sandbox /etc/sandbox /usr/local -writable")).toBe("");
});

test("sandbox-enter works without the environment file, and takes its values as text", async () => {
  expect((await box.attempt("sandbox-enter sh -c 'exit 5'")).code).toBe(5);
  const value = "two\nlines $(id) `id` a=b";
  await box.writeAsRoot("/etc/sandbox/env", `A=${value}\0pair=kept\0with.dot=1\0UID=7\0`);
  expect(await box.sh("sandbox-enter printenv A pair with.dot UID")).toBe(`${value}\nkept\n1\n7`);
});

describe("Claude's first-run state", () => {
  const profile = async () => JSON.parse(await box.sh("cat ~/.claude.json"));

  test("is added to the settings that are there, and follows the key", async () => {
    await box.write({
      "/home/agent/.claude.json": { theme: "light", projects: { "/workspace": { allowedTools: ["Read"] } } },
      "/home/agent/.claude/settings.json": { model: "opus" },
    });
    await box.settle("claude-state");
    await box.settle("claude-state", { ANTHROPIC_API_KEY: "made-up-01234567890123456789" });
    expect(await profile()).toEqual({
      theme: "light",
      hasCompletedOnboarding: true,
      projects: { "/workspace": { allowedTools: ["Read"], hasTrustDialogAccepted: true } },
      customApiKeyResponses: { approved: ["01234567890123456789"], rejected: [] },
    });
    expect(await box.sh("jq -r .model ~/.claude/settings.json")).toBe("opus");
  });

  test("replaces a broken file, which it keeps", async () => {
    await box.write({ "/home/agent/.claude.json": "{ half" });
    expect(await box.settle("claude-state")).toMatch(/^warning: .*\.claude\.json\.broken$/m);
    expect(await box.sh("cat ~/.claude.json.broken")).toBe("{ half");
    expect(await profile()).toMatchObject({ hasCompletedOnboarding: true });
  });

  test("takes an interactive claude straight to its prompt", async () => {
    const env = {
      HOME: await box.sh("mktemp -d"),
      TERM: "xterm",
      ANTHROPIC_API_KEY: "made-up",
      ANTHROPIC_BASE_URL: "http://127.0.0.1:9",
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
      CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL: "1",
    };
    await box.settle("claude-state", env);
    await box.sh(
      "(sleep 60 | timeout 60 script -qfc 'claude --dangerously-skip-permissions' /tmp/screen) &>/tmp/log &",
      env,
    );
    await expect
      .poll(async () => (await box.attempt("cat /tmp/screen")).stdout, { timeout: 60_000, interval: 500 })
      .toMatch(/bypass\S*\s*permissions\S*\s*on/);
  });
});

describe("Chromium", () => {
  const visit = (url: string, options = "") =>
    box.attempt('node --input-type=module -e "$SCRIPT"', {
      SCRIPT: `import { chromium } from "playwright-core";
        const browser = await chromium.launch(${options});
        const page = await browser.newPage();
        await page.goto("${url}");
        console.log(await page.innerText("body"), (await page.screenshot()).toString("latin1", 1, 4));
        await browser.close();`,
    });

  test.each(["1.49.1", "1.66.1"])("launches from Playwright %s, just installed and unmodified", async (version) => {
    await box.reset({ "package.json": {} });
    await box.sh(`npm install --no-audit playwright-core@${version}`);
    expect((await visit("data:text/html,hello")).output).toBe("hello PNG\n");
    expect(await box.sh("npx playwright-core install chromium")).not.toMatch(/Removing|Downloading/);
  });

  test.each(["chromium", "chrome"])("launches as the channel %s", async (channel) => {
    expect((await visit("data:text/html,hello", `{ channel: "${channel}" }`)).output).toBe("hello PNG\n");
  });

  test("is served by Playwright's server, started as Pest's browser plugin starts it", async () => {
    await box.sh(
      "node_modules/.bin/playwright-core run-server --host 127.0.0.1 --port 8077 --mode launchServer &>/tmp/log &",
    );
    await expect.poll(() => box.sh("cat /tmp/log"), { timeout: 60_000 }).toContain("Listening on");
    const SCRIPT = `import { chromium } from "playwright-core";
      const browser = await chromium.connect('ws://127.0.0.1:8077/?browser=chromium&launch-options={"headless":true}');
      console.log(await (await browser.newPage()).evaluate("6 * 7"));
      await browser.close();`;
    expect(await box.sh('node --input-type=module -e "$SCRIPT"', { SCRIPT })).toBe("42");
  });

  // The step alone, with a stand-in for Playwright's download host: the real browsers lie across the internet.
  test("gives way to Playwright's own three, which are downloaded once for each release", async () => {
    const { files, env } = await loadLayer("playwright-browsers");
    const content = files[0].content;
    await box.container.copyContentToContainer([
      { target: "/opt/sandbox/steps/playwright-browsers", content, mode: 0o755 },
    ]);
    const SERVER = `require("http").createServer((_, reply) => reply.end(require("fs").readFileSync("/tmp/all.zip")))
      .listen(0, "127.0.0.1", function () { console.log(this.address().port) })`;
    await box.sh(`mkdir /tmp/all; cd /tmp/all
      for file in {chrome-linux{,64,-arm64}/{chrome,headless_shell},firefox/firefox,pw_run.sh,ffmpeg-linux} \\
        chrome-headless-shell-linux{64,-arm64}/chrome-headless-shell; do install -D /dev/null $file; done
      python3 -m zipfile -c ../all.zip *`);
    const port = await box.sh('head -n 1 <(node -e "$SERVER" 2>&1 </dev/null)', { SERVER });
    const own = { ...env, PLAYWRIGHT_DOWNLOAD_HOST: `http://127.0.0.1:${port}` };
    const found = () =>
      box.sh(
        `ls $(node -p '["chromium", "firefox", "webkit"].map((n) => require("playwright-core")[n].executablePath()).join(" ")')`,
        own,
      );

    await box.settle("playwright-browsers", own);
    const first = await found();
    expect(first).toMatch(/ms-playwright.chromium-.*ms-playwright.firefox-.*ms-playwright.webkit-/s);
    await box.sh("npm install --no-audit playwright-core@1.58.0");
    await box.settle("playwright-browsers", own);
    expect(await found()).not.toBe(first);
  });

  test("trusts the sandbox's CAs, for as long as they are listed", async () => {
    const [other, ours] = await Promise.all([createAuthority("other"), createAuthority("ours")]);
    const url = await box.serveTls(await ours.issue(["localhost"]));
    expect(await box.needs("chromium-trust")).toBe(false);

    await box.writeAsRoot("/etc/sandbox/ca.pem", other.pem + ours.pem + ours.pem);
    await box.settle("chromium-trust");
    expect((await visit(url)).output).toBe("hello PNG\n");

    await box.writeAsRoot("/etc/sandbox/ca.pem", other.pem);
    await box.settle("chromium-trust");
    expect((await visit(url)).output).toContain("ERR_CERT_AUTHORITY_INVALID");

    await box.writeAsRoot("/etc/sandbox/ca.pem", "not PEM");
    expect(await box.run("chromium-trust")).toMatchObject({
      code: 1,
      output: expect.stringContaining("no certificate"),
    });
  });
});

test("with no JVM and an empty workspace, no step for a project is needed", async () => {
  await box.reset();
  for (const step of ["java-trust", "laravel-env", "laravel-tests", "composer", "node-modules"]) {
    expect(await box.needs(step), step).toBe(false);
  }
});
