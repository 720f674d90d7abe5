import { chromium } from "playwright-core";
import { GenericContainer, Wait } from "testcontainers";
import { ensureTemplate } from "./build-images.js";

const AF_NETLINK = 16;

/** Chromium drops its requests when netlink tells it of a new address, and other tests make networks all the time. */
const WITHOUT_NETLINK = {
  defaultAction: "SCMP_ACT_ALLOW",
  syscalls: [
    { names: ["socket"], action: "SCMP_ACT_ERRNO", args: [{ index: 0, op: "SCMP_CMP_EQ", value: AF_NETLINK }] },
  ],
};

/** The user's browser: a real Chromium, in a container that shares this machine's loopback. */
export async function startChromium() {
  let log = "";
  const container = await new GenericContainer(await ensureTemplate("php-8.4"))
    .withCommand([
      "/usr/lib/chromium/chromium-headless-shell",
      ...["--no-sandbox", "--disable-gpu", "--disable-dev-shm-usage", "--no-proxy-server", "--remote-debugging-port=0"],
    ])
    .withNetworkMode("host")
    .withSecurityOpt(`seccomp=${JSON.stringify(WITHOUT_NETLINK)}`)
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
