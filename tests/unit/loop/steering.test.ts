import { describe, expect, test } from "vitest";
import { NoteQueues } from "../../../src/programs/runner/member/agent/note-queues.js";
import { backlogChanges } from "../../../src/run/backlog/changes.js";
import { backlogContent } from "../../../src/run/backlog/content.js";
import { reconcile } from "../../../src/run/backlog/reconcile.js";
import { resultComment } from "../../../src/run/backlog/result-comment.js";
import { declarationIn } from "../../../src/run/completion-line.js";
import { unreadNotes, withNotes } from "../../../src/run/notes.js";
import { notifications } from "../../../src/run/notifications.js";
import { answerOutcome, noteOutcome } from "../../../src/run/steering.js";
import { read } from "../agents/reading.js";
import { task, World } from "./world.js";

function ask(world: World, id: string, question = "Which colour?") {
  world.iterate(id, "gave-up", { question, reason: `the agent asked: ${question}`, commits: false });
}

function askAndBlock(world: World, id: string) {
  ask(world, id);
  const { task, reason } = world.next();
  world.add({ type: "task.blocked", task: task.id, reason, question: task.question });
}

function send(world: World, { events, reply }) {
  for (const event of events) world.add(event);
  return reply;
}

const withBody = (one) => ({ body: "", ...one });
function reread(world: World, tasks) {
  const content = backlogContent(tasks.map(withBody), { context: "", howToMark: "", openEnded: false });
  world.add(reconcile(world.state, content, true));
}

describe("a question", () => {
  test.each([
    ["Hm.\n<promise>QUESTION: Red or blue?</promise>\n", "Red or blue?"],
    ["<promise>QUESTION: Which?\r\n\r\n  1. red\r\n</promise>\r\n", "Which?\n\n  1. red"],
    ["<promise>QUESTION: This?\n```\nx = 1\n```\n</promise>", "This?\n```\nx = 1\n```"],
    ["Red or blue?\n<promise>QUESTION</promise>", "Red or blue?"],
  ])("%j asks one", (message, question) => expect(declarationIn(message)).toEqual({ is: "question", question }));

  test.each([
    ["I could end with <promise>QUESTION: why?</promise>", "none"],
    ["```\n<promise>QUESTION: why?</promise>\n```", "none"],
    ["<promise>QUESTION: why?</promise>\nBut I went on.", "none"],
    ["<promise>QUESTION: why?", "none"],
    ["<promise>QUESTIONS</promise>", "none"],
    ["<promise>QUESTION: why?</promise>\n<promise>DONE</promise>", "done"],
  ])("%j asks none", (message, is) => expect(declarationIn(message).is).toBe(is));

  test("spends no attempt, lets the others go on, and is named when the run ends", () => {
    const world = new World([task("a"), task("b"), task("c", { dependsOn: ["a"] })], { limits: { stalls: 1 } });
    askAndBlock(world, "a");
    expect(world.state.tasks.get("a")).toMatchObject({ status: "blocked", attempts: 0, question: "Which colour?" });
    expect(world.next()).toMatchObject({ do: "work", task: { id: "b" } });
    world.iterate("b", "done");
    expect(world.next().why).toBe("1 task waiting for your answer and 1 task waiting for others");
  });

  test("an agent that asks on every task stalls the run after ten", () => {
    const world = new World(Array.from({ length: 30 }, (_, index) => task(`t${index}`)));
    for (let next = world.next(); next.do === "work"; next = world.next()) askAndBlock(world, next.task.id);
    expect(world.next()).toMatchObject({ reason: "stalled", why: expect.stringContaining("10 questions in a row") });
  });

  test("goes to the webhooks with its command, and not to a tracker", () => {
    const world = new World([task("a b")]);
    askAndBlock(world, "a b");
    const event = JSON.parse(world.lines.at(-1));
    expect(notifications(world.state)(event, { project: "shop", sandbox: "main" })).toMatchObject({
      occasion: "blocked",
      title: "shop/main: a task has a question",
      needsUser: true,
      facts: { question: "Which colour?", answer: "sandbox answer 'a b' '...' --name main" },
    });
    const comment = resultComment(world.state.tasks.get("a b"), world.state, "sandbox/main");
    expect(comment).toContain("has a question");
    expect(comment).not.toContain("colour");
  });
});

describe("an answer", () => {
  test("reopens the task, has it claimed again, and ends a watch", () => {
    const world = new World([task("a")], { watch: 1000 });
    world.add({ type: "claims.read", taken: [], freed: [] });
    world.add({ type: "claims.won", task: "a" });
    askAndBlock(world, "a");
    world.add({ type: "wait.started", ...world.next().wait });
    expect(send(world, answerOutcome(world.state, true, "Blue", "A"))).toMatchObject({ task: "a", when: "this-run" });
    expect(world.state.waiting).toBeUndefined();
    expect(world.next()).toMatchObject({ do: "claim", task: { id: "a", status: "open" } });
    expect(withNotes("Work.", world.state, "a")).toMatch(/Which colour\?\n\nThe user answers:\n\nBlue\n$/);
  });

  test("that comes before the task has been blocked keeps it from being blocked", () => {
    const world = new World([task("a")]);
    ask(world, "a");
    send(world, answerOutcome(world.state, true, "Blue", "a"));
    expect(world.next()).toMatchObject({ do: "work" });
  });

  test("gives a failed task its attempts back, and outlasts a backlog that says blocked", () => {
    const world = new World([task("a")], { limits: { attempts: 1 } });
    world.iterate("a", "failed", { reason: "it broke", commits: false });
    world.add({ type: "task.blocked", task: "a", reason: world.next().reason });
    send(world, answerOutcome(world.state, true, "Use the mock", "a"));
    reread(world, [task("a", { status: "blocked" })]);
    expect(world.next()).toMatchObject({ do: "work", task: { attempts: 0 } });
  });

  test.each([
    ["open", /only a blocked task/],
    ["done", /only a blocked task/],
    ["nobody", /has no task "nobody"/],
  ])("for the task %j is refused, and changes nothing", (id, why) => {
    const world = new World([task("open"), task("done", { status: "done" })]);
    expect(answerOutcome(world.state, true, "Yes", id)).toMatchObject({
      events: [],
      reply: { refused: { why: expect.stringMatching(why) } },
    });
  });
});

