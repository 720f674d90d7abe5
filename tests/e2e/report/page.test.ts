import { GenericContainer } from "testcontainers";
import { afterAll, beforeAll, expect, test } from "vitest";
import { assetPath } from "../../../src/assets.js";
import { ensureTemplate } from "../../support/build-images.js";
import { hostileNight, mixedNight, SHOP } from "../../support/night.js";
import { Project } from "../../support/project.js";
import { run } from "../cli/project.js";

const VIEWS = ["light", "dark", "phone"];
let project: Project;
let shop;
let both;

beforeAll(async () => {
  project = await Project.create({ files: SHOP });
  await mixedNight(project, "shop").keep({ removed: false });
  await hostileNight(project, "hostile").keep();
  await run(project, "report shop --html ../shop.html");
  await run(project, "report --all --html ../both.html");

  const pages = ["shop.html", "both.html"];
  const container = await new GenericContainer(await ensureTemplate("php-8.4"))
    .withCommand(["sleep", "600"])
    .withNetworkMode("none")
    .withCopyDirectoriesToContainer([
      { source: assetPath("node_modules/playwright-core"), target: "/srv/node_modules/playwright-core" },
    ])
    .withCopyFilesToContainer([
      { source: assetPath("tests/e2e/report/browse.mjs"), target: "/srv/browse.mjs" },
      ...pages.map((page) => ({ source: `${project.root}/${page}`, target: `/srv/${page}` })),
    ])
    .start();
  try {
    const { exitCode, stdout, output } = await container.exec([
      "node",
      "/srv/browse.mjs",
      ...pages.map((page) => `/srv/${page}`),
    ]);
    expect(exitCode, output).toBe(0);
    [shop, both] = Object.values(JSON.parse(stdout));
  } finally {
    await container.stop({ timeout: 0 });
  }
});
afterAll(() => project?.remove());

test("the page leads with what needs a decision, and folds diffs, prompts and transcripts away", () => {
  const { folded, unfolded } = shop.light;
  expect(folded).toMatch(
    /Ended \(blocked\).*Look before you merge.*charges a card.*sandbox allow api.stripe.com.*skips a test.*Add to the cart.*Stripe/s,
  );
  for (const hidden of ['+test.skip("rounds"', "+export const cart", "+tried", "Do A", "Bash Done."]) {
    expect(folded).not.toContain(hidden);
    expect(unfolded).toContain(hidden);
  }
});

test("the timeline draws each step to scale, and a bar opens its iteration", () => {
  const { bars, openedByBar } = shop.light;
  expect(bars.map(({ kind }) => kind)).toEqual(["idle", "good", "bad", "bad", "warning", "good", "good"]);
  expect(bars[4].width / bars[1].width).toBeCloseTo(90 / 25, 0);
  expect(openedByBar).toEqual([expect.stringContaining("1. A: Add to the cart")]);
});

test.each(VIEWS)("in %s it fits the window, can be read, and asks for nothing", (view) => {
  for (const seen of [shop[view], both[view]]) {
    expect(seen).toMatchObject({ overflow: 0, trouble: [], deadLinks: [] });
    expect(seen.contrast).toBeGreaterThan(4.5);
    expect(seen.brightness > 0.5).toBe(view !== "dark");
  }
});

test("the agent's text stays text", () => {
  const { title, unfolded, tags, attributes } = both.light;
  expect(title).toBe("project: hostile, run 1; shop, run 1");
  expect(unfolded).toContain(`<script>document.title="pwned"</script><img src=x onerror=alert(1)><!-- body --> $& $'`);
  expect(unfolded).toContain("‹U+202E›");
  expect(tags.sort()).toEqual(shop.light.tags.sort());
  expect(attributes.sort()).toEqual(shop.light.attributes.sort());
});
