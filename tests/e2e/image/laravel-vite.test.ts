import { cpSync, rmSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { assetPath } from "../../../src/assets.js";
import { planAgentImage } from "../../../src/image/plan.js";
import { build } from "../../support/build-images.js";
import { lastRun, prd, scriptedAgent } from "../../support/loop.js";
import { Project } from "../../support/project.js";
import { Uplink } from "../../support/uplink.js";

const packages = ["php-laravel-framework", "php-mockery", "phpunit"];
const FONTS = {
  "fonts.bunny.net/css2?family=Instrument+Sans:wght@400&display=swap&subset=latin": `/* latin */ @font-face {
    font-family: 'Instrument Sans'; font-weight: 400; src: url(https://fonts.bunny.net/sans.woff2) format('woff2'); }`,
  "fonts.bunny.net/sans.woff2": "a font",
};

let uplink: Uplink;
let project: Project;

beforeAll(async () => {
  await build(await planAgentImage({ template: "php-8.4", layers: [], packages }));
  uplink = await Uplink.create({ wayOut: true });
  await uplink.start({
    hosts: ["fonts.bunny.net"],
    script: assetPath("tests/e2e/image/indexes.ts"),
    files: { "/srv/files.json": JSON.stringify(FONTS) },
  });
  project = await Project.create({ uplink, config: { packages, agent: { command: "./agent.sh" } } });
  for (const app of ["laravel", "laravel-vite"]) {
    cpSync(assetPath(`tests/fixtures/${app}`), project.path, { recursive: true });
  }
  rmSync(join(project.path, "tests/NotesTest.php"));
  project.write({
    ".gitignore": ".env\n/node_modules\n/public/build\n/vendor\n",
    ".env.example": "APP_KEY=\nDB_CONNECTION=sqlite\n",
    "phpunit.xml": '<phpunit><php><env name="DB_CONNECTION" value="sqlite"/></php></phpunit>',
    "prd.json": prd(["about"]),
    "agent.sh": scriptedAgent({ about: `echo 'export default "About";' >resources/js/pages/About.js; finish` }),
  });
  await project.commit("Add the app");
});
afterAll(async () => {
  await project?.remove();
  await uplink?.remove();
});

const sh = (line: string) => project.sandbox(["exec", "--", "bash", "-c", line]);

test("setup builds the assets, with their fonts, and the tests pass only with that build", async () => {
  const setup = await project.sandbox(["up", "--no-loop", "--trust"]);
  expect(setup.output).toContain("setup: laravel-assets done");
  expect(setup.output).not.toMatch(/SQLite|Vite build failed|denied/);
  expect((await sh("cat public/build/assets/*.woff2")).stdout).toBe("a font");
  expect((await sh("composer config process-timeout")).stdout.trim()).toBe("0");
  const built = await sh("/opt/sandbox/steps/laravel-assets check && composer test");
  expect(built.code, built.output).toBe(0);
  expect((await sh("rm -r public/build; composer test")).output).toContain("Vite manifest not found");
});

test("the detected check is green from the start, and a task can add a page", async () => {
  const { code, output } = await project.sandbox(["up"]);
  expect(code, output).toBe(0);
  expect(output).toContain("setup: laravel-assets done");
  const run = await lastRun(project);
  expect(run.results("about")).toEqual(["done"]);
  expect(run.of("check.finished", "about")).not.toEqual([]);
  expect(run.of("check.finished").filter(({ passed }) => !passed)).toEqual([]);
});

test("the checker makes its .env from each commit's example", async () => {
  project.write({
    "prd.json": prd(["key"], { key: { verify: "grep -q ^NEW_KEY= .env" } }),
    "agent.sh": scriptedAgent({ key: "echo NEW_KEY=1 >>.env.example; finish" }),
  });
  await project.commit("Ask for a key");
  const { code, output } = await project.sandbox(["up"]);
  expect([code, (await lastRun(project)).results("key")], output).toEqual([0, ["done"]]);
});

test("a broken build is a warning, and setup goes on", async () => {
  await sh("echo 'import \"absent\";' >>resources/js/app.js");
  const broken = await project.sandbox(["up", "--no-loop"]);
  expect([broken.code, broken.output]).toEqual([0, expect.stringContaining("The Vite build failed")]);
});
