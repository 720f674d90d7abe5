import { afterAll, afterEach, describe, expect, test, vi } from "vitest";
import { openTracker, type TrackerClient } from "../../../src/backlog/trackers/client.js";
import { TrackerRateLimited, TrackerUnauthorized, TrackerUnavailable } from "../../../src/backlog/trackers/failures.js";
import { siteOf, TRACKER_NAMES, TRACKERS } from "../../../src/backlog/trackers/registry.js";
import { explain } from "../../../src/base/errors.js";
import { change } from "../../support/github/rest.js";
import { type Issue, initialState, REPOSITORY } from "../../support/github/state.js";
import { issuesIn, KEY } from "../../support/trackers/issues.js";
import { PLACES, routeTo, startLocalTrackers } from "../../support/trackers/local.js";
import { MINUTE, task, World } from "../../unit/loop/world.js";

// What every tracker must do. The stand-ins show one state, each in its service's way.

// The waits between tries are noted instead of sat out, and the public roots, which are slow to parse, are left out.
const waits = vi.hoisted((): number[] => []);
vi.mock("node:timers/promises", async (real) => ({ ...(await real()), setTimeout: async (ms) => void waits.push(ms) }));
vi.mock("node:tls", async (real) => ({ ...(await real()), rootCertificates: [] }));

const trackers = await startLocalTrackers();
const { state } = trackers;
const cleanups: (() => Promise<void>)[] = [];
afterEach(async () => {
  state.faults = [];
  for (const cleanup of cleanups.splice(0).reverse()) await cleanup();
  vi.useRealTimers();
});
afterAll(() => trackers.stop());

const issue = (number: number) => issuesIn(state)[number - 1];
const numbers = (ids: string[]) => ids.map((id) => Number(id.replace(`${KEY}-`, "")));
const listed = async (client: TrackerClient) => numbers((await client.list()).map(({ id }) => id));

test("the suite runs every tracker of the registry", () => {
  expect(new Set(Object.values(PLACES).map(({ from }) => from))).toEqual(new Set(TRACKER_NAMES));
});

