import { createHash } from "node:crypto";
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { StartedTestContainer } from "testcontainers";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { assetPath } from "../../../src/assets.js";
import { readOwnLayer } from "../../../src/config/own-layers.js";
import { readFileOut } from "../../../src/engines/docker/client/archive.js";
import { runExec } from "../../../src/engines/docker/client/exec.js";
import { ensureImage } from "../../../src/engines/docker/images/build.js";
import { planAgentImage } from "../../../src/image/plan.js";
import { engine } from "../../support/docker.js";
import { Project } from "../../support/project.js";
import { Uplink } from "../../support/uplink.js";
import { hostNetwork } from "./box.js";

// One project in Python, Go and Node, with Redis and layers of its own, so that one image serves all cases.

const OTHER_CLAUDE = "2.1.357";
const OWN_LAYERS = ["./tools", "./extra.Dockerfile"];
const GO_FILES = {
  "go.mod": "module example.com/greet\n",
  "greet.go": 'package greet\n\nfunc Greet() string { return "hello" }\n',
};
const GO_BUCKET = "storage.googleapis.com/proxy-golang-org-prod";
const GO_PREFIX = "example.com/greet@v1.0.0/";

let uplink: Uplink;
let indexes: StartedTestContainer;
let project: Project;

async function archive(format: string, prefix: string, files: Record<string, string | object>) {
  const source = await Project.create({ files });
  const path = join(source.root, `archive.${format}`);
  await source.git("archive", `--prefix=${prefix}`, `--output=${path}`, "HEAD");
  const bytes = readFileSync(path);
  await source.remove();
  return bytes;
}

async function wheel(name: string, code: string) {
  const file = `${name}-1.0-py3-none-any.whl`;
  const bytes = await archive("zip", "", {
    [`${name}.py`]: code,
    [`${name}-1.0.dist-info/METADATA`]: `Metadata-Version: 2.1\nName: ${name}\nVersion: 1.0\n`,
    [`${name}-1.0.dist-info/WHEEL`]: "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    [`${name}-1.0.dist-info/RECORD`]: "",
  });
  return {
    [`pypi.org/simple/${name}/`]: `<a href="https://files.pythonhosted.org/${file}">${file}</a>`,
    [`files.pythonhosted.org/${file}`]: bytes.toString("base64"),
  };
}

function goHash(files: [string, string][]) {
  const lines = files.map(([name, text]) => `${createHash("sha256").update(text).digest("hex")}  ${name}\n`);
  return `h1:${createHash("sha256").update(lines.join("")).digest("base64")}`;
}

