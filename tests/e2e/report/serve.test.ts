import { afterAll, beforeAll, expect, test } from "vitest";
import { assetPath } from "../../../src/assets.js";
import { startChromium } from "../../support/chromium.js";
import { HOSTILE } from "../../support/night.js";
import type { Project } from "../../support/project.js";
import { container, projectWith, run } from "../cli/project.js";

const AGENT = `#!/bin/bash
task=$SANDBOX_TASK_ID
echo "Working on $task"
case $task in
  chatty) cat hostile.txt; seq -f 'line %g' 40
    until [[ -e $HOME/go-$task ]]; do [[ -e $HOME/talk ]] && rm "$HOME/talk" && seq -f 'more %g' 180; sleep 0.1; done ;;
  stuck) until [[ -e $HOME/go-$task ]]; do sleep 0.1; done; touch broken ;;
esac
seq 100 >"$task.txt"
echo "<promise>DONE</promise>"
`;
const soon = { timeout: 60_000 };

let project: Project;
let chromium;
let serving;
let url: URL;
let page;
let trouble: string[];

const cardOf = (task: string) =>
  page.locator(".members > details", { has: page.locator("summary", { hasText: task }) });
const status = (wanted: string) => page.getByRole("status").getByText(wanted).filter({ visible: true }).waitFor();

/** Makes a file in the home folder of the worker that the page shows at this task. */
async function signal(task: string, file: string) {
  const [, worker] = (await cardOf(task).locator(".member").textContent()).split(" ");
  await run(project, `exec --worker ${worker} -- touch /home/agent/${file}`);
}

beforeAll(async () => {
  // The text opens a code block, inside which the agent's completion line would not count.
  const files = { agent: AGENT, "hostile.txt": `${HOSTILE}\n\`\`\`\n` };
  project = await projectWith(["quick", "chatty", "stuck"], { files, config: { limits: { attempts: 1 } } });
  serving = project.start(["report", "--serve"]);
  [chromium] = await Promise.all([startChromium(), serving.waitFor(/token=\S+\n/)]);
  url = new URL(/http\S+/.exec(serving.output())[0]);
  ({ page, trouble } = await chromium.open(url.href, { viewport: { width: 1000, height: 500 } }));
});
afterAll(() => Promise.all([chromium?.stop(), project?.remove()]));

test("it wants its token, and a port that is free", async () => {
  expect([(await fetch(url)).status, (await fetch(url.origin)).status]).toEqual([200, 403]);
  expect((await run(project, `report --serve --port ${url.port}`, 1)).stderr).toContain("is taken by another program");
});

test("it waits for the first run", async () => {
  await status("No run yet");
  expect(await page.title()).toBe("No run yet · project");
  await run(project, "up --detach --parallel 2");
  await status("Live");
});

test("it names the repository, and shows each worker's task and output as text", async () => {
  await cardOf("stuck").getByText("Working on stuck").waitFor();
  await cardOf("chatty").getByText("line 40").waitFor();
  expect(await page.locator(".repository").textContent()).toBe("project");
  expect(await page.title()).toBe("Live · project: main, run 1");
  expect(await cardOf("stuck").textContent()).not.toContain("quick");
  expect(await cardOf("chatty").textContent()).toContain(`<script>document.title="pwned"</script><img src=x`);
  expect(await page.locator("main img, main script").count()).toBe(0);
  expect(trouble).toEqual([]);
});

test("it fits a phone, in light and in dark", async () => {
  const overflow = () => page.locator("html").evaluate((html) => html.scrollWidth - html.clientWidth);
  await page.setViewportSize({ width: 360, height: 740 });
  const colours = [];
  for (const colorScheme of ["dark", "light"]) {
    await page.emulateMedia({ colorScheme });
    colours.push(await page.getByRole("status").evaluate((bar) => getComputedStyle(bar).backgroundColor));
    expect(await overflow()).toBe(0);
  }
  expect(colours).toEqual(["rgb(24, 28, 35)", "rgb(255, 255, 255)"]);
  await page.setViewportSize({ width: 1000, height: 500 });
});

