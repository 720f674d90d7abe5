import { expect, test } from "vitest";
import { table } from "../../src/views/line.js";

test("columns line up behind Chinese titles and combining accents", () => {
  const rows = ["添加搜索", "Cafe\u0301", "Cart"].map((title) => [title, "open"]);
  expect(table(rows)).toEqual(["添加搜索  open", "Cafe\u0301      open", "Cart      open"]);
});