beforeAll(async () => {
  uplink = await Uplink.create();
  const tarball = await archive("tgz", "package/", {
    "package.json": { name: "greet", version: "1.0.0" },
    "index.js": 'module.exports = "hello";',
  });
  const files = {
    ...(await wheel("greet", "def greet(): return 'hello'")),
    ...(await wheel("shout", "shout = str.upper")),
    "proxy.golang.org/example.com/greet/@v/v1.0.0.info": '{"Version": "v1.0.0"}',
    "proxy.golang.org/example.com/greet/@v/v1.0.0.mod": GO_FILES["go.mod"],
    "proxy.golang.org/example.com/greet/@v/v1.0.0.zip": `https://${GO_BUCKET}/v1.0.0.zip`,
    [`${GO_BUCKET}/v1.0.0.zip`]: (await archive("zip", GO_PREFIX, GO_FILES)).toString("base64"),
    "npm.acme.example/greet.tgz": tarball.toString("base64"),
  };
  indexes = await uplink.start({
    hosts: ["pypi.org", "files.pythonhosted.org", "proxy.golang.org", "storage.googleapis.com", "npm.acme.example"],
    script: assetPath("tests/e2e/image/indexes.ts"),
    files: { "/srv/files.json": JSON.stringify(files), "/srv/downloads": "\n" },
  });

  const zipped = Object.entries({ "": "", ...GO_FILES }).map(([name, text]) => [GO_PREFIX + name, text]);
  const resolved = "https://npm.acme.example/greet.tgz";
  const integrity = `sha512-${createHash("sha512").update(tarball).digest("base64")}`;
  const dependencies = { greet: resolved };
  project = await Project.create({
    uplink,
    config: {
      template: "python-3.13",
      layers: ["go", "redis", ...OWN_LAYERS],
      versions: { claude: OTHER_CLAUDE },
      agent: { command: "true" },
      network: { allow: ["npm.acme.example"] },
    },
    files: {
      "go.sum": `example.com/greet v1.0.0 ${goHash(zipped)}\nexample.com/greet v1.0.0/go.mod ${goHash([["go.mod", GO_FILES["go.mod"]]])}\n`,
      "package.json": { dependencies, scripts: { postinstall: "sh postinstall.sh" } },
      "package-lock.json": {
        lockfileVersion: 3,
        packages: { "": { dependencies }, "node_modules/greet": { version: "1.0.0", resolved, integrity } },
      },
      "postinstall.sh": "mkdir -p ~/.npm/_cacache; touch ~/.npm/_cacache/left-by-script",
    },
  });
  cpSync(assetPath("tests/fixtures/polyglot"), project.path, { recursive: true });
  await project.commit("Add the app");

  // Built here, since the uplink's new CA would make `up` repeat the npm stages that the engine has cached.
  const tree = { root: project.path, gitDir: join(project.path, ".git") };
  const own = await Promise.all(OWN_LAYERS.map(async (path) => (await readOwnLayer(tree, path)).layer));
  const choice = { template: "python-3.13", layers: ["go", "redis", ...own], packages: [] };
  const plan = await planAgentImage({ ...choice, versions: { claude: OTHER_CLAUDE } });
  await ensureImage(engine, plan, hostNetwork, () => undefined);
});
afterAll(async () => {
  await project?.remove();
  await uplink?.remove();
});

async function sandbox(...args: string[]) {
  const { code, stdout, output } = await project.sandbox(args);
  expect(code, output).toBe(0);
  return { stdout: stdout.trim(), output };
}
const up = async (name: string) => (await sandbox("up", name, "--no-loop", "--trust")).output;
const sh = async (name: string, line: string) => (await sandbox("exec", name, "--", "bash", "-ec", line)).stdout;
const downloads = async () => (await indexes.exec(["sort", "/srv/downloads"])).stdout.trim().split("\n");
const ONCE_EACH = ["greet-1.0-py3-none-any.whl", "greet.tgz", "shout-1.0-py3-none-any.whl", "v1.0.0.zip"];

describe("a first sandbox", () => {
  test("does not start before its own build steps are approved", async () => {
    const { code, output } = await project.sandbox(["up", "one", "--no-loop"]);
    expect(code).toBe(2);
    expect(output).toMatch(/build steps in "tools".*build steps in "extra.Dockerfile"/s);
  });

  test("downloads each dependency once, and changes no file of the project", async () => {
    expect(await up("one")).toContain("template: python-3.13 + go + redis");
    expect(await downloads()).toEqual(ONCE_EACH);
    expect(await sh("one", "git status --porcelain")).toBe("");
  });

  test("passes its Python tests, which use Redis", async () => {
    expect(await sh("one", "python -V; python -m unittest discover -s tests 2>&1")).toMatch(/3\.13.*2 tests.*OK/s);
    expect(await sh("one", "git status --porcelain")).toBe("");
  });

  test("runs its Go program", async () => {
    expect(await sh("one", "go env CGO_ENABLED; go run . 2>&1")).toBe("1\nhello");
  });

  test("has what its own layers bring, and the chosen Claude Code", async () => {
    expect(await sh("one", "cat ~/motto /opt/built-by")).toBe("measure twice, cut once\nroot");
    expect(await sh("one", "claude --version")).toContain(OTHER_CLAUDE);
  });

  test("gets Redis back with its data after a kill, and empty after a reset", async () => {
    await sh("one", "pkill -KILL -x redis-server");
    await up("one");
    expect(await sh("one", "redis-cli get visits")).toBe("1");
    expect(await sh("one", "/opt/sandbox/steps/redis reset; redis-cli dbsize")).toBe("0");
  });

  test("takes no step in a second setup", async () => {
    const journal = "/var/lib/sandbox/runs/0/journal.jsonl";
    await up("one");
    const events = String(await readFileOut(engine, `sandbox_${project.id}_one_agent`, journal));
    expect(events).toContain("run.finished");
    expect(events).not.toContain("setup.started");
  });

  test("loses a Python package that the project does not declare, once its manifests change", async () => {
    const isThere = "python -c 'import stray' 2>&- && echo yes || echo no";
    await sh("one", "touch ~/.venv/lib/python3.13/site-packages/stray.py");
    expect(await sh("one", isThere)).toBe("yes");
    await sh("one", "touch requirements-more.txt; /opt/sandbox/steps/python-packages run; rm requirements-more.txt");
    expect(await sh("one", isThere)).toBe("no");
  });
});

