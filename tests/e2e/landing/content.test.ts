import { createHash } from "node:crypto";
import { expect, onTestFinished, test, vi } from "vitest";
import { objectPath } from "../../../src/wire/lfs.js";
import { lastRun, loopProject, prd } from "../../support/loop.js";

const oid = (content: string) => createHash("sha256").update(content).digest("hex");
const pointer = (content: string) =>
  `version https://git-lfs.github.com/spec/v1\noid sha256:${oid(content)}\nsize ${content.length}\n`;
const stored = (content: string) => `.git/lfs/${objectPath(oid(content))}`;

const AWAIT_GO = "until [[ -e ~/go ]]; do sleep 0.1; done";

test("in a shallow clone, every member has the submodules and LFS files, also those that a joining up brings", async () => {
  const scripts = {
    waits: `${AWAIT_GO}; echo 1 >waits.txt; finish`,
    paints: "echo -n painted >painted.psd; finish",
    looks: "cat lib/code art.psd painted.psd later.psd >seen.txt; finish",
  };
  const project = await loopProject(scripts, {
    files: {
      "prd.json": prd(Object.keys(scripts), { looks: { dependsOn: ["waits", "paints"] } }),
      ".gitattributes": "*.psd filter=lfs -text\n",
      "art.psd": pointer("art"),
      "../lib/code": "old\n",
    },
    config: { parallel: 2, checks: ["test -s lib/code && ! grep git-lfs *.psd"] },
  });
  onTestFinished(() => project.remove());
  const git = (...args: string[]) => project.git("-c", "protocol.file.allow=always", ...args);
  await git("init", "--quiet", "../lib");
  await git("-C", "../lib", "add", "--all");
  await git("-C", "../lib", "commit", "--message", "Start");
  await git("submodule", "add", `${project.root}/lib`, "lib");
  await project.commit("Add a submodule");
  // This is how git marks a clone of depth 1.
  project.write({ ".git/shallow": `${await git("rev-parse", "HEAD")}\n`, [stored("art")]: "art" });

  expect(await project.sandbox(["up", "--detach"])).toMatchObject({ code: 0 });
  const isPainted = async () => (await project.status()).run.tasks.some(({ status }) => status === "done");
  await vi.waitUntil(isPainted, { timeout: 120_000, interval: 1_000 });
  project.write({ "lib/code": "new\n", "later.psd": pointer("later"), [stored("later")]: "later" });
  await git("-C", "lib", "commit", "--all", "--message", "Go on");
  await project.commit("Meanwhile");
  expect(await project.sandbox(["up", "--detach"])).toMatchObject({ code: 0 });
  await project.sandbox(["exec", "--", "touch", "/home/agent/go"]);
  await project.sandbox(["logs", "--follow"]);
  await project.sandbox(["fetch"]);

  const run = await lastRun(project);
  expect([run.stopReason, run.results("looks")], run.why).toEqual(["done", ["done"]]);
  expect(await git("show", "sandbox/main:seen.txt")).toBe("new\nartpaintedlater");
  expect(await git("rev-list", "main", "^sandbox/main")).toBe("");
  expect(project.read(stored("painted"))).toBe("painted");
  await git("fsck", "--strict");
});
