// Makes every project of a test file reach the engine through ssh. The tests themselves still look at it directly.
import { afterAll, expect } from "vitest";
import { startSshd } from "./sshd.js";

const sshd = await startSshd();
process.env.TEST_REMOTE = JSON.stringify(sshd.env);
afterAll(() => {
  sshd.stop();
  expect(sshd.state.logins, "logins through ssh").toBeGreaterThan(0);
});
