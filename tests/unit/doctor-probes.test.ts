import { expect, test } from "vitest";
import { judgeSecrecy, judgeWays } from "../../src/engines/wall-probes.js";

const statuses = (findings) => findings.map(({ status }) => status);

test("silence passes only where the agent could send the probe, and the target answers others", () => {
  const control = ["tcp", "udp", "icmp"].map((protocol) => ({ protocol, address: "192.0.2.1" }));
  expect(statuses(judgeWays("host", [], control, true))).toEqual(["pass", "pass", "pass"]);
  expect(statuses(judgeWays("host", [], control, false))).toEqual(["pass", "pass", "warn"]);
  expect(statuses(judgeWays("host", control.slice(0, 1), [], true))).toEqual(["fail", "warn", "warn"]);
});

test("the placeholders pass only if the agent's environment was read", () => {
  const policy = { grants: [{ host: "acme.test", credential: { value: "Bearer made-up-secret" } }] };
  const files = ["ACME=held", "ACME=made-up-secret", undefined];
  expect(statuses(files.map((file) => judgeSecrecy({ inspection: "{}" }, file, policy)))).toEqual([
    "pass",
    "fail",
    "warn",
  ]);
  expect(judgeSecrecy({ inspection: "made-up-secret" }, undefined, policy).status).toBe("fail");
});
