import { afterAll, beforeAll, expect, test } from "vitest";
import { MEMBER_PORT, type Member } from "../../../src/wire/members.js";
import { probe, startOrigin, traits } from "../../support/engines/under-test.js";
import { BLOCKED, HELLO, HOSTS, SECRETS, WALLS_CONFIG } from "../../support/engines/wall-tests.js";
import { Project } from "../../support/project.js";
import type { Uplink } from "../../support/uplink.js";
import type { Origin } from "../../support/walls/origin.js";

// One sandbox with two workers serves these tests, in order.

let uplink: Uplink;
let origin: Origin;
let project: Project;

const OTHERS: Member[] = [2, "checker"];
const partsOf = (member: Member) => probe.partsOf(project, "main", member);
const chosen = (member: Member) => (member === "checker" ? ["--checker"] : ["--worker", `${member}`]);
const exec = (member: Member, line: string) => project.sandbox(["exec", ...chosen(member), "--", "bash", "-c", line]);
const inside = async (member: Member, line: string) => {
  const { stdout, stderr } = await probe.runAsAgent(partsOf(member), ["bash", "-c", line]);
  return stdout + stderr;
};
async function succeed(...args: string[]) {
  const { code, output } = await project.sandbox(args, { env: SECRETS });
  expect(code, output).toBe(0);
  return output;
}

beforeAll(async () => {
  ({ uplink, origin } = await startOrigin(HOSTS));
  project = await Project.create({
    uplink,
    files: {
      "a.txt": "one\n",
      "TODO.md": "- [ ] Wait\n",
      "../home/.claude/skills/tidy/SKILL.md": "---\nname: tidy\n---\nTidy up.\n",
    },
    config: {
      template: "node-24",
      agent: { command: "echo waiting; sleep 600" },
      resources: { memory: "1536m" },
      ...WALLS_CONFIG,
    },
  });
  await succeed("up", "--trust", "--no-loop", "--parallel", "2");
});

afterAll(async () => {
  await project?.remove();
  await uplink?.remove();
});

test("each member has a clone and a home folder of its own, and only the workers have the user's skills", async () => {
  expect((await exec(2, "touch /workspace/.git/mine ~/mine")).code).toBe(0);
  const look = "cat a.txt; ls .git/mine ~/mine ~/.claude/skills/tidy/SKILL.md 2>&- | wc -l";
  const seen = await Promise.all([1, ...OTHERS].map(async (member) => (await exec(member, look)).stdout.trim()));
  expect(seen).toEqual(["one\n1", "one\n3", "one\n0"]);
  expect(await exec(3, "true")).toMatchObject({ code: 2, stderr: expect.stringContaining("main has no worker 3") });
  expect((await project.status()).memory.limit).toBe(1536 * 2 ** 20);
});

test.each(OTHERS)("member %s is behind the same walls as worker 1", async (member) => {
  const curl = (args: string) => inside(member, `curl -sS --max-time 4 ${args}`);
  const allowed = await origin.during(() => curl("https://acme.test/"));
  expect(allowed.result).toContain(HELLO);
  expect(allowed.seen.map(({ headers }) => headers.authorization)).toEqual([`Bearer ${SECRETS.ACME}`]);
  const refused = () => Promise.all(["https://unlisted.test/", `--noproxy '*' http://${origin.address}/`].map(curl));
  expect(await origin.during(refused)).toEqual({
    result: [expect.stringContaining(BLOCKED), expect.stringContaining(traits.unreachable)],
    seen: [],
  });
  expect(await probe.confinement(partsOf(member))).toMatchObject({
    inside: { interfaces: 1, ipv6: traits.ipv6, uid: 1000, capabilities: false },
    settings: { networks: [partsOf(member).network], dns: ["127.0.0.1"], binds: [], canGainPrivileges: false },
  });
  expect(await probe.describe(partsOf(member).agent)).not.toContain(SECRETS.ACME);
});

