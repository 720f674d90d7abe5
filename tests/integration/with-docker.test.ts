import { cpSync, mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execa, execaSync } from "execa";
import { expect, onTestFinished, test } from "vitest";
import { assetPath } from "../../src/assets.js";

const STOPPED = "echo Cannot connect >&2; exit 1";
const ROOT = "echo 0";

const whereIs = (program: string) => execaSync("sh", ["-c", `command -v ${program}`]).stdout;

/** A copy of the scripts, on a machine that has these stand-in programs and little else. No engine is ever started. */
function machine(programs: Record<string, string>, system = "debian") {
  const folder = mkdtempSync(join(tmpdir(), "sandbox-test-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const bin = join(folder, "bin");
  mkdirSync(bin);
  cpSync(assetPath("scripts"), join(folder, "scripts"), { recursive: true });
  writeFileSync(join(folder, "scripts/engine"), '#!/bin/sh\necho "private engine: $*"\n');
  writeFileSync(join(folder, "os-release"), `ID=${system}\nID_LIKE=debian\n`);
  const grep = `exec ${whereIs("grep")} "$1" "$2" "${folder}/\${3#/etc/}"`;
  for (const [name, body] of Object.entries({ id: "echo 501", grep, ...programs })) {
    writeFileSync(join(bin, name), `#!/bin/sh\n${body}\n`, { mode: 0o755 });
  }
  for (const name of ["bash", "dirname", "printenv"]) symlinkSync(whereIs(name), join(bin, name));
  return (script: string, args: string[], env = {}) =>
    execa(join(folder, "scripts", script), args, { env: { PATH: bin, ...env }, extendEnv: false, reject: false });
}

const PRINT_HOST = ["printenv", "DOCKER_HOST"];

test("where the user's Docker answers, the command gets the engine of their context", async () => {
  expect(await machine({ docker: "echo unix:///colima/docker.sock" })("with-docker", PRINT_HOST)).toMatchObject({
    exitCode: 0,
    stdout: "unix:///colima/docker.sock",
  });
});

test("where none answers, a user who is not root is told why, and how to get Docker", async () => {
  const { exitCode, stdout, stderr } = await machine({ docker: STOPPED })("with-docker", PRINT_HOST);
  expect([exitCode, stdout]).toEqual([1, ""]);
  expect(stderr).toMatch(/Cannot connect\n.*get-docker/);
});

test("root on Debian with a client but no engine gets the private one", async () => {
  const { stdout } = await machine({ docker: STOPPED, id: ROOT })("with-docker", ["true"]);
  expect(stdout).toBe("private engine: run true");
});

test("root whose Docker is installed but stopped is told to start it, and gets the private one only by asking", async () => {
  const run = machine({ docker: STOPPED, dockerd: "exit 1", id: ROOT });
  const { exitCode, stdout, stderr } = await run("with-docker", ["true"]);
  expect([exitCode, stdout]).toEqual([1, ""]);
  expect(stderr).toMatch(/installed, but does not answer: Cannot connect\n.*systemctl start docker/);
  expect((await run("with-docker", ["true"], { ENGINE: "26" })).stdout).toBe("private engine: run true");
});

test("root on Ubuntu gets no private engine", async () => {
  const { exitCode, stdout, stderr } = await machine({ docker: STOPPED, id: ROOT }, "ubuntu")("with-docker", ["true"]);
  expect([exitCode, stdout]).toEqual([1, ""]);
  expect(stderr).toContain("get-docker");
});

test("a package that conflicts with an installed one is not installed in its place", async () => {
  const apt = `case "$*" in
    update*) ;;
    *--no-remove*) echo "E: Packages need to be removed but remove is disabled." >&2; exit 100 ;;
    *) echo "Removing docker-ce" ;;
  esac`;
  const { exitCode, stdout, stderr } = await machine({ "apt-get": apt })("apt-install", ["runc"]);
  expect([exitCode, stdout]).toEqual([1, ""]);
  expect(stderr).toContain("Could not install runc. No package was removed.");
  const { stdout: installers } = await execa("grep", ["-rlE", "apt(-get)? .*\\binstall\\b", "scripts", ".ci"], {
    cwd: assetPath("."),
  });
  expect(installers.split("\n").filter((file) => !file.endsWith("Dockerfile"))).toEqual(["scripts/apt-install"]);
});