describe("the shared downloads", () => {
  const LEFT = "find ~/.npm ~/.cache/pip -name 'left-by-*' -printf '%f\\n' | sort";

  test("are out of the agent's reach", async () => {
    expect(await sh("one", "grep -c /var/lib/sandbox/cache /proc/mounts")).toBe("1");
    expect(await sh("one", "! ls /var/lib/sandbox/cache 2>&1")).toContain("Permission denied");
  });

  test("serve another commit's sandbox, with nothing that an agent or a script left in the first", async () => {
    await sh("one", "touch ~/.cache/pip/left-by-agent; rm -r node_modules");
    await up("one");
    expect(await sh("one", LEFT)).toBe("left-by-agent\nleft-by-script");

    project.write({ "postinstall.sh": "true" });
    await project.commit("Do nothing after an install");
    await up("two");
    expect(await downloads()).toEqual(ONCE_EACH);
    expect(await sh("two", LEFT)).toBe("");
    expect(await sh("two", "node -p 'require(\"greet\")'; python -c 'import shout'; go list example.com/greet")).toBe(
      "hello\nexample.com/greet",
    );
  });

  test("do not serve a project whose package manager is set up differently", async () => {
    await sandbox("rm", "one");
    project.write({ ".npmrc": "fund=false", "PROGRESS.md": "- [ ] Greet\n" });
    project.write({ "sandbox.yaml": project.read("sandbox.yaml").replace('command: "true"', "kind: claude") });
    await project.commit("Configure npm");
    // The uplink has no model's API, so this stops before setup.
    const failed = await project.sandbox(["up", "three"], { env: { ANTHROPIC_API_KEY: "made-up" } });
    expect(failed.output).toContain("cannot reach api.anthropic.com");
    await up("three");
    expect(await downloads()).toEqual(ONCE_EACH.flatMap((name) => [name, name]));
  });

  test("take nothing from that sandbox, which stood open to a shell before its first setup", async () => {
    const argv = ["find", "/var/lib/sandbox/cache", "-name", "node-modules.tar"];
    const { stdout } = await runExec(engine, `sandbox_${project.id}_three_agent`, { argv });
    expect(stdout.trim().split("\n")).toEqual([expect.stringContaining("node-modules.tar")]);
  });

  test("are done without where a download needs more than the manifests", async () => {
    const files = { "package.json": { dependencies: { local: "file:local.tgz" } } };
    const other = await Project.create({ files, config: { template: "node-24" } });
    onTestFinished(() => other.remove());
    const tarball = await archive("tgz", "package/", { "package.json": { name: "local", version: "1.0.0" } });
    writeFileSync(join(other.path, "local.tgz"), tarball);
    await other.commit("Add the package");
    const { code, output } = await other.sandbox(["up", "--no-loop"]);
    expect([code, output]).toEqual([0, expect.stringMatching(/without sharing its downloads.*node-modules done/s)]);
  });

  test("go with the last sandbox", async () => {
    const volumes = async () =>
      (await engine.docker.listVolumes({ filters: { name: [project.id] } })).Volumes.map(({ Name }) => Name);
    await sandbox("rm", "two");
    expect(await volumes()).toContain(`sandbox_${project.id}_cache`);
    await sandbox("rm", "three");
    expect(await volumes()).toEqual([]);
  });
});