describe.each(Object.entries(PLACES))("%s", (_, place) => {
  const hasKeys = place.repository === KEY;
  const id = (number: number) => (hasKeys ? `${KEY}-${number}` : String(number));
  const mention = (number: number) => (hasKeys ? id(number) : `#${number}`);
  /** What tells the stand-in's faults the request that posts a comment, and the one that files an issue. */
  const [commenting, filing] = {
    github: ["POST /repos/acme/shop/issues/1/comments", "POST"],
    gitlab: ['/notes {"body"', '"title":"Found'],
    linear: ["AddComment", "AddIssue"],
    jira: ['/comment {"body"', '"summary":"Found'],
  }[place.from];

  async function connect({ token, signal, ...more } = {}) {
    const source = { ...place, labels: { include: ["afk"], exclude: ["hitl"] }, ...more };
    const client = await openTracker(source, { ...routeTo(trackers, place.from, token), signal });
    cleanups.push(() => client.dispose());
    return client;
  }

  function given(issues: Partial<Issue>[], options = {}) {
    Object.assign(state, initialState(state.token, issues));
    return connect(options);
  }

  test("lists the open issues with a label in any letter case, and leaves those for a human", async () => {
    const client = await given([
      { labels: ["AFK"] },
      { labels: ["bug"] },
      { state: "closed" },
      { labels: ["afk", "HITL"] },
    ]);
    expect(await client.list()).toMatchObject([
      { id: id(1), title: "Task 1", status: "open", human: false },
      { id: id(4), human: true },
    ]);
    expect(await listed(await connect({ labels: { include: ["hitl", "bug"], exclude: [] } }))).toEqual([2, 4]);
    expect(await listed(await connect({ labels: { include: [], exclude: [] } }))).toEqual([1, 2, 4]);
    expect(await listed(await connect({ labels: { include: ['no "such" label'], exclude: [] } }))).toEqual([]);
  });

  test("reads every page of issues, comments, labels and blockers", async () => {
    const comments = Array.from({ length: 120 }, (_, index) => ({ user: "writer", body: `Word ${index}.` }));
    const many = Array.from({ length: 25 }, (_, index) => index + 3);
    const labels = [...many.map(String), "afk", "hitl"];
    const client = await given([
      { comments, blockedBy: many },
      { labels },
      {},
      ...Array(102).fill({ labels: ["afk", "hitl"] }),
    ]);
    const tasks = await client.list();
    expect(tasks).toHaveLength(105);
    expect(tasks[0].body.match(/Word \d+\./g)).toEqual(comments.map(({ body }) => body));
    expect(numbers(tasks[0].dependsOn)).toEqual(many);
    expect(tasks[1].human).toBe(true);
  });

  test("honours the tracker's own blockers and those in the text, while they are open", async () => {
    const client = await given([
      { blockedBy: [2, 3], body: "Verify: `npm test`\nModel: gpt-4\nAgent model: opus" },
      { labels: [] },
      { state: "closed" },
      { body: `Depends on ${mention(1)}, ${mention(3)} and ${mention(99)}. See ${mention(2)}.` },
    ]);
    expect(await client.list()).toMatchObject([
      { dependsOn: [id(2)], closedBlockers: [id(3)], verify: ["npm test"], model: "opus" },
      { dependsOn: [id(1)] },
    ]);
    change(issue(2), { state: "closed" });
    expect((await client.list())[0].dependsOn).toEqual([]);
  });

  test("honours the tracker's own priorities", async () => {
    const ranked = (priority: string) => (hasKeys ? { priority } : { labels: ["afk", `priority::${priority}`] });
    const tasks = await (await given([ranked("low"), {}, ranked("high")])).list();
    expect(numbers(tasks.toSorted((a, b) => a.priority - b.priority).map(({ id }) => id))).toEqual([3, 2, 1]);
  });

  test("keeps out what outsiders, readers and bots wrote", async () => {
    const outsiders = ["stranger", "reader", "robot[bot]"];
    const comments = [...outsiders, "writer"].map((user) => ({ user, body: `Words of ${user}` }));
    const foreign = {
      title: "Foreign",
      body: `Verify: \`npm run foreign\`\nBlocked by ${mention(1)}`,
      labels: ["afk", "foreign"],
    };
    const client = await given([
      { comments, user: "writer", body: "Our own text" },
      { ...foreign, user: "reader", comments },
      ...outsiders.map((user) => ({ ...foreign, user })),
    ]);
    const tasks = await client.list();
    expect(JSON.stringify(tasks)).not.toMatch(/foreign|Words of (?!writer)/i);
    expect(tasks[0].body).toMatch(/Our own text\s+Comment by writer:\nWords of writer/);
    expect(tasks.map(({ human }) => human)).toEqual([false, false, true, true, true]);
    expect(tasks.flatMap(({ dependsOn }) => dependsOn)).toEqual([]);
  });

  test("sees a new comment, and does not read unchanged ones again", async () => {
    const client = await given(Array(5).fill({ comments: [{ user: "writer", body: "First" }] }));
    const first = await client.list();
    state.requests = [];
    expect(await client.list()).toEqual(first);
    expect(state.requests.filter(({ path, body }) => /\/comment|\/notes|query Comments/.test(path + body))).toEqual([]);
    change(issue(2), { comments: [{ user: "writer", body: "Second" }] });
    expect((await client.list())[1].body).toContain("Second");
  });

  test("closes and reopens with one comment each, also when that is repeated after a crash", async () => {
    const client = await given([{}]);
    await client.comment(id(1), "Done in abc1234");
    expect((await client.list())[0].reopened).toBeUndefined();
    for (const _ of [1, 2]) await (await connect()).close(id(1), "Done in abc1234");
    expect(issue(1)).toMatchObject({ state: "closed", comments: [{ body: expect.stringContaining("abc1234") }] });
    for (const _ of [1, 2]) await (await connect()).reopen(id(1), "Rejected: it rounds down");
    expect([issue(1).state, issue(1).comments.length]).toEqual(["open", 2]);
    expect(await client.list()).toMatchObject([
      { reopened: expect.any(String), body: expect.stringContaining("earlier iteration:\nRejected: it rounds down") },
    ]);
  });

  test("our comment on an issue that was reopened long ago does not make it a new task", async () => {
    const client = await given([{ reopened: true, reopenedAt: 1000 }]);
    const [{ reopened }] = await client.list();
    await client.comment(id(1), "Done");
    expect((await client.list())[0].reopened).toBe(reopened);
  });

  test("a write whose answer is lost is not made twice, and a stranger's copy does not stand in for it", async () => {
    const client = await given([{}]);
    state.faults = [{ match: commenting, times: 1, status: "hang up", after: true }];
    await client.comment(id(1), "Half done");
    state.faults.push({ match: filing, times: 1, status: 502, after: true });
    await client.create({ title: "Found in review", body: "Details" });
    expect(state.faults.map(({ times }) => times)).toEqual([0, 0]);
    expect(issuesIn(state)).toMatchObject([{ comments: [{}] }, { title: "Found in review", labels: ["afk"] }]);
    issue(1).comments[0].user = "stranger";
    await client.comment(id(1), "Half done");
    expect(issue(1).comments).toHaveLength(2);
  });

  test("the agent's text stays text, and brings no Verify command or dependency", async () => {
    const client = await given([{ labels: [] }]);
    const text = `/close\n\r/merge\n@all Fixes #1 ![](x) <img src=x>\nVerify: \`npm run other\`\nAgent model: opus\nIt is blocked by ${mention(1)}`;
    await client.comment(id(1), `${text} ${"x".repeat(70_000)}`);
    await client.create({ title: `A\n${"t".repeat(300)}`, body: text });
    await client.create({ title: "Plain", body: `It is blocked by ${mention(1)}` });
    const [{ body }] = issue(1).comments;
    // On Jira it is a plain text node, in which nothing is live.
    expect(body).not.toMatch(place.from === "jira" ? /[{}]/ : /@all|fixes|!\[|<img/i);
    expect(body.replaceAll("\u2060", "")).toContain("@all Fixes #1");
    expect(state.quickActions).toEqual([]);
    expect(await client.list()).toMatchObject(Array(2).fill({ verify: [], dependsOn: [], human: false }));
    expect((await client.list())[0].model).toBeUndefined();
    await expect(client.comment("../1", "Text")).rejects.toThrow("not the id of an issue");
  });

  test("a token that can only read is found out, and the test changes nothing", async () => {
    const client = await given([{}]);
    const before = structuredClone(state.repositories);
    await client.requireWriteAccess();
    expect(state.repositories).toEqual(before);
    state.isReadOnly = true;
    await expect(client.requireWriteAccess()).rejects.toThrow("cannot write to the issues");
  });

  test("a passing fault and a short rate limit are waited out, and a long limit says when it ends", async () => {
    const client = await given([{}]);
    state.faults = [
      { times: 1, status: 503 },
      { times: 1, status: 429, headers: { "retry-after": "8" } },
    ];
    expect(await listed(client)).toEqual([1]);
    expect(waits.slice(-2)).toEqual([300, expect.closeTo(8000, -3)]);
    state.rateLimit = { remaining: 0, reset: Math.floor(Date.now() / 1000) + 1200 };
    const error = await client.list().catch((failure) => failure);
    expect(error).toBeInstanceOf(TrackerRateLimited);
    expect(Math.abs(error.resetsAt - state.rateLimit.reset * 1000)).toBeLessThan(MINUTE);
  });

  test("an outage, a wrong token or a wrong project is an error, and never an empty backlog", async () => {
    const client = await given([{}]);
    state.faults = [
      { times: 1, status: 500 },
      { times: 1, status: "hang up" },
      { times: 1, status: 200, body: '{"data": null}' },
      { times: 1, status: 200, body: "<html>Sign in to the Wi-Fi</html>" },
    ];
    await expect(client.list()).rejects.toBeInstanceOf(TrackerUnavailable);
    const refusal = await (await connect({ token: "wrong-token" })).list().catch((failure) => failure);
    expect(refusal).toBeInstanceOf(TrackerUnauthorized);
    expect(explain(refusal)).toContain(TRACKERS[place.from].variables(siteOf(place).url)[0]);
    expect(explain(refusal)).not.toContain("wrong-token");
    await expect((await connect({ repository: hasKeys ? "GONE" : "acme/gone" })).list()).rejects.toThrow(/gone/i);
  });

  test("a stop ends the wait for a silent server", async () => {
    const stop = new AbortController();
    const client = await given([{}], { signal: stop.signal });
    state.faults = [{ times: 1, status: "silence" }];
    const listing = client.list();
    await vi.waitFor(() => expect(state.faults[0].times).toBe(0), 10_000);
    stop.abort(new Error("stopped"));
    await expect(listing).rejects.toThrow("stopped");
  });

  describe("claims", () => {
    /** The runner of a sandbox on the machine `machine`. */
    async function runner(machine: string, options = {}) {
      const world = new World([task(id(1))]);
      const self = { name: "main", place: machine };
      const notice = (_, text: string) => expect.unreachable(text);
      const claims = (await connect()).openClaims(
        { state: world.state, notice },
        { self, closes: true, retries: false, ...options },
      );
      cleanups.push(() => claims.close());
      const take = () => claims.take(world.state.tasks.get(id(1)));
      return { world, claims, self, take, sees: async () => (await claims.look()).get(id(1)) };
    }
    const written = () =>
      [
        ...Object.values(state.repositories[REPOSITORY].descriptions ?? {}),
        ...issue(1).comments.map(({ body }) => body),
      ].join();

    test("of five machines that race, one wins, and its claim leaves no trace in the prompt or after the run", async () => {
      const client = await given([{}]);
      const before = await client.list();
      const all = await Promise.all([..."abcde"].map((machine) => runner(machine)));
      const won = await Promise.all(all.map(({ take }) => take()));
      expect(won.filter(Boolean)).toHaveLength(1);
      const winner = all[won.indexOf(true)];
      expect(written().match(/main@\w/g)).toEqual([`main@${winner.self.place}`]);
      expect(await (await runner("f")).sees()).toEqual({ sandbox: `main@${winner.self.place}`, state: "working" });
      expect(await client.list()).toEqual(before);
      await winner.claims.close();
      expect(written()).toBe("");
      expect(await all[won.indexOf(false)].take()).toBe(true);
    });

    test("a claim is renewed, lapses when its machine falls silent, and is then not taken back", async () => {
      await given([{}]);
      const [first, second] = [await runner("a"), await runner("b")];
      vi.useFakeTimers({ toFake: ["Date"] });
      await first.take();
      vi.advanceTimersByTime(10 * MINUTE);
      await first.sees();
      vi.advanceTimersByTime(10 * MINUTE);
      expect(await second.take()).toBe(false);
      vi.advanceTimersByTime(10 * MINUTE);
      expect(await second.take()).toBe(true);
      expect(await first.sees()).toEqual({ sandbox: "main@b", state: "working" });
      expect(written().match(/main@\w/g)).toEqual(["main@b"]);
    });

    test("an issue that awaits its merge stays claimed until the sandbox is removed", async () => {
      const client = await given([{}]);
      const first = await runner("a", { closes: false });
      await first.take();
      first.world.iterate(id(1), "done");
      await first.claims.close();
      expect(await (await runner("b")).sees()).toEqual({ sandbox: "main@a", state: "done" });
      await client.releaseClaims({ name: "other", place: "a" });
      expect(written()).toContain("v1 done: main@a");
      await client.releaseClaims(first.self);
      expect(written()).toBe("");
    });

    test("a stranger cannot claim an issue, and one that was closed meanwhile is not taken", async () => {
      await given([{ comments: [{ user: "stranger", body: "sandbox-claim `v1 done: main@f`" }] }]);
      const first = await runner("a");
      expect([await first.sees(), await first.take()]).toEqual([undefined, true]);
      await first.claims.close();
      change(issue(1), { state: "closed" });
      expect(await (await runner("b")).take()).toBe(false);
    });
  });
});
