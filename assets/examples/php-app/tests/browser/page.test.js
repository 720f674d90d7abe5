import assert from "node:assert/strict";
import { test } from "node:test";
import { addBook, openApp } from "./app.js";

test("a book added through the form is listed, as text", async (t) => {
  const page = await openApp(t);
  assert.ok(await page.getByText("No books yet.").isVisible());

  await addBook(page, "Emma <b>", "Jane Austen");

  assert.match(await page.getByRole("listitem").innerText(), /^Emma <b> by Jane Austen/);
});
