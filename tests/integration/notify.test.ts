import { once } from "node:events";
import { createServer } from "node:http";
import { createServer as createTlsServer } from "node:https";
import { text } from "node:stream/consumers";
import { describe, expect, onTestFinished, test } from "vitest";
import { createAuthority } from "../../src/controller/demo/certificates.js";
import { Outbox } from "../../src/programs/runner/notify/notifier.js";
import { FORMATS } from "../../src/programs/runner/notify/post.js";
import { notifications } from "../../src/run/notifications.js";
import { applyEvent } from "../../src/run/reduce.js";
import { emptyState } from "../../src/run/state.js";
import { summarize } from "../../src/run/summary.js";

const MINUTE = 60_000;

/** A run with one task. Each call adds an event, at the time 0, and gives its notification. */
function begin({ project = "shop", title = "Add a cart" } = {}) {
  const state = emptyState();
  const notificationOf = notifications(state);
  const add = (body) => {
    const event = { v: 1, seq: 1, time: new Date(0).toISOString(), ...body };
    applyEvent(state, event);
    return notificationOf(event, { project, sandbox: "main" });
  };
  add({ type: "run.started", run: 3, backlog: "prd.json", good: "a", carried: { tasks: [], green: [] } });
  add({ type: "backlog.read", tasks: [{ id: "US-1", title, status: "open", dependsOn: [] }], openEnded: false });
  return { state, add };
}

const wait = (reason: string, ms: number) => ({ type: "wait.started", reason, until: ms, why: "the limit is hit" });
const blocked = (reason: string) => ({ type: "task.blocked", task: "US-1", reason });

describe("what is told", () => {
  test("a wait is told once until work goes on, a long one always, and a cooldown never", () => {
    const { add } = begin();
    const iteration = (result: string) => add({ type: "iteration.finished", iteration: 1, task: "US-1", result });
    expect(add(wait("cooldown", MINUTE))).toBeUndefined();
    expect(add(wait("usage-limit", 5 * MINUTE)).title).toBe("shop/main: waiting 5 min (usage-limit)");
    iteration("void");
    expect(add(wait("usage-limit", 10 * MINUTE))).toBeUndefined();
    expect(add(wait("usage-limit", 300 * MINUTE)).facts).toMatchObject({ until: "1970-01-01T05:00:00.000Z" });
    iteration("failed");
    expect(add(wait("usage-limit", 5 * MINUTE))).toMatchObject({ occasion: "wait" });
  });

  test("the end says why, how far the run came and what is blocked, and holds no command's output", () => {
    const { add } = begin();
    add(blocked("no key"));
    const end = add({ type: "run.finished", stopReason: "error", why: "a step failed", detail: "PASSWORD=1" });
    expect(end).toMatchObject({ title: "shop/main: run 3 ended (error)", needsUser: true });
    expect(end.text).toBe("a step failed\n0 of 1 task done. 0 iterations in 0 s.\nBlocked: US-1");
    expect(JSON.stringify(end)).not.toContain("PASSWORD");
  });

  test("each problem of the pull request is told once, and the end has its address", () => {
    const { add } = begin();
    const url = "https://github.com/acme/shop/pull/1";
    const update = (...problems: string[]) => add({ type: "pull.updated", pull: { number: 1, url, problems } });
    expect(update()).toBeUndefined();
    expect(update("it is held back\nLook at it")).toMatchObject({ occasion: "blocked", facts: { url } });
    expect(update("it is held back\nLook again")).toBeUndefined();
    expect(add({ type: "run.finished", stopReason: "done", why: "all is done" }).text).toContain(url);
  });

  test("a notification that fails ends no wait, and adds nothing to the run's time", () => {
    const { add, state } = begin();
    add(wait("backoff", MINUTE));
    add({ type: "notification.failed", time: new Date(9000).toISOString(), webhook: "$U", why: "gone", again: false });
    expect(summarize(state)).toMatchObject({ state: "waiting", ms: 0, undelivered: { $U: "gone" } });
  });
});

