import { expect, test } from "vitest";
import { parseLogEntry } from "../../src/egress/access-log.js";
import { memberMounts, membersAmong } from "../../src/engines/containers.js";
import { addressOf, hasRoomFor } from "../../src/engines/docker/network.js";
import { freeSubnets } from "../../src/engines/docker/subnets.js";
import { MOST_WORKERS } from "../../src/wire/members.js";

const network = (subnet: string) => ({ id: "", name: "", subnet, proxyAddress: "" });
const volumesOf = (member) => memberMounts(member).map(({ volume }) => volume);

test("worker 1 keeps its released volumes, and the others are recognised by theirs", () => {
  expect(volumesOf(1)).toEqual(["workspace", "home", "data", "state"]);
  const volumes = [1, "checker", 10, 2].flatMap(volumesOf);
  expect(new Set(volumes).size).toBe(16);
  expect(membersAmong([...volumes, "proxy-log", "reader"])).toEqual([2, 10, "checker"]);
});

test("a released network has room for three workers and the checker, and a new one for the most that are allowed", () => {
  const released = network("10.213.7.248/29");
  expect([1, "checker", 2, 3].map((member) => addressOf(released, member))).toEqual(
    [251, 252, 253, 254].map((last) => `10.213.7.${last}`),
  );
  expect([hasRoomFor(released, [2, 3, "checker"]), hasRoomFor(released, [2, 3, 4, "checker"])]).toEqual([true, false]);
  expect(hasRoomFor(network(freeSubnets("a", [])[0]), [MOST_WORKERS])).toBe(true);
});

test("the proxy's log names the client, and a line of the release's has none", () => {
  const notes = { refused: "host", denied: "-", runner: "-", inspected: "-", status: "200", error: "-" };
  const line = { time: 1, ...notes, method: "CONNECT", url: "far.example:443" };
  const released = parseLogEntry(JSON.stringify(line));
  expect(released).toMatchObject({ host: "far.example", allowed: false });
  expect(released).not.toHaveProperty("client");
  expect(parseLogEntry(JSON.stringify({ ...line, client: "10.213.0.4" }))).toEqual({
    ...released,
    client: "10.213.0.4",
  });
});
