import { expect, test } from "vitest";
import { matchTasks } from "../../../src/backlog/files/index.js";
import { checklist, tasksOf } from "./backlogs.js";

function matched(before: string[], after: string[]) {
  const matches = matchTasks(tasksOf(checklist(...before)), tasksOf(checklist(...after)));
  return Object.fromEntries([...matches].map(([id, { title }]) => [id, title]));
}

test.each([
  "Add a cart (done in abc123)",
  "~~Add a cart~~ shipped",
  "Add a cart ✅ 2026-01-29",
  "DONE: Add a cart",
  "Add a cart — with totals",
])("a task ticked as %j is the same task", (title) => {
  expect(matched(["- [ ] Add a cart", "- [ ] Pay"], ["- [ ] Pay", `- [x] ${title}`])).toEqual({
    "add-a-cart": title,
    pay: "Pay",
  });
});

test.each([
  ["a longer title", ["- [x] Add a cart icon"]],
  ["a new open task", ["- [ ] Add a cart (for guests)"]],
  ["either of two", ["- [x] Add a cart (web)", "- [x] Add a cart (app)"]],
])("%s is not taken for it", (_, after) => {
  expect(matched(["- [ ] Add a cart"], after)).toEqual({});
});

test("the longest title that fits is the match", () => {
  expect(matched(["- [ ] Cart", "- [ ] Cart: totals"], ["- [x] Cart: totals (done)"])).toEqual({
    "cart-totals": "Cart: totals (done)",
  });
});