describe("the agent's text stays text", () => {
  const nasty = `<!channel> <@U1> @all &lt; \r\nX-Attach: 1\x1b[2J\u202e\ud83d ${"😀".repeat(5000)}`;
  const notification = begin({ project: "é\r\nClick: x", title: nasty }).add(blocked(nasty));
  const url = new URL("https://api.telegram.org/bot1/sendMessage?chat_id=@ops");

  test("Slack gets no mention, link or markup", () => {
    const { text, ...rest } = JSON.parse(FORMATS.slack(notification, url).body);
    expect(text).toContain("&lt;!channel&gt; &lt;@\u200bU1&gt; @\u200ball &amp;lt;");
    expect(text).not.toMatch(/[<>]|@\w/);
    expect(rest).toEqual({ mrkdwn: false, unfurl_links: false, unfurl_media: false });
  });

  test("ntfy gets it in a body that is short enough to be a message, and never in a header", () => {
    const { headers, body } = FORMATS.ntfy(notification, url);
    expect(Object.values(headers).join("")).toMatch(/^[ -~]+$/);
    const [, encoded] = /^=\?UTF-8\?B\?(.*)\?=$/.exec(headers.title);
    expect(Buffer.from(encoded, "base64").toString()).toBe("é Click: x/main: a task is blocked");
    expect(Buffer.byteLength(body)).toBeLessThan(4096);
    expect(body).toContain("<!channel>");
    expect(body.replaceAll("\n", "")).not.toMatch(/[\p{Cc}\p{Cs}\u202e]/u);
  });

  test("Telegram gets all of it as preformatted text", () => {
    const { text, entities, ...rest } = JSON.parse(FORMATS.telegram(notification, url).body);
    const [{ type, offset, length }] = entities;
    expect([type, text.slice(offset, offset + length)]).toEqual(["pre", notification.text]);
    expect(text.length).toBeLessThan(4096);
    expect(rest).toEqual({ chat_id: "@ops", link_preview_options: { is_disabled: true } });
  });
});

describe("delivery", () => {
  /** A webhook that gives these answers in turn, behind a proxy on loopback that leads every tunnel to it. */
  async function outboxTo(url: string, answers: (number | "hang" | "hang up")[], { isTrusted = true } = {}) {
    const [bodies, failures] = [[], []];
    const answer = async (request, response) => {
      bodies.push(JSON.parse(await text(request)).why);
      const next = answers.shift() ?? 200;
      if (next === "hang up") request.socket.destroy();
      else if (next !== "hang") response.writeHead(next, { location: url }).end(url);
    };
    const authority = await createAuthority("webhooks");
    const server = createTlsServer(await authority.issue(["hooks.example"]), answer);
    const proxy = createServer().on("connect", (_, socket) => {
      socket.write("HTTP/1.1 200 OK\r\n\r\n");
      server.emit("connection", socket);
    });
    await once(proxy.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => void proxy.close());
    const ca = isTrusted ? authority.pem : "";
    const route = { proxy: { host: "127.0.0.1", port: proxy.address().port }, runnerToken: "0", ca };
    const webhook = { label: "$U", url, format: "json", on: ["blocked"] };
    const pace = { deadline: answers.includes("hang") ? 3000 : 20_000, turn: 1000, retries: [1, 1] };
    const outbox = new Outbox(webhook, route, ({ why, again }) => failures.push([why, again]), pace);
    return { bodies, failures, proxy, send: (why = "one") => outbox.send(begin().add(blocked(why))) };
  }
  const URL = "https://hooks.example/made-up-secret";

  test("what may pass is tried again, and shown once", async () => {
    const { send, bodies, failures } = await outboxTo(URL, [429, "hang up", 204]);
    await send();
    expect(bodies).toHaveLength(3);
    expect(failures).toEqual([["it answered HTTP 429", true]]);
  });

  test("the tries end", async () => {
    const { send, bodies, failures } = await outboxTo(URL, [500, 502, 503, 200]);
    await send();
    expect(bodies).toHaveLength(3);
    expect(failures.at(-1)).toEqual(["it answered HTTP 503", false]);
  });

  test("a redirect is not followed", async () => {
    const { send, bodies, failures } = await outboxTo(URL, [307]);
    await send();
    expect(bodies).toHaveLength(1);
    expect(failures).toEqual([["it answered HTTP 307, a redirect, which is not followed", false]]);
  });

  test("a message that hangs lets the next one by, and is not sent twice", async () => {
    const { send, bodies, failures } = await outboxTo(URL, ["hang"]);
    const first = send("one");
    await send("two");
    expect(failures).toEqual([]);
    await first;
    expect(bodies).toEqual(["one", "two"]);
    expect(failures).toEqual([["no answer came in 3 s", false]]);
  });

  test.each([
    [URL, false],
    ["https://made-up-secret.example/", true],
  ])(
    "nothing goes to a server whose certificate does not fit %s, and the failure names no host",
    async (url, isTrusted) => {
      const { send, bodies, failures } = await outboxTo(url, [], { isTrusted });
      await send();
      expect(bodies).toEqual([]);
      expect(failures).toEqual([[expect.stringMatching(/^its certificate is not trusted \([A-Z_]+\); a CA/), false]]);
    },
  );

  test("a proxy that is down is named", async () => {
    const { send, proxy, failures } = await outboxTo(URL, []);
    await once(proxy.close(), "close");
    await send();
    expect(failures.at(-1)).toEqual(["the proxy is down (ECONNREFUSED)", false]);
  });
});
