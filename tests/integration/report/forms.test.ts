import { symlinkSync, unlinkSync } from "node:fs";
import { join } from "node:path";
import { fromMarkdown } from "mdast-util-from-markdown";
import { gfmFromMarkdown } from "mdast-util-gfm";
import { gfm } from "micromark-extension-gfm";
import { afterAll, beforeAll, expect, test } from "vitest";
import { report } from "../../../src/controller/api/library/commands.js";
import { changedIn, readPatches } from "../../../src/controller/report/diffs.js";
import { reportMarkdown } from "../../../src/report/forms/markdown.js";
import { reportLines } from "../../../src/views/report.js";
import { HOSTILE, hostileNight, longNight, SHOP } from "../../support/night.js";
import { Project } from "../../support/project.js";
import { shown } from "../../unit/report/journal.js";

let project: Project;
const read = (name: string, format?: "html" | "markdown") => report({ cwd: project.path, name: `${name}@1`, format });

beforeAll(async () => {
  project = await Project.create({ files: SHOP });
  await hostileNight(project, "hostile").keep();
  await longNight(project, "long").keep();
}, 60_000);
afterAll(() => project.remove());

function nodesOf(markdown: string) {
  const flat = (node) => [node, ...(node.children ?? []).flatMap(flat)];
  return flat(fromMarkdown(markdown, { extensions: [gfm()], mdastExtensions: [gfmFromMarkdown()] }));
}

const LIVE = /@octocat|(fixes|closes) \S*#\d/;

test("in Markdown the agent's text stays text: no markup, link, mention or closing keyword", async () => {
  const typesOf = (markdown: string) => [...new Set(nodesOf(markdown).map(({ type }) => type))].sort().join(" ");
  expect(typesOf(HOSTILE)).toMatch(/html image .*link/);
  expect(HOSTILE).toMatch(LIVE);

  const markdown = await read("hostile", "markdown");
  expect(typesOf(markdown)).toBe("code heading inlineCode list listItem paragraph root strong text");
  expect(markdown).not.toMatch(LIVE);
  expect(markdown).not.toMatch(/[^\P{Cc}\n]|\u202e/u);
  const nodes = nodesOf(markdown);
  const prose = nodes.flatMap(({ type, value }) => (type === "text" ? value : [])).join("\n");
  expect(prose).not.toMatch(/@\w|#\d|GH-\d/);
  expect(prose.replaceAll("\u2060", "")).toContain('<script>document.title="pwned"</script>');
  expect(nodes.filter(({ depth }) => depth === 1)).toHaveLength(1);
  expect(nodes.findLast(({ depth }) => depth === 2).children[0].value).toBe("Next");
});

test("in the terminal the agent's text has no escape code, and cannot pass for a line of the report", async () => {
  const text = shown(reportLines(await read("hostile")));
  expect(text).toContain("pwned");
  expect(text).not.toMatch(/[^\P{Cc}\n]|\u202e/u);
  expect(text).not.toMatch(/^\s*# Heading/m);
});

test("the Markdown of a long night fits a pull request, keeps every flag, and says what it leaves out", async () => {
  const long = await read("long");
  const markdown = reportMarkdown(long, { forPullRequest: true });
  expect(markdown.length).toBeLessThanOrEqual(60_000);
  expect(markdown.match(/skips a test/g)).toHaveLength(long.flagged.length);
  expect(markdown).toMatch(/\d+ more: `sandbox report long@1 --json`/);
  expect(markdown).not.toContain("## Next");

  const hostile = await read("hostile");
  const times = (items) => Array.from({ length: 300 }, () => items).flat();
  const lists = ["blocked", "flagged", "done", "open", "feedback"].map((key) => [key, times(hostile[key])]);
  expect(reportMarkdown({ ...hostile, ...Object.fromEntries(lists) }).length).toBeLessThanOrEqual(60_000);
});

test("the page of a long night is bounded, and still has something of every iteration and diff", async () => {
  const page = await read("long", "html");
  // Uncut, its transcripts alone would take over 100 MB.
  expect(Buffer.byteLength(page)).toBeLessThan(10_000_000);
  expect(page.match(/>Transcript</g)).toHaveLength(500);
  expect(page.match(/<pre class="patch"><i>@@/g)).toHaveLength(390 + 390 + 10);
  expect(page).toContain("characters cut");
  expect(page).toContain("more lines: see git diff");
});

test("each patch stays with its file, past binary files, renames and a file that became a link", async () => {
  const from = await project.git("rev-parse", "HEAD");
  await project.git("mv", "tests/cart.test.js", "moved.js");
  project.write({ "a.bin": "\0", "z\nz.txt": `diff --git a/x b/x\n${from}\n` });
  unlinkSync(join(project.path, "package.json"));
  symlinkSync("elsewhere", join(project.path, "package.json"));
  await project.commit("Change");
  const to = await project.git("rev-parse", "HEAD");
  const ranges = [
    { from: to, to },
    { from, to },
  ];

  const changed = await changedIn({ root: project.path }, ranges);
  expect([...changed.values()]).toMatchObject([
    [],
    [
      { path: "a.bin", added: null },
      { path: "moved.js", renamedFrom: "tests/cart.test.js" },
      { path: "package.json" },
      { path: "z\nz.txt", added: 2 },
    ],
  ]);
  const added = [];
  await readPatches(
    { root: project.path },
    ranges,
    (_, file, line) => line[0] === "+" && added.push(`${file} ${line}`),
  );
  expect(added).toEqual(["2 +elsewhere", "3 +diff --git a/x b/x", `3 +${from}`]);
});
