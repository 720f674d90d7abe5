import { readFileSync } from "node:fs";
import { afterAll, afterEach, beforeEach, expect, onTestFinished, test, vi } from "vitest";
import { assetPath } from "../../../src/assets.js";
import { describeClaim, holderOf, readClaim } from "../../../src/backlog/trackers/claims/format.js";
import { TrackerClaims } from "../../../src/backlog/trackers/claims/store.js";
import { RepositoryApi } from "../../../src/backlog/trackers/github/api.js";
import { issueApi } from "../../../src/backlog/trackers/github/issues.js";
import { startLocalGitHub } from "../../support/github/local.js";
import { initialState, REPOSITORY } from "../../support/github/state.js";
import { MINUTE, task, World } from "../../unit/loop/world.js";

const github = await startLocalGitHub();
const { state } = github;
const opened: TrackerClaims[] = [];
beforeEach(() => void Object.assign(state, initialState(state.token, [{}, {}])));
afterEach(async () => {
  state.faults = [];
  await Promise.all(opened.splice(0).map((claims) => claims.close()));
  vi.useRealTimers();
});
afterAll(() => github.stop());

const shop = () => state.repositories[REPOSITORY];
const labels = () => shop().descriptions ?? {};
const left = (holder: string, minutes: number, as = "working") =>
  describeClaim({ state: as, holder, until: Date.now() + minutes * MINUTE });

/** The runner of the sandbox `name` on the machine `place`. */
function runner(name: string, place: string, more = {}) {
  const world = new World([task("1"), task("2")]);
  const notices: string[] = [];
  const route = { token: state.token, proxy: { uri: github.uri }, ca: [github.ca] };
  const claims = new TrackerClaims(
    { state: world.state, notice: (_, text) => notices.push(text) },
    {
      connect: (way) => issueApi({ url: "https://github.com", repository: REPOSITORY }, way),
      route,
      self: { name, place },
      closes: true,
      retries: false,
      ...more,
    },
  );
  opened.push(claims);
  const take = (id = "1") => claims.take(world.state.tasks.get(id));
  const sees = async (id = "1") => (await claims.look()).get(id);
  return { world, notices, claims, take, sees };
}

const machines = () => [..."abcdef"].map((letter) => runner("main", letter));

test.each([
  ["a free issue", undefined],
  ["a claim that has lapsed", { "sandbox-claim-1": left("dead@0", -1) }],
  ["a label that no runner wrote", { "sandbox-claim-1": null }],
])("of six machines that race for %s, one wins", async (_, descriptions) => {
  shop().descriptions = descriptions;
  const all = machines();
  const won = await Promise.all(all.map(({ take }) => take()));
  expect(won.filter(Boolean)).toHaveLength(1);
  const holder = `main@${"abcdef"[won.indexOf(true)]}`;
  expect(labels()).toEqual({ "sandbox-claim-1": expect.stringContaining(`working: ${holder} until`) });
  expect(shop().issues[0].labels).toEqual(["afk", "sandbox-claim-1"]);
  // A loser is told of a rival, or it would try again at once.
  for (const { sees } of all.filter((_, index) => !won[index]))
    expect(await sees()).toMatchObject({ state: "working" });
});

test("a label that comes and goes in a race is not taken for a token that may not write", async () => {
  const { send } = RepositoryApi.prototype;
  let tries = 0;
  const spy = vi.spyOn(RepositoryApi.prototype, "send").mockImplementation(function (...args) {
    if (args[0].method === "GET") return send.apply(this, args);
    shop().descriptions = { "sandbox-claim-1": left("other@0", 15) };
    return send.apply(this, args).finally(() => {
      if (++tries < 3) shop().descriptions = {};
    });
  });
  onTestFinished(() => spy.mockRestore());
  const { take, notices } = runner("a", "1");
  expect([await take(), notices]).toEqual([false, []]);
});

test("a machine that died in the middle of a takeover holds nobody up for long", async () => {
  shop().descriptions = { "sandbox-claim-1": left("dead@0", -9), "sandbox-claim-1-takeover": left("dead@1", 1) };
  expect(await runner("a", "a").take()).toBe(false);
  labels()["sandbox-claim-1-takeover"] = left("dead@1", -1);
  expect(await runner("b", "b").take()).toBe(true);
  expect(Object.keys(labels())).toEqual(["sandbox-claim-1"]);
});

