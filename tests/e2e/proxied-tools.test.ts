import { buffer } from "node:stream/consumers";
import { gzipSync } from "node:zlib";
import { pack } from "tar-stream";
import { afterAll, beforeAll, expect, test } from "vitest";
import { copyIn } from "../../src/engines/docker/client/archive.js";
import { partName, sandboxLabels } from "../../src/engines/docker/labels.js";
import { planAgentImage, planProxyImage } from "../../src/image/plan.js";
import { engine } from "../support/docker.js";
import { Project } from "../support/project.js";
import { Uplink } from "../support/uplink.js";
import { madeUpSecret, Origin } from "../support/walls/origin.js";
import { built } from "../support/walls/rig.js";

// The image's own tests use the same packages, so it is built once.
const IMAGE = {
  template: "php-8.4",
  packages: ["default-jre-headless", "php-laravel-framework", "php-mockery", "phpunit"],
};
const [PASSWORD, TOKEN] = [madeUpSecret(), madeUpSecret()];
const MIRROR = "https://mirror.test/files/npm";
const SATIS = "https://satis.test/files/satis";

let uplink: Uplink;
let origin: Origin;
let project: Project;

const sh = (script: string) =>
  origin.during(
    async () => (await project.sandbox(["exec", "--", "bash", "-ec", `cd $(mktemp -d); ${script}`])).output,
  );

async function tarball(name: string, content: object) {
  const archive = pack();
  archive.entry({ name: `package/${name}` }, JSON.stringify(content));
  archive.finalize();
  return gzipSync(await buffer(archive));
}

beforeAll(async () => {
  uplink = await Uplink.create();
  origin = await Origin.start(uplink, {
    hosts: ["read.test", "web.test", "satis.test", "api.github.com", "github.com"],
    certifiedFor: ["mirror.test"],
  });
  const module = { name: "@acme/lib", version: "1.0.0" };
  const library = { name: "acme/lib", version: "1.0.0", dist: { type: "tar", url: `${SATIS}/lib.tar.gz` } };
  const files = {
    "npm/@acme/lib": JSON.stringify({
      ...module,
      "dist-tags": { latest: "1.0.0" },
      versions: { "1.0.0": { ...module, dist: { tarball: `${MIRROR}/lib.tgz` } } },
    }),
    "npm/lib.tgz": await tarball("package.json", module),
    "satis/packages.json": JSON.stringify({ packages: { "acme/lib": { "1.0.0": library } } }),
    "satis/lib.tar.gz": await tarball("composer.json", { name: "acme/lib" }),
  };
  await copyIn(
    engine,
    origin.id,
    "/srv",
    Object.entries(files).map(([name, content]) => ({ name: `www/files/${name}`, content, mode: 0o644 })),
  );

  project = await Project.create({
    uplink,
    env: { npm_config_registry: MIRROR, SATIS: PASSWORD, GH_TOKEN: TOKEN },
    files: { ".npmrc": "registry=https://planted.test/\n" },
    config: {
      ...IMAGE,
      agent: { command: "true" },
      network: { allow: ["read.test inspect", "http://web.test"] },
      secrets: { SATIS: { host: "satis.test", basic: "deploy:{}" } },
      github: { access: "read", repository: "acme/app" },
    },
  });
  // From the real registry, which this project's mirror is not.
  await Promise.all(
    [planProxyImage(), planAgentImage({ ...IMAGE, layers: [] })].map(async (plan) => built(await plan, project.home)),
  );
  const { code, output } = await project.sandbox(["up", "tools", "--no-loop", "--trust"]);
  expect(code, output).toBe(0);

  // The mirror is on a network with the engine's own, private addresses.
  const identity = { repository: project.id, name: "tools" };
  const lan = await engine.docker.createNetwork({
    Name: `${uplink.name}-lan`,
    Internal: true,
    Labels: sandboxLabels(identity),
  });
  await lan.connect({ Container: origin.id, EndpointConfig: { Aliases: ["mirror.test"] } });
  await lan.connect({ Container: partName(identity, "proxy") });
});

