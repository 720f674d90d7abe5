// What the release offered is still there. Both sides are built programs, so this holds whatever moves in src/.
import { copyFileSync, mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import { beforeAll, expect, onTestFinished, test } from "vitest";
import { builtRelease, CHECKOUT } from "../../support/release.js";

let release: string;
beforeAll(async () => {
  release = await builtRelease();
}, 600_000);

const readJson = (...path: string[]) => JSON.parse(readFileSync(join(...path), "utf8"));
const lost = (released: string[], today: string[]) => released.filter((item) => !today.includes(item));

/** The first column of one section of a help text. */
function entries(help: string, heading: string): string[] {
  const section = help.split("\n\n").find((text) => text.startsWith(`${heading}:`)) ?? "";
  return [...section.matchAll(/^ {2}(\S+(?: \S+)*)/gm)].map(([, entry]) => entry);
}

/** A line for each command with its arguments, and for each of its flags. Placeholders lose their names. */
async function usage(root: string, command: string[] = [], isWanted = (_: string[]) => true): Promise<string[]> {
  const bin = join(root, readJson(root, "package.json").bin.sandbox);
  const { stdout } = await execa(process.execPath, [bin, ...command, "--help"]);
  const lines = entries(stdout, "Options").flatMap((entry) => {
    const value = /[<[]/.test(entry) ? " VALUE" : "";
    return entry.match(/(?<=^| )--?[\w-]+/g).map((flag) => `${command.join(" ")} ${flag}${value}`);
  });
  for (const entry of entries(stdout, "Commands")) {
    const [name, ...words] = entry.split(" ").filter((word) => word !== "[options]");
    const path = [...command, name.split("|")[0]];
    if (name === "help" || !isWanted(path)) continue;
    const line = [...path, ...words.map((word) => word.replace(/\w+/, "ARGUMENT"))].join(" ");
    // A command that takes several arguments also takes one.
    lines.push(line, line.replace("...", ""));
    lines.push(...(await usage(root, path, isWanted)));
  }
  return lines;
}

test("every command, argument and flag of the release is there", { timeout: 180_000 }, async () => {
  const released = await usage(release);
  expect(released).toEqual(expect.arrayContaining(["up --max-turns VALUE", "image ls --json", "allow <ARGUMENT...>"]));
  const isReleased = (path: string[]) => released.some((line) => line.startsWith(`${path.join(" ")} `));
  expect(lost(released, await usage(CHECKOUT, [], isReleased))).toEqual([]);
});

/** A line for each key of a JSON schema, for each type that it takes, and for each of its choices. */
function settings(schema, path = ""): string[] {
  if (typeof schema !== "object") return [];
  const choices = [schema.enum ?? [], schema.const ?? []].flat();
  return [
    ...[schema.type ?? []].flat().map((type) => `${path}: ${type}`),
    ...choices.map((choice) => `${path} = ${choice}`),
    ...[...(schema.anyOf ?? []), ...(schema.oneOf ?? []), ...(schema.allOf ?? [])].flatMap((one) =>
      settings(one, path),
    ),
    ...Object.entries(schema.properties ?? {}).flatMap(([key, value]) => settings(value, `${path}.${key}`)),
    ...settings(schema.additionalProperties, `${path}.*`),
    ...settings(schema.items, `${path}[]`),
  ];
}

test("every key of the release's config takes the types and choices that it took", () => {
  const [released, today] = [release, CHECKOUT].map((root) => settings(readJson(root, "dist/sandbox.schema.json")));
  expect(released).toEqual(expect.arrayContaining([".limits.turns: number", ".github.access = push"]));
  expect(lost(released, today)).toEqual([]);
});

test("the library exports all that the release's did", async () => {
  const list = 'for (const [name, value] of Object.entries(await import("sandbox"))) console.log(name, typeof value)';
  const exported = async (cwd: string) =>
    (await execa(process.execPath, ["--input-type=module", "--eval", list], { cwd, lines: true })).stdout;
  const released = await exported(release);
  expect(released).toContain("up function");
  expect(lost(released, await exported(CHECKOUT))).toEqual([]);
});

/** Type-checks these files in a project that has the release installed as `released`, and `root` as `sandbox`. */
async function typeCheck(root: string, files: Record<string, string>) {
  const folder = mkdtempSync(join(tmpdir(), "sandbox-test-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  mkdirSync(join(folder, "node_modules"));
  symlinkSync(root, join(folder, "node_modules/sandbox"));
  symlinkSync(release, join(folder, "node_modules/released"));
  symlinkSync(join(CHECKOUT, "node_modules/@types"), join(folder, "node_modules/@types"));
  const compilerOptions = { strict: true, noEmit: true, module: "nodenext", target: "es2023", types: ["node"] };
  writeFileSync(join(folder, "tsconfig.json"), JSON.stringify({ compilerOptions }));
  writeFileSync(join(folder, "package.json"), '{"type": "module"}');
  for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text);
  copyFileSync(join(CHECKOUT, "tests/fixtures/release/program.ts"), join(folder, "program.ts"));
  const { exitCode, stdout } = await execa(join(CHECKOUT, "node_modules/.bin/tsc"), { cwd: folder, reject: false });
  return { exitCode, stdout };
}

test("a program written against the release type-checks, and every type keeps its fields", {
  timeout: 180_000,
}, async () => {
  const declared = ["library/types", "library/shipping-types", "report/report"].flatMap((file) => [
    ...readFileSync(join(release, `dist/types/${file}.d.ts`), "utf8").matchAll(/^export type (\w+)/gm),
  ]);
  const names = ["Progress", ...declared.map(([, name]) => name)];
  expect(names).toEqual(expect.arrayContaining(["UpOptions", "Merge", "Report"]));
  const checks = names.map((name) => {
    const [Old, New] = [`Old.${name}`, `New.${name}`];
    // What a program passes in must still be taken, and what it gets must still have each field.
    if (/Options$|^Approval$/.test(name)) return `export const ${name}: Takes<${New}, ${Old}> = true;`;
    return `export const ${name}: Gives<${New}, ${Old}> = true;`;
  });
  const header = readFileSync(join(CHECKOUT, "tests/fixtures/release/compatible.ts"), "utf8");
  const files = { "compatible.ts": `${header}\n${checks.join("\n")}\n` };

  expect(await typeCheck(release, files)).toEqual({ exitCode: 0, stdout: "" });
  expect(await typeCheck(CHECKOUT, files), "The declarations come from: npm run build -- --types").toEqual({
    exitCode: 0,
    stdout: "",
  });
  const wrong = `${header}
    export const gone: Gives<Omit<Old.Work, "wip">, Old.Work> = true;
    export const fewer: Gives<Exclude<Old.Event, { type: "notice" }>, Old.Event> = true;
    export const dropped: Takes<Omit<Old.UpOptions, "retry">, Old.UpOptions> = true;`;
  expect((await typeCheck(release, { "wrong.ts": wrong })).stdout.match(/error TS2322/g)).toHaveLength(3);
});
