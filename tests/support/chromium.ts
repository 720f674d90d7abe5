import { chromium } from "playwright-core";
import { GenericContainer, Wait } from "testcontainers";
import { ensureTemplate } from "./build-images.js";

/** The user's browser: a real Chromium, in a container that shares this machine's loopback. */
export async function startChromium() {
  let log = "";
  const container = await new GenericContainer(await ensureTemplate("php-8.4"))
    .withCommand([
      "/usr/lib/chromium/chromium-headless-shell",
      ...["--no-sandbox", "--disable-gpu", "--disable-dev-shm-usage", "--no-proxy-server", "--remote-debugging-port=0"],
    ])
    .withNetworkMode("host")
    .withWaitStrategy(Wait.forLogMessage("DevTools listening"))
    .start();
  const address = () => /ws:\S+(?=\s)/.exec(log)?.[0];
  for await (const chunk of await container.logs()) {
    log += chunk;
    if (address()) break;
  }
  const browser = await chromium.connectOverCDP(address());
  return {
    /** `trouble` gathers the page's errors, which include all that its policy has blocked. */
    async open(url: string, options = {}) {
      const page = await browser.newPage(options);
      page.setDefaultTimeout(60_000);
      const trouble: string[] = [];
      page.on("pageerror", ({ message }) => trouble.push(message));
      page.on("console", (message) => message.type() === "error" && trouble.push(message.text()));
      await page.goto(url);
      return { page, trouble };
    },
    async stop() {
      await browser.close();
      await container.stop({ timeout: 0 });
    },
  };
}
