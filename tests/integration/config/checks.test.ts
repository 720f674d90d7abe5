import { expect, it } from "vitest";
import { loopOf, planOf, projectWith, TASKS } from "./planning.js";

const npm = (test: string) => ({ "package.json": { scripts: { test } } });
const dev = (tool: string) => ({ "composer.json": { "require-dev": { [tool]: "*" } } });

it.each([
  ["make's test target alone", { Makefile: ".PHONY: test\nlint test: deps\n\tpest\n", ...npm("jest") }, ["make test"]],
  ["no variable or other target", { Makefile: ".PHONY: test\ntest := 1\ntest-e2e:\n\ta\n" }, []],
  ["no target that needs Docker", { Makefile: "test:\n\tdocker compose run app pest\n", ...npm("jest") }, ["npm test"]],
  [
    "both languages",
    { "composer.json": { scripts: { test: ["a", "b"] } }, ...npm("jest") },
    ["composer test", "npm test"],
  ],
  ["Pest", dev("pestphp/pest"), ["vendor/bin/pest"]],
  ["PHPUnit", { ...dev("phpunit/phpunit"), "phpunit.xml.dist": "" }, ["vendor/bin/phpunit"]],
  ["pnpm by its lock file", { ...npm("vitest"), "pnpm-lock.yaml": "" }, ["pnpm test"]],
  ["not npm's placeholder", npm('echo "Error: no test specified" && exit 1'), []],
  ["nothing in a broken manifest", { "package.json": "{", "composer.json": "[]" }, []],
  ["nothing where the list is empty", { ...npm("jest"), "sandbox.yaml": "checks: []" }, []],
])("detects %s", async (_, files, commands) => {
  const { run: spec, notices } = await planOf(await projectWith({ ...TASKS, ...files }));
  expect(spec.work.checks.map(({ run }) => run)).toEqual(commands);
  expect(notices.some(({ text }) => text.includes("there are no checks"))).toBe(commands.length === 0);
});

it("gives each check a name of its own, and reads `when` as it is meant", async () => {
  const config = "checks:\n- a\n- a\n- {name: a, run: b, when: ['*.php', ./src, lib/, 'x/*.js', TODO.md], timeout: 1m}";
  const { checks } = await loopOf(await projectWith({ ...TASKS, "src/a": "", "sandbox.yaml": config }));
  expect(checks).toEqual([
    { name: "a", run: "a", when: [], timeout: 900_000 },
    { name: "a (2)", run: "b", when: ["**/*.php", "src/**", "lib/**", "x/*.js", "TODO.md"], timeout: 60_000 },
  ]);
});

it("protects the checks' scripts and configs, and not the code that they test", async () => {
  const project = await projectWith({
    ...TASKS,
    ...npm("CI=1 ./bin/unit.sh && vitest run src/app.js"),
    ...{ "bin/unit.sh": "", "src/app.js": "", "tests/run.php": "" },
    Makefile: "check:\n\t@npm test\nother:\n\tphpunit\n",
    "sandbox.yaml": "checks: [make check, php tests/run.php]\nprotect: [ci/]",
  });
  const { protect } = await loopOf(project);
  const scripts = ["Makefile", "package.json", "bin/unit.sh", "vitest.config.*", "tests/run.php"];
  expect(protect).toEqual(expect.arrayContaining(["sandbox.yaml", "ci/**", ...scripts]));
  expect(protect).not.toContain("src/app.js");
  expect(protect).not.toContain("phpunit.xml");
});