test("a member's port answers its own secret and no other, and the agent cannot read it", async () => {
  const file = "/var/lib/sandbox/member-secret";
  const [own, other] = await Promise.all(
    OTHERS.map(async (member) => (await probe.run(partsOf(member).agent, ["cat", file])).stdout),
  );
  const address = await probe.memberAddress(partsOf(2));
  // A runner that admits a caller begins HTTP/2 at once, and one that does not hangs up.
  const call = `const s = net.connect(${MEMBER_PORT}, "${address}", () => s.write(process.argv[1]));
    s.once("data", () => { console.log("answered"); process.exit(); }).on("close", () => console.log("closed"));`;
  const answerTo = async (text: string) => (await probe.runAsAgent(partsOf(1), ["node", "-e", call, text])).stdout;
  expect(await Promise.all([own, other, "x".repeat(own.length)].map(answerTo))).toEqual([
    "answered\n",
    "closed\n",
    "closed\n",
  ]);
  expect(await inside(2, `cat ${file}`)).toContain("Permission denied");
});

test("the doctor tries every member, and the proxy's log tells them apart", async () => {
  const { findings } = JSON.parse((await project.sandbox(["doctor", "main", "--json"], { env: SECRETS })).stdout);
  const rows = findings.filter(({ name }) => /^(worker|the checker)/.test(name));
  // On rootless Docker, nothing on this test's internal uplink reaches this machine either.
  const unproven = ["engine's host, ICMP", "other containers, ICMP", "this machine"];
  const outcomes = traits.pings ? ["pass"] : unproven.map((name) => `${name}: warn`);
  expect(rows.map(({ name, status }) => `${name}: ${status}`)).toEqual(
    ["worker 2", "the checker"].flatMap((member) => outcomes.map((outcome) => `${member}: ${outcome}`)),
  );
  const log = (await probe.run(partsOf(1).proxy, ["grep", "unlisted.test", "/var/log/proxy/access.log"])).stdout;
  expect(new Set(log.match(/"client":"[\d.]+"/g)).size).toBe(2);
});

test("an up that joins a run starts a member that has stopped, and remembers the number of workers", async () => {
  expect(await succeed("up", "--trust", "--detach")).toContain("remembered from before: --parallel 2");
  await probe.kill(partsOf("checker").agent);
  await probe.untilStopped(partsOf("checker").agent);
  expect(await exec("checker", "true")).toMatchObject({ code: 1, stderr: expect.stringContaining("is stopped") });
  expect(await succeed("up", "--trust", "--detach")).toContain("the checker had stopped, and is started again");
  expect((await exec("checker", "cat a.txt")).stdout).toContain("one");
  await succeed("stop", "--now");
});

test("a worker's work is fetched while it runs and when it has stopped, and outlasts a lower --parallel and rm", async () => {
  const change = async (line: string) => expect(await exec(2, line)).toMatchObject({ code: 0 });
  const show = (ref: string, file: string) => project.git("show", `refs/sandbox/main/rescue/${ref}:${file}`);
  // On a cluster, the end of the last run has freed the workers.
  await succeed("down");
  await succeed("up", "--trust", "--no-loop");
  await change("echo committed > b.txt && git add b.txt && git commit -qm B && echo first > c.txt");
  expect(await succeed("fetch")).toContain("rescue/worker-2");
  expect([await show("worker-2", "b.txt"), await show("worker-2-wip", "c.txt")]).toEqual(["committed", "first"]);

  await change("echo second > c.txt");
  await probe.kill(partsOf(2).agent);
  await succeed("down");
  expect(await show("worker-2-wip", "c.txt")).toBe("second");

  await succeed("up", "--trust", "--no-loop");
  await change("echo third >> c.txt");
  await succeed("up", "--trust", "--no-loop", "--parallel", "1");
  await succeed("rm");
  expect(await show("worker-2-wip", "c.txt")).toBe("second\nthird");
  expect(await probe.resources(project)).toEqual([]);
});
