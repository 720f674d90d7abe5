import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path/posix";
import { expect, test } from "vitest";
import { assetPath } from "../../src/assets.js";

// Imports go one way. An import of types alone counts like any other, since it ties two folders together just as much.

const IMPORT = /^(?:import|export)\s[^;"]*?from "([^"]+)"|^import "([^"]+)"|\bimport\("([^"]+)"\)/gm;

const files = readdirSync(assetPath("src"), { recursive: true })
  .filter((path) => path.endsWith(".ts"))
  .map((path) => ({ path, text: readFileSync(assetPath(`src/${path}`), "utf8") }));

/** `from` is a path below src/. `to` is one too, or the name of a package. */
const imports = files.flatMap(({ path, text }) =>
  [...text.matchAll(IMPORT)].map(([, ...named]) => {
    const target = named.find(Boolean);
    const isOurs = target.startsWith(".");
    return { from: path, to: isOurs ? join(dirname(path), target).replace(/\.js$/, ".ts") : target, isOurs };
  }),
);
const ours = imports.filter(({ isOurs }) => isOurs);

const isIn = (path: string, ...places: string[]) =>
  places.some((place) => path === place || path.startsWith(`${place}/`));
const described = (found) => found.map(({ from, to }) => `${from} imports ${to}`);

/** How the CLI asks, prints and fails. Compose's control program does these in the same way. */
const TERMINAL = ["programs/cli/terminal.ts", "programs/cli/failure.ts", "programs/cli/command.ts"];

/** The runner's pull request says what `sandbox pr` would. These need none of the package's files, which a container lacks. */
const SHIPPING = ["controller/report/work.ts", "controller/ship/risky/workflows.ts", "git", "report"];

/** What each folder may import besides itself, base/ and assets.ts. */
const MAY_IMPORT = {
  base: [],
  egress: ["wire/webhooks.ts"],
  git: ["wire"],
  providers: ["egress", "wire"],
  agents: ["providers", "wire", "run/completion-line.ts"],
  wire: ["agents", "providers", "backlog/trackers"],
  // A tracker claims tasks for a run, and so reads its state. A backlog in files knows nothing of runs.
  backlog: ["egress", "wire", "run"],
  "backlog/files": ["backlog/task.ts", "backlog/task-status.ts"],
  run: ["wire", "backlog", "agents"],
  image: ["wire", "agents", "egress"],
  report: ["run", "wire", "egress/network-faults.ts", "backlog/task.ts", "git/names.ts"],
  views: ["report", "run", "wire", "egress", "backlog/task.ts", "git/names.ts", "controller/api"],
  config: ["agents", "providers", "backlog", "egress", "git", "image", "run", "wire"],
  engines: ["egress", "image", "wire", "git/names.ts", "config/engine.ts"],
  controller: [
    "agents",
    "providers",
    "backlog",
    "config",
    "egress",
    "engines",
    "git",
    "image",
    "report",
    "run",
    "wire",
  ],
  "programs/cli": ["controller/api", "views"],
  "programs/await-run": ["controller"],
  "programs/compose-control": [
    "controller",
    "engines/compose",
    "views",
    "config",
    "egress",
    "git",
    "providers",
    "run",
    "wire",
    ...TERMINAL,
  ],
  "programs/runner": [
    "controller/runner-client",
    ...SHIPPING,
    "agents",
    "providers",
    "backlog",
    "egress",
    "run",
    "wire",
  ],
  "programs/scripted-model": ["wire/agent.ts", "wire/scripted-model.ts"],
  "index.ts": ["controller/api", "report/report.ts"],
};

test("the imports are found: those of types alone, those over several lines, and the lazy ones", () => {
  expect(described(ours)).toEqual(
    expect.arrayContaining([
      "engines/engine.ts imports engines/spec.ts",
      "engines/docker/ensure.ts imports engines/docker/client/containers.ts",
      expect.stringMatching(/^programs\/cli\/commands\/fetch.ts imports controller\/api\//),
    ]),
  );
});

test("every file is in a folder that has a rule", () => {
  const places = [...Object.keys(MAY_IMPORT), "assets.ts"];
  expect(files.map(({ path }) => path).filter((path) => !isIn(path, ...places))).toEqual([]);
});

test.each(Object.entries(MAY_IMPORT))("%s imports only %j", (folder, allowed) => {
  const forbidden = ours.filter(
    ({ from, to }) => isIn(from, folder) && !isIn(to, folder, "base", "assets.ts", ...allowed),
  );
  expect(described(forbidden)).toEqual([]);
});

test("no file imports itself by way of others", () => {
  const finished = new Set<string>();
  const cycles: string[] = [];
  const visit = (path: string, trail: string[]) => {
    if (trail.includes(path)) cycles.push([...trail.slice(trail.indexOf(path)), path].join(" > "));
    if (trail.includes(path) || finished.has(path)) return;
    for (const { to } of ours.filter(({ from }) => from === path)) visit(to, [...trail, path]);
    finished.add(path);
  };
  for (const { path } of files) visit(path, []);
  expect(cycles).toEqual([]);
});

test("only engines/docker knows Docker's API", () => {
  const outside = imports.filter(({ from }) => !isIn(from, "engines/docker", "engines/connect.ts"));
  // The logins of `docker login` serve any engine.
  const isApi = (to: string) => isIn(to, "engines/docker") && to !== "engines/docker/client/login.ts";
  expect(described(outside.filter(({ to }) => to === "dockerode" || isApi(to)))).toEqual([]);
  const fields = files.filter(({ text }) => /\b(HostConfig|NetworkingConfig|CapDrop|statusCode)\b/.test(text));
  expect(
    fields
      .map(({ path }) => path)
      .filter(
        (path) => !isIn(path, "engines/docker", "engines/kubernetes/client", "programs", "backlog/trackers", "agents"),
      ),
  ).toEqual([]);
});

test("only engines/kubernetes knows a cluster's API", () => {
  const outside = ours.filter(({ from }) => !isIn(from, "engines/kubernetes", "engines/connect.ts"));
  expect(described(outside.filter(({ to }) => isIn(to, "engines/kubernetes")))).toEqual([]);
});

test("the Kubernetes engine is loaded only when it is chosen, so that it slows no other start", () => {
  const connect = files.find(({ path }) => path === "engines/connect.ts")?.text;
  expect(connect).toContain('await import("./kubernetes/');
  expect(connect).not.toMatch(/from "\.\/kubernetes/);
});

test("the pure folders touch no file, process or network", () => {
  const effects = /^(node:(fs|child_process|net|http[s2]?|os|process)|execa|undici|write-file-atomic)/;
  const pure = [
    "wire",
    "run",
    "egress",
    "report",
    "views",
    "backlog/files",
    "controller/plan",
    "engines/kubernetes/manifests",
  ];
  expect(described(imports.filter(({ from, to }) => isIn(from, ...pure) && effects.test(to)))).toEqual([]);
});

test("config/ writes nothing", () => {
  const writers = files.filter(({ text }) => /\b(writeFile\w*|mkdir\w*|rename|rmSync|appendFile\w*)\(/.test(text));
  expect(writers.map(({ path }) => path).filter((path) => isIn(path, "config"))).toEqual([]);
});

test("only the programs print or exit", () => {
  const printers = files.filter(({ text }) => /\bconsole\.|\bprocess\.(exit|stdout|stderr)/.test(text));
  expect(printers.map(({ path }) => path).filter((path) => !isIn(path, "programs"))).toEqual([]);
});
