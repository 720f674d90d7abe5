// Each real shell loads the script of the built CLI, and is asked what a Tab would offer.
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import { afterAll, beforeAll, expect, test } from "vitest";
import { assetPath } from "../../src/assets.js";

const cwd = mkdtempSync(join(tmpdir(), "sandbox-test-"));
const env = { HOME: cwd, PATH: `${join(cwd, "bin")}:${process.env.PATH}`, TERM: "dumb" };

beforeAll(async () => {
  await execa("git", ["init", "--quiet"], { cwd });
  mkdirSync(join(cwd, ".git/sandbox/billing"), { recursive: true });
  mkdirSync(join(cwd, "bin"));
  const launcher = `#!/bin/sh\nexec '${process.execPath}' '${assetPath("dist/cli.js")}' "$@"\n`;
  writeFileSync(join(cwd, "bin/sandbox"), launcher, { mode: 0o755 });
  writeFileSync(join(cwd, "tickets.md"), "");
});
afterAll(() => rmSync(cwd, { recursive: true }));

const CASES = [
  ["mer", "merge"],
  ["image pu", "image push"],
  ["up --max-it", "up --max-iterations"],
  ["up --on-red st", "up --on-red stop"],
  ["up --on-red=co", "up --on-red=continue"],
  ["up --tasks tick", "up --tasks tickets.md"],
  ["logs --run 2 bil", "logs --run 2 billing"],
  ["rm search bil", "rm search billing"],
];

/** Types each case and a Tab into a shell on a terminal. The shell then echoes the completed line. */
const TYPIST = `
zmodload zsh/zpty
zpty shell "$1"
zpty -w shell "$2"
shift 2
for typed; do
  zpty -w shell "sandbox $typed"$'\\t\\C-aecho GOT""IT \\C-e END""S'
  zpty -r shell output '*ENDS*'
  print -r -- $output
done
zpty -d shell`;

test.each([
  ["bash --norc", 'eval "$(sandbox completion bash)"'],
  ["zsh -f", "bindkey -e; autoload -U compinit; compinit -u -D; source <(sandbox completion zsh)"],
])("%s completes commands, flags, choices, files and names", { timeout: 60_000 }, async (shell, load) => {
  const typed = CASES.map(([text]) => text);
  const { stdout } = await execa("zsh", ["-fc", TYPIST, "typist", shell, load, ...typed], {
    cwd,
    env,
    timeout: 50_000,
  });
  const completed = [...stdout.matchAll(/GOTIT sandbox (.*) ENDS/g)].map(([, text]) => text);
  expect(completed).toEqual(CASES.map(([, text]) => text));
});

test("fish completes commands, flags, choices, files and names", { timeout: 60_000 }, async () => {
  const script = 'sandbox completion fish | source; for typed in $argv; complete -C "sandbox $typed"; end';
  const { stdout } = await execa("fish", ["-c", script, ...CASES.map(([text]) => text)], { cwd, env, lines: true });
  expect(stdout.map((line) => line.split("\t")[0])).toEqual(CASES.map(([, text]) => text.split(" ").at(-1)));
});
