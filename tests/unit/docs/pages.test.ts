import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Nodes } from "mdast";
import { fromMarkdown } from "mdast-util-from-markdown";
import { expect, test } from "vitest";
import { assetPath } from "../../../src/assets.js";
import { parseSettings } from "../../../src/config/parse.js";
import { settingsSchema } from "../../../src/config/schema.js";
import { layerNames, templateNames } from "../../../src/image/templates.js";

const docs = readdirSync(assetPath("docs"), { recursive: true, encoding: "utf8" }).map((path) => join("docs", path));
const pages = ["README.md", "compose/README.md", ...docs.filter((path) => path.endsWith(".md"))];
const read = (page: string) => readFileSync(assetPath(page), "utf8");

function flatten(node: Nodes): Nodes[] {
  return [node, ...("children" in node ? node.children.flatMap(flatten) : [])];
}

const nodesOf = new Map(pages.map((page) => [page, flatten(fromMarkdown(read(page)))]));

/** The anchors that GitHub gives a page's headings. */
function anchorsOf(page: string): string[] {
  const headings = (nodesOf.get(page) ?? []).filter((node) => node.type === "heading");
  return headings
    .map((heading) => flatten(heading).reduce((text, node) => text + ("value" in node ? node.value : ""), ""))
    .map((text) => text.toLowerCase().replaceAll(/[^\p{L}\p{N} _-]/gu, ""))
    .map((text) => text.replaceAll(" ", "-"));
}

function linksOf(page: string) {
  return nodesOf
    .get(page)
    .flatMap((node) => ("url" in node && !URL.canParse(node.url) ? [node.url] : []))
    .map((url) => {
      const [path, anchor] = url.split("#");
      return { page, url, anchor, target: path === "" ? page : join(dirname(page), path) };
    });
}

const links = pages.flatMap(linksOf);

test("every relative link leads to a file that exists, and every anchor to a heading", () => {
  const broken = links.filter(
    ({ target, anchor }) => !existsSync(assetPath(target)) || (anchor && !anchorsOf(target).includes(anchor)),
  );
  expect(links.length).toBeGreaterThan(0);
  expect(broken.map(({ page, url }) => `${page}: ${url}`)).toEqual([]);
});

test("the README leads to every page", () => {
  const linked = linksOf("README.md").map(({ target }) => target);
  expect(pages.filter((page) => page.startsWith("docs/") && !linked.includes(page))).toEqual([]);
});

test("all that is outside the reference and the internals has fewer than 9,000 words", () => {
  const manual = pages.filter((page) => !/^docs\/(reference|internals)\//.test(page));
  expect(manual.map(read).join(" ").split(/\s+/).length).toBeLessThan(9000);
});

test("every example of sandbox.yaml is one that the product accepts", async () => {
  const schema = settingsSchema({ templates: await templateNames(), layers: await layerNames() });
  // An example that starts with `description` is a layer or a template.
  const examples = pages.flatMap((page) =>
    nodesOf
      .get(page)
      .filter((node) => node.type === "code" && node.lang === "yaml" && !node.value.startsWith("description:"))
      .map((node) => ({ page, bytes: Buffer.from(node.value) })),
  );
  expect(examples.length).toBeGreaterThan(0);
  for (const { page, bytes } of examples) expect(() => parseSettings(bytes, page, schema)).not.toThrow();
});