afterAll(async () => {
  await project?.remove();
  await uplink?.remove();
});

const JAVA = `class Get { public static void main(String[] a) throws Exception {
  java.net.URI.create(a[0]).toURL().openStream().transferTo(System.out); } }`;
const CHROMIUM = "chromium --headless --no-sandbox --disable-gpu --disable-background-networking --dump-dom";
const fetched = (url: string) => `node --no-warnings -e 'fetch("${url}").then((r) => r.text()).then(console.log)'`;

test.for([
  ["Node's fetch", fetched("https://read.test/tool")],
  ["Node's fetch, over plain HTTP", fetched("http://web.test/tool")],
  ["Python", `python3 -c 'import urllib.request as r; r.urlopen("https://read.test/tool")'`],
  ["pip", "python3 -m venv v; v/bin/pip download --disable-pip-version-check --index-url https://read.test/tool x"],
  ["git", "git ls-remote https://read.test/tool"],
  ["Chromium", `${CHROMIUM} https://read.test/tool`],
  ["the JVM", `echo '${JAVA}' >Get.java; java Get.java https://read.test/tool`],
])("%s uses the proxy and trusts its CA", async ([, script]) => {
  const { result, seen } = await sh(script);
  expect(
    seen.map(({ url }) => url),
    result,
  ).toContainEqual(expect.stringMatching(/^\/tool/));
});

test("gh, and git with an ssh remote, need no login", async () => {
  const { seen } = await sh("gh api repos/acme/app/issues; git ls-remote git@github.com:acme/app.git");
  expect(seen.slice(0, 2).map(({ headers }) => headers.authorization)).toEqual([
    `Bearer ${TOKEN}`,
    `Basic ${btoa(`x-access-token:${TOKEN}`)}`,
  ]);
});

test.for(["npm install --no-audit", "pnpm add"])(
  "%s works from the user's mirror on a private address",
  async (install) => {
    const { result } = await sh(`echo {} >package.json; ${install} @acme/lib; cat node_modules/@acme/lib/package.json`);
    expect(result).toContain('{"name":"@acme/lib","version":"1.0.0"}');
  },
);

const composer = (url: string) =>
  `echo '${JSON.stringify({ repositories: [{ type: "composer", url }, { "packagist.org": false }], require: { "acme/lib": "*" } })}' >composer.json; composer install`;

test("Composer installs from a private repository, whose password it never has", async () => {
  const { result, seen } = await sh(`${composer(SATIS)}; cat vendor/acme/lib/composer.json`);
  expect(result).toContain('{"name":"acme/lib"}');
  expect(new Set(seen.map(({ headers }) => headers.authorization))).toEqual(
    new Set([`Basic ${btoa(`deploy:${PASSWORD}`)}`]),
  );
});

test.for([
  ["curl", "curl -sS https://planted.test/"],
  ["git", "git clone https://planted.test/x.git"],
  ["npm", "npm view x --registry https://planted.test/"],
  ["Composer", composer("https://planted.test")],
  ["Node's fetch", fetched("https://planted.test/")],
])("%s shows why it was refused", async ([, script]) => {
  expect((await sh(script)).result).toContain("Blocked by the sandbox: planted.test");
});

test("a refusal of plain HTTP to Node is listed with the rule that frees it", async () => {
  expect((await sh(fetched("http://read.test/"))).seen).toEqual([]);
  expect(await project.json("denied")).toContainEqual(
    expect.objectContaining({ host: "read.test", rules: ["http://read.test"] }),
  );
});

test("localhost does not go through the proxy", async () => {
  const serve = `node -e 'http.createServer((_, r) => r.end("local\\n")).listen(8000)' & trap "kill $!" EXIT`;
  const { result } = await sh(
    `${serve}; curl -s --retry 9 --retry-connrefused localhost:8000; ${fetched("http://127.0.0.1:8000/")}`,
  );
  expect(result).toMatch(/^local\nlocal\n/);
});