test("an output follows its end, unless the reader has scrolled back", async () => {
  const output = cardOf("chatty").locator(".output");
  const belowView = () => output.evaluate((pre) => pre.scrollHeight - pre.scrollTop - pre.clientHeight);
  await output.evaluate((pre) => pre.scrollTo(0, pre.scrollHeight));
  await signal("chatty", "talk");
  await output.getByText("more 180").waitFor();
  expect(await belowView()).toBeLessThan(2);

  // The next lines push the oldest out, which must not move the one that is being read.
  const line = await output.getByText("more 165").elementHandle();
  await output.evaluate((pre) => pre.scrollBy(0, -100));
  const before = await line.boundingBox();
  await signal("chatty", "talk");
  await expect.poll(belowView, soon).toBeGreaterThan(3000);
  expect(await line.boundingBox()).toEqual(before);
});

test("a section that appears above leaves the reader's place, and what they had opened", async () => {
  const done = page.locator("section[id$=_done]");
  await done.getByText("quick", { exact: true }).first().click();
  await done.getByText("quick.txt").click();
  const patch = done.locator("pre.patch").filter({ visible: true });
  await patch.evaluate((pre) => {
    pre.scrollTop = 300;
    scrollBy(0, pre.getBoundingClientRect().top - 60);
  });
  const place = () => patch.evaluate((pre) => [Math.round(pre.getBoundingClientRect().top), pre.scrollTop]);
  const scrolled = await page.evaluate("scrollY");

  await signal("stuck", "go-stuck");
  const blocked = page.locator("section[id$=_blocked]");
  await blocked.getByText("The work that was set aside").waitFor();
  const [top, within] = await place();
  expect([Math.abs(top - 60) <= 1, within]).toEqual([true, 300]);
  expect(await page.evaluate("scrollY")).toBeGreaterThan(scrolled + 100);
  expect(await project.git("for-each-ref", "refs/sandbox/main/kept")).toBe("");
});

test("it says when the run is interrupted, goes on when it is resumed, and says when it has ended", async () => {
  await container(project).kill();
  await status("The run was interrupted");
  await run(project, "up --detach");
  await status("Live");
  await cardOf("chatty").getByText("working").first().waitFor();
  // The resumed run may give the task to either worker.
  await Promise.all([1, 2].map((worker) => run(project, `exec --worker ${worker} -- touch /home/agent/go-chatty`)));
  await status("The run has ended (blocked)");
  await page.locator(".members").waitFor({ state: "detached" });
  expect(await page.locator(".tile").first().textContent()).toBe("2 of 3done");
  expect(await page.locator("pre.patch").filter({ visible: true }).count()).toBe(1);
  expect(trouble).toEqual([]);
});

test("it outlasts rm, and holds nothing of the sandbox back", async () => {
  await run(project, "rm");
  await page.getByText("the sandbox is removed").waitFor();
  expect(await project.json("ls")).toEqual([]);
});

test("a sandbox that starts later takes the removed one's place", async () => {
  await run(project, "up later --only quick");
  await status("The run has ended (done)");
  expect(await page.locator("h1").allTextContents()).toEqual(["later, run 1"]);
  expect(serving.output()).not.toContain("cannot be kept current");
});

test("the page says when its server is gone, and the library serves one too", async () => {
  serving.kill("SIGINT");
  expect((await serving.exited).code).toBe(130);
  await status("Connection lost");
  expect(await page.locator("#status").isVisible()).toBe(false);

  const { serveReport } = await import(assetPath("dist/index.js"));
  const served = await serveReport({ cwd: project.path, env: project.env, name: "main" });
  expect(new URL(served.url).search).not.toBe(url.search);
  await page.goto(served.url);
  await status("The run has ended (blocked)").finally(served.close);
});
