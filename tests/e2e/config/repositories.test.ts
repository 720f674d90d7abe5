import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { LABEL } from "../../../src/engines/docker/labels.js";
import { removeLabelled } from "../../support/docker.js";
import { Project } from "../../support/project.js";

// A sandbox takes seconds to make, so each case holds several oddities at once.

const AGENT = `#!/bin/sh
set -e
echo three >> notes.txt
git commit --quiet --all --message "Add a line"
echo "<promise>DONE</promise>"
`;

async function create() {
  const files = { agent: AGENT, "notes.txt": "one\ntwo\n", "TODO.md": "# Plan\n\n- [ ] Add a line\n", "sub dir/a": "" };
  const project = await Project.create({ files, config: { agent: { command: "./agent" }, checks: ["true"] } });
  onTestFinished(() => project.remove());
  return project;
}

test("from a subfolder of a detached, linked worktree with spaces in its path, with signing and autocrlf", async () => {
  const project = await create();
  const signing = "[commit]\ngpgsign = true\n[gpg]\nprogram = /no/such/gpg\n[core]\nautocrlf = true\n";
  project.write({ "../home/.gitconfig": `[user]\nname = "Zoë \\"Z\\" O'Neil"\nemail = zoe@example.com\n${signing}` });
  await project.git("worktree", "add", "--quiet", "--detach", "../linked tree");
  expect(project.read("../linked tree/TODO.md")).toContain("\r\n");

  const result = await project.sandbox(["up", "--tasks", "../TODO.md"], { cwd: "../linked tree/sub dir" });
  expect(result).toMatchObject({ code: 0 });
  const authors = await project.git("log", "--format=%an <%ae>", "main..sandbox/detached");
  expect(new Set(authors.split("\n"))).toEqual(new Set([`Zoë "Z" O'Neil <zoe@example.com>`]));
  expect(await project.git("diff", "--numstat", "main", "sandbox/detached")).toBe("1\t1\tTODO.md\n1\t0\tnotes.txt");
  expect(await project.git("-C", "../linked tree", "status", "--porcelain")).toBe("");
  expect(await project.json("ls")).toMatchObject([{ name: "detached" }]);
});

test("from a shallow clone with a submodule that is not checked out and no user.name, beside a repository of the same folder name", async () => {
  const project = await create();
  project.write({
    ".gitmodules": '[submodule "lib"]\npath = lib\nurl = ../lib\n',
  });
  await project.git("add", "--all");
  await project.git("update-index", "--add", "--cacheinfo", `160000,${await project.git("rev-parse", "HEAD")},lib`);
  await project.git("commit", "--quiet", "--message", "Add a submodule");
  const cwd = "../elsewhere/project";
  await project.git("clone", "--quiet", "--depth=1", `file://${project.path}`, cwd);
  project.write({ "../home/.gitconfig": "" });
  const inClone = (...args: string[]) => project.git("-C", cwd, ...args);
  onTestFinished(() => {
    const id = readFileSync(join(project.path, cwd, ".git/sandbox/id"), "utf8").trim();
    return removeLabelled({ [LABEL.repository]: id });
  });

  const [inShallow, inFirst] = await Promise.all([
    project.sandbox(["up"], { cwd }),
    project.sandbox(["up", "--no-loop"]),
  ]);
  expect([inShallow, inFirst]).toMatchObject([{ code: 0 }, { code: 0 }]);
  expect(inShallow.stderr).toMatch(/submodules is not in the sandbox: lib/);
  expect(await inClone("log", "-1", "--format=%an", "sandbox/main")).toBe("Sandbox Agent");
  expect(await inClone("diff", "--name-only", "main", "sandbox/main")).toBe("TODO.md\nnotes.txt");
  await inClone("fsck", "--strict");
  expect((await project.sandbox(["exec", "--", "cat", "notes.txt"])).stdout).toBe("one\ntwo\n");
});