describe("a note", () => {
  test("says when it is read", () => {
    const world = new World([task("a"), task("b", { status: "blocked" }), task("c")], { only: ["a", "b"] });
    const when = (isGoing: boolean, id?: string) => noteOutcome(world.state, isGoing, "Hi", id).reply.when;
    expect([when(true), when(true, "a"), when(true, "b"), when(true, "c"), when(false)]).toEqual([
      "next-prompt",
      "next-prompt",
      "once-reopened",
      "next-run",
      "next-run",
    ]);
  });

  test("ends no wait, and is unread until an iteration that had it has counted", () => {
    const world = new World([task("a")]);
    world.add({ type: "wait.started", until: world.now + 1000, reason: "usage-limit", why: "" });
    send(world, noteOutcome(world.state, true, "First"));
    expect(world.state.waiting).toBeDefined();
    const iterate = (result: string, late?: string) => {
      world.begin("a");
      world.add({ type: "agent.started", call: 1, role: "work", prompt: "" });
      if (late) send(world, noteOutcome(world.state, true, late));
      world.finish("c0", { result });
      return unreadNotes(world.state);
    };
    expect(iterate("void")).toEqual(["First"]);
    expect(iterate("progress", "Second")).toEqual(["Second"]);
    expect(withNotes("Pick.", world.state)).toMatch(/First.*Second/s);
  });

  test("may overtake the start of its agent, and is refused once that has answered", async () => {
    const notes = new NoteQueues();
    expect(notes.add(1, "Early")).toBe(true);
    notes.of(1).end();
    expect(notes.add(1, "Late")).toBe(false);
    expect(await notes.of(1).toArray()).toEqual(["Early"]);
  });

  test("that gives Claude another turn undoes its DONE, unless it says so again", () => {
    const init = { type: "system", subtype: "init", session_id: crypto.randomUUID() };
    const result = (text: string) => ({ type: "result", subtype: "success", is_error: false, result: text });
    const first = [init, result("<promise>DONE</promise>"), init];
    expect(read("claude", first).finished).toBe(false);
    expect(read("claude", [...first, result("Half of it is left.")]).message).toBe("Half of it is left.");
  });
});

describe("a changed backlog", () => {
  test("names what the user has changed, and not what a merge has brought from this run", () => {
    const before = ["same", "merged", "text", "order", "gone", "ticked"].map((id) => withBody(task(id)));
    const world = new World([...before, task("agents", { added: true })]);
    world.iterate("merged", "done");
    world.begin("text");
    const now = [
      task("same"),
      task("merged", { status: "done" }),
      task("text", { body: "More" }),
      task("order", { priority: 1 }),
      task("ticked", { status: "done" }),
      task("agents"),
      task("new"),
    ];
    expect(backlogChanges(world.state, before, now.map(withBody))).toEqual({
      added: ["new"],
      changed: ["text", "order", "ticked"],
      removed: ["gone"],
      outdated: ["text"],
    });
  });

  test("is read while a lone worker is busy, and keeps queued work on the old text from landing", () => {
    const world = new World([task("a")]);
    world.begin("a");
    const submission = { base: "c0", head: "c1", outcome: { result: "done" }, worked: true, changed: true, passed: [] };
    world.add({ type: "landing.queued", task: "a", submission });
    expect(world.decide().do).toBe("land");
    world.add({ type: "backlog.received", changes: { added: [], changed: ["a"], removed: [], outdated: ["a"] } });
    const next = world.decide();
    expect(next).toMatchObject({ do: "conclude", cutShort: expect.stringContaining("changed") });
    expect(world.decide([next])).toEqual({ do: "read" });
  });

  test.each(["before", "after"])("outdates a session that a usage limit cuts short %s it comes", (when) => {
    const before = [withBody(task("a"))];
    const world = new World(before);
    const cut = () => {
      world.agentEnds({ end: { how: "limited", why: "limit" }, session: { id: crypto.randomUUID() } });
      world.finish("c1", { result: "void" });
    };
    world.begin("a");
    if (when === "before") cut();
    world.add({
      type: "backlog.received",
      changes: backlogChanges(world.state, before, [task("a", { body: "More" })]),
    });
    if (when === "after") cut();
    expect(world.state.workers.get(1).cut).toMatchObject({ task: "a", isOutdated: true });
  });

  test("loses a deleted task whose attempt has only just failed", () => {
    const world = new World([task("a"), task("b")]);
    world.iterate("a", "failed");
    reread(world, [task("b")]);
    expect([...world.state.tasks.keys()]).toEqual(["b"]);
  });

  test("loses a blocked task that the user has deleted, so that the run can end as done", () => {
    const world = new World([task("a"), task("b")]);
    askAndBlock(world, "a");
    world.iterate("b", "done");
    world.next();
    reread(world, []);
    expect([...world.state.tasks.keys()]).toEqual(["b"]);
  });
});
