import { execFileSync, spawn } from "node:child_process";
import { chromium } from "playwright-core";

/** Serves the app on an empty test database, and opens it in Chromium. Both end with the test. */
export async function openApp(test) {
  execFileSync("psql", ["-h", "127.0.0.1", "-U", "root", "app_test", "-c", "DROP TABLE IF EXISTS books"], {
    stdio: "pipe",
  });
  const server = spawn("php", ["-S", "127.0.0.1:0", "-t", "public"], {
    env: { ...process.env, SHELF_DATABASE: "app_test" },
  });
  test.after(() => server.kill());
  const address = await addressOf(server);

  const browser = await chromium.launch();
  test.after(() => browser.close());
  const page = await browser.newPage();
  await page.goto(address);
  return page;
}

export async function addBook(page, title, author) {
  await page.getByLabel("Title").fill(title);
  await page.getByLabel("Author").fill(author);
  await Promise.all([page.waitForEvent("load"), page.getByRole("button", { name: "Add" }).click()]);
}

function addressOf(server) {
  return new Promise((resolve, reject) => {
    let log = "";
    server.stderr.on("data", (text) => {
      log += text;
      const [, address] = /\((http:\S+)\) started/.exec(log) ?? [];
      if (address) resolve(address);
    });
    server.on("error", reject).on("exit", () => reject(new Error(`PHP's server ended:\n${log}`)));
  });
}