test("a label of version 1 is read, and one of a later version is neither taken over nor tidied away", async () => {
  const stored = readFileSync(assetPath("tests/fixtures/stored/claim-labels-v1.txt"), "utf8").trim().split("\n");
  expect(stored.map(readClaim)).toEqual([
    { state: "working", holder: "a@5d41c2e7", until: Date.UTC(2026, 2, 2, 2, 15) },
    { state: "blocked", holder: "feat-cart@5d41c2e7", until: Date.UTC(2026, 2, 2, 2, 20) },
    { state: "done", holder: "a@5d41c2e7" },
  ]);
  expect(left(holderOf("x".repeat(99), "5d41c2e7"), 1, "blocked").length).toBeLessThanOrEqual(100);

  const later = { "sandbox-claim-1": "v2 whatever", "sandbox-claim-9": "v10 whatever" };
  shop().descriptions = { ...later };
  const { take, sees } = runner("a", "1");
  expect(await take()).toBe(false);
  expect(await sees()).toEqual({ state: "working", sandbox: "a sandbox of a later release" });
  expect(labels()).toEqual(later);
});

test("a claim whose answer was lost is still the sandbox's own", async () => {
  state.faults = [{ match: "POST /repos/acme/shop/labels", times: 1, status: "hang up", after: true }];
  expect(await runner("a", "a").take()).toBe(true);
  expect(await runner("b", "b").take()).toBe(false);
});

test("a claim is renewed while the loop waits, lapses in silence, and its holder learns of the loss", async () => {
  vi.useFakeTimers({ toFake: ["Date", "setInterval", "clearInterval"] });
  const [a, b] = [runner("a", "a"), runner("b", "b")];
  await a.take();
  const first = labels()["sandbox-claim-1"];
  vi.advanceTimersByTime(10 * MINUTE);
  await vi.waitFor(() => expect(labels()["sandbox-claim-1"]).not.toBe(first));
  vi.setSystemTime(Date.now() + 10 * MINUTE);
  expect([await b.sees(), await b.take()]).toEqual([{ sandbox: "a@a", state: "working" }, false]);
  await b.sees();

  vi.setSystemTime(Date.now() + 6 * MINUTE);
  expect([await b.sees(), await b.take()]).toEqual([undefined, true]);
  expect(await a.sees()).toEqual({ sandbox: "b@b", state: "working" });
  await a.claims.close();
  expect(labels()["sandbox-claim-1"]).toContain("b@b");
});

test("a machine whose clock is an hour ahead goes by GitHub's", async () => {
  shop().descriptions = { "sandbox-claim-1": left("other@0", 5) };
  state.clockError = -60 * MINUTE;
  vi.setSystemTime(Date.now() + 60 * MINUTE);
  expect(await runner("a", "a").take()).toBe(false);
});

test("the end of a run frees its unfinished issues, also when it is stopped now", async () => {
  const stop = new AbortController();
  const route = { token: state.token, proxy: { uri: github.uri }, ca: [github.ca], signal: stop.signal };
  const a = runner("a", "a", { route });
  await a.take();
  stop.abort();
  await a.claims.close();
  expect([labels(), shop().issues[0].labels, a.notices]).toEqual([{}, ["afk"], []]);
});

test("a done issue needs its claim until it is closed, and is not begun again by one who listed it before", async () => {
  const [a, b] = [runner("a", "a"), runner("b", "b")];
  await a.take();
  a.world.iterate("1", "done");
  await a.sees();
  expect(await b.sees()).toEqual({ sandbox: "a@a", state: "done" });

  shop().issues[0].state = "closed";
  a.world.add({ type: "task.reported", task: "1" });
  await a.sees();
  expect(labels()).toEqual({});
  expect([await b.take(), (await b.sees()).state, labels()]).toEqual([false, "done", {}]);
});

test("where a human closes, the claim on a done issue outlasts the run, and is tidied away after the close", async () => {
  const a = runner("a", "a", { closes: false });
  await a.take();
  a.world.iterate("1", "done");
  a.world.add({ type: "task.reported", task: "1" });
  await a.claims.close();
  vi.setSystemTime(Date.now() + 600 * MINUTE);
  expect(await runner("b", "b").take()).toBe(false);

  const c = runner("c", "c");
  shop().issues[0].state = "closed";
  c.world.add({ type: "backlog.read", tasks: [], order: ["2"], openEnded: false });
  await c.sees();
  expect(labels()).toEqual({});
});

test("a blocked issue is taken only by a retry, and a neighbour's label yields to what the engine says", async () => {
  shop().descriptions = { "sandbox-claim-1": left("other@0", 9, "blocked"), "sandbox-claim-2": left("killed@a", 9) };
  const a = runner("a", "a");
  expect([await a.take("1"), await a.sees("2"), await a.take("2")]).toEqual([false, undefined, true]);
  expect(await runner("b", "b", { retries: true }).take("1")).toBe(true);
});

test("a token that may not write labels is warned of once, and the work goes on", async () => {
  state.faults = [{ match: "POST /repos/acme/shop/labels", times: 9, status: 403 }];
  const a = runner("a", "a");
  expect([await a.take("1"), await a.take("2")]).toEqual([true, true]);
  expect(a.notices).toEqual([expect.stringContaining("other machines will not see")]);
});
