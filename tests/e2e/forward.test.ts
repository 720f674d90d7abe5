import { once } from "node:events";
import { createConnection } from "node:net";
import { execa } from "execa";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { assetPath } from "../../src/assets.js";
import { MEMBER_PORT } from "../../src/wire/members.js";
import { startChromium } from "../support/chromium.js";
import type { Project } from "../support/project.js";
import { container, projectWith, run } from "./cli/project.js";

const APP = {
  ".gitignore": "node_modules\n",
  "index.html": '<!doctype html><link rel="icon" href="data:,"><h1></h1><script type="module" src="/main.js"></script>',
  "main.js": 'document.querySelector("h1").textContent = "first";\nimport.meta.hot.accept();\n',
  "hello.cjs": `require("node:http")
    .createServer((_, response) => response.end(process.argv[2]))
    .listen(3000, "127.0.0.1", () => console.log("listening"));`,
};

let project: Project;
let chromium;
let forwarding;
let [vite, hello] = [0, 0];

const get = async (port: number) => {
  const response = await fetch(`http://localhost:${port}/`, { headers: { connection: "close" } });
  return response.text();
};
const startHello = (text: string, ...where: string[]) =>
  project.start(["exec", ...where, "--", "node", "hello.cjs", text]).waitFor("listening");

/** Copies in the Vite that runs these tests, with all that it needs. */
async function installVite() {
  const cwd = assetPath(".");
  const packages = JSON.parse((await execa("npm", ["query", "#vite, #vite *"], { cwd })).stdout);
  const tar = execa("tar", ["--create", ...packages.map(({ location }) => location)], { cwd, buffer: false });
  const exec = [project.cli, "exec", "--", "tar", "--extract"];
  await tar.pipe(process.execPath, exec, { cwd: project.path, env: project.env, extendEnv: false });
}

beforeAll(async () => {
  project = await projectWith(["one"], { files: APP });
  [chromium] = await Promise.all([startChromium(), run(project, "up --no-loop --parallel 2")]);
});
afterAll(() => Promise.all([chromium?.stop(), project?.remove()]));

test("a port on which nothing listens is named, and works once a server is there", async () => {
  forwarding = project.start(["forward", "main", "0:5173", "0:3000"]);
  await forwarding.waitFor("Ctrl-C");
  [vite, hello] = [...forwarding.output().matchAll(/localhost:(\d+) → port \d+ of main/g)].map(([, port]) => +port);
  expect(forwarding.output()).toContain("warning: nothing listens on port 3000 of main");
  await expect(get(hello)).rejects.toThrow();

  await startHello("worker 1");
  expect(await get(hello)).toBe("worker 1");
  await forwarding.waitFor("port 3000 of main answers now");
});

test("Vite on ::1 reloads a module in Chromium, without reloading the page", async () => {
  await installVite();
  const command = "exec -- node node_modules/vite/bin/vite.js --host ::1";
  await project.start(command.split(" ")).waitFor("ready in");
  const { page, trouble } = await chromium.open("about:blank");
  const connected = page.waitForEvent("console", (message) => message.text() === "[vite] connected.");
  await Promise.all([connected, page.goto(`http://localhost:${vite}/`)]);
  await page.getByText("first").waitFor();
  await page.evaluate("window.isSamePage = true");

  await run(project, "exec -- sed -i s/first/second/ main.js");
  await page.getByText("second").waitFor();
  expect([await page.evaluate("window.isSamePage"), trouble]).toEqual([true, []]);
  await page.close();
});

test("a flood of dropped connections takes no other with it", async () => {
  const dial = async () => {
    const socket = createConnection(hello, "127.0.0.1");
    await once(socket, "connect");
    return socket;
  };
  const kept = await dial();
  onTestFinished(() => void kept.destroy());
  for (let round = 0; round < 6; round++) {
    const sockets = await Promise.all(Array.from({ length: 250 }, dial));
    await Promise.all(
      sockets.map((socket) => socket.write("GET / HTTP/1.1\r\nHost: a\r\n\r\n") && once(socket, "data")),
    );
    for (const socket of sockets) socket.resetAndDestroy();
  }
  kept.write("GET / HTTP/1.1\r\nHost: a\r\n\r\n");
  expect(`${await once(kept, "data")}`).toContain("worker 1");
});

test("the library forwards another worker's port, and no container publishes one", async () => {
  const { forward } = await import(assetPath("dist/index.js"));
  const said = [];
  const options = { cwd: project.path, env: project.env, onProgress: ({ text }) => said.push(text) };
  await startHello("worker 2", "--worker", "2");
  const { ports, close } = await forward({ ...options, worker: 2, ports: ["0:3000", "0:8000"] });
  expect(await get(ports[0].local).finally(close)).toBe("worker 2");
  // The worker's runner listens too, and is not offered.
  expect(said).toEqual([expect.stringMatching(/port 8000 of worker 2 of main\nThese ports have a server: 3000\.\n/)]);
  expect((await container(project).inspect()).HostConfig.PortBindings ?? {}).toEqual({});
});

test("what cannot be forwarded is refused, with the cause", async () => {
  const refusals = [
    [`${hello}:3000`, 1, `port ${hello} of this machine is taken by another program`],
    [`0:${MEMBER_PORT} --worker 2`, 2, "is the runner's own"],
    ["0:3000 --worker 3", 2, "main has no worker 3"],
    ["other 0:3000", 2, "no sandbox named other"],
    ["db:5432", 2, '"db:5432" is not a port'],
    ["main", 2, "forward needs a port"],
  ];
  for (const [args, code, message] of refusals)
    expect((await run(project, `forward ${args}`, code)).stderr).toContain(message);
});

test("it outlasts a restart of the sandbox, and Ctrl-C frees its ports", async () => {
  await container(project).kill();
  await container(project).wait();
  await expect(get(hello)).rejects.toThrow();
  await forwarding.waitFor("cannot reach port 3000 of main");
  expect((await run(project, "forward 0:3000", 1)).stderr).toContain("main is stopped");

  await run(project, "up --no-loop");
  await startHello("again");
  expect(await get(hello)).toBe("again");
  forwarding.kill("SIGINT");
  expect((await forwarding.exited).code).toBe(130);
  await expect(get(hello)).rejects.toThrow();
});
