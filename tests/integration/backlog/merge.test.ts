import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { stringify } from "yaml";
import { parseBacklog, withNote, withStatuses, withTasks } from "../../../src/backlog/files/index.js";
import { mergeBacklogs } from "../../../src/backlog/files/merge/index.js";

function backlog(path: string, content: string | Record<string, string>) {
  const files = typeof content === "string" ? [[path, content]] : Object.entries(content);
  return { path, files: new Map(files.map(([name, text]) => [name, Buffer.from(text)])) };
}

/** Also holds each merge to this: a second one changes nothing. */
function merge(path: string, ...texts: (string | Record<string, string>)[]) {
  const [base, ours, theirs] = texts.map((text) => backlog(path, text));
  const { backlog: merged, leftOut } = mergeBacklogs({ base, ours, theirs });
  expect(mergeBacklogs({ base, ours: merged, theirs }).backlog).toEqual(merged);
  const files = Object.fromEntries([...merged.files].map(([name, bytes]) => [name, `${bytes}`]));
  return { files, text: files[path], leftOut };
}

describe("a checklist", () => {
  it("takes ticks on neighbouring lines, notes and new tasks from both sides, in our line ends", () => {
    expect(
      merge(
        "TODO.md",
        "# Plan\n- [ ] One\n- [ ] Two\n- [ ] Three",
        "# Plan B\r\n- [x] One (done in abc1234)\r\n- [ ] Two\r\n- [ ] Three\r\n- [ ] Ours\r\n",
        "# Plan\n- [ ] One\n- [x] Two\n- [BLOCKED] Three\n  It needs a key.\n",
      ),
    ).toMatchObject({
      text: "# Plan B\r\n- [x] One (done in abc1234)\r\n- [x] Two\r\n- [BLOCKED] Three\r\n  It needs a key.\r\n- [ ] Ours\r\n",
      leftOut: [],
    });
  });

  it("gives a new task another id where ours has taken it, also where others depend on it", () => {
    const base = "- [ ] T1 One\n";
    const { text } = merge(
      "TODO.md",
      base,
      `${base}- [ ] T2 Ours\n`,
      `${base}- [x] T2 Theirs\n- [ ] T3 Last (depends on T2)\n`,
    );
    expect(text).toBe(`${base}- [ ] T2 Ours\n- [x] T4 Theirs\n- [ ] T3 Last (depends on T4)\n`);
  });

  it("leaves deleted and reopened tasks so, and lets done win over blocked", () => {
    const { text } = merge(
      "TODO.md",
      "- [ ] Gone\n- [x] Again\n- [ ] Hard\n- [ ] Easy\n",
      "- [ ] Again\n- [BLOCKED] Hard\n- [x] Easy\n",
      "- [x] Gone\n- [x] Again\n- [x] Hard\n- [BLOCKED] Easy\n",
    );
    expect(text).toBe("- [ ] Again\n- [x] Hard\n- [x] Easy\n");
  });

  it("keeps our line where both changed it, and says so", () => {
    const sides = ["Old", "Ours", "Theirs"].map((word, side) => `${word} words\n\n- [${side === 2 ? "x" : " "}] One\n`);
    expect(merge("TODO.md", ...sides)).toMatchObject({
      text: "Ours words\n\n- [x] One\n",
      leftOut: [expect.stringContaining("TODO.md: where both sides changed")],
    });
  });
});

describe("prd.json", () => {
  const prd = (...userStories: object[]) => `${JSON.stringify({ project: "Shop", userStories }, null, 2)}\n`;
  const story = (number: number, title: string, more = {}) => ({ id: `US-00${number}`, title, passes: false, ...more });

  it("takes statuses, notes and new stories from both sides, and keeps our comments", () => {
    const { text, leftOut } = merge(
      "prd.json",
      prd(story(1, "Cart", { notes: "" }), story(2, "Pay")),
      `// Ours\n${prd(story(1, "Cart", { notes: "Mine", passes: true }), story(2, "Pay", { priority: 1 }), story(3, "Ours"))}`,
      prd(
        story(1, "Cart", { notes: "Theirs" }),
        story(2, "Pay", { passes: true }),
        story(3, "Theirs", { verify: "make" }),
      ),
    );
    expect(leftOut).toEqual([]);
    expect(text).toBe(
      `// Ours\n${prd(
        story(1, "Cart", { notes: "Mine\nTheirs", passes: true }),
        story(2, "Pay", { passes: true, priority: 1 }),
        story(3, "Ours"),
        story(4, "Theirs", { verify: "make" }),
      )}`,
    );
  });

  it("ticks nothing in the next backlog, which has the same ids", () => {
    const next = prd(story(1, "Search", { notes: "" }));
    const sides = [
      prd(story(1, "Cart", { notes: "" })),
      next,
      prd(story(1, "Cart", { notes: "Did it", passes: true })),
    ];
    expect(merge("prd.json", ...sides)).toMatchObject({
      text: next,
      leftOut: ["US-001 is done in the sandbox, but has another title here"],
    });
  });

  it("names the line where ours is broken", () => {
    const sides = [prd(story(1, "Cart")), "{ oops", prd(story(1, "Cart", { passes: true }))];
    expect(() => merge("prd.json", ...sides)).toThrow("prd.json:1: this is not valid JSON");
  });
});

it("follows tickets that one side has moved and the other has edited", () => {
  const [a, b, c] = ["A", "B", "C"].map((title) => `# ${title}\n\nText.\n`);
  expect(
    merge(
      "t",
      { "t/todo/1-a.md": a, "t/todo/2-b.md": b, "t/todo/3-c.md": c },
      { "t/todo/1-a.md": `${a}Mine.\n`, "t/done/2-b.md": b, "t/todo/3-c.md": c, "t/todo/4-ours.md": "# Ours\n" },
      { "t/done/1-a.md": a, "t/todo/2-b.md": `${b}Note.\n`, "t/blocked/3-c.md": c, "t/todo/4-theirs.md": "# Theirs\n" },
    ),
  ).toEqual({
    files: {
      "t/done/1-a.md": `${a}Mine.\n`,
      "t/done/2-b.md": `${b}Note.\n`,
      "t/blocked/3-c.md": c,
      "t/todo/4-ours.md": "# Ours\n",
      "t/todo/5-theirs.md": "# Theirs\n",
    },
    leftOut: [],
  });
});

const record = ([id, title, after]) => ({
  id,
  title,
  status: "todo",
  verify: "make 2",
  dependsOn: after ? [after] : [],
});

describe.each<[string, string, (tasks: [id: number, title: string, after?: number][]) => string | object]>([
  [
    "numbers in JSON",
    "prd.json",
    (tasks) =>
      JSON.stringify(
        tasks.map(([id, title, after]) => ({
          id,
          title,
          status: "todo",
          verifyCommand: "make 2",
          dependencies: after ? [after] : [],
        })),
      ),
  ],
  [
    "keys in JSON",
    "prd.json",
    (tasks) =>
      JSON.stringify({
        tasks: Object.fromEntries(
          tasks.map(([id, title, after]) => [
            id,
            { title, status: "todo", verifyCommand: "make 2", dependsOn: after ? [`${after}`] : [] },
          ]),
        ),
      }),
  ],
  ...["Task ", "1.", "T", "APP-API-"].map((prefix) => [
    `a checklist's ${prefix}N`,
    "TODO.md",
    (tasks) =>
      tasks
        .map(
          ([id, title, after]) =>
            `- [ ] ${prefix}${id}: ${title}\n  Verify: \`make 2\`\n${after ? `  Depends on: ${prefix}${after}\n` : ""}`,
        )
        .join(""),
  ]),
  ["YAML", "tasks.yaml", (tasks) => stringify({ tasks: tasks.map(record) })],
  [
    "keyed YAML",
    "tasks.yaml",
    (tasks) => stringify({ tasks: Object.fromEntries(tasks.map((task) => [task[0], record(task)])) }),
  ],
  ["JSON Lines", "tasks.jsonl", (tasks) => tasks.map((task) => `${JSON.stringify(record(task))}\n`).join("")],
  [
    "JSON that counts its keys",
    "prd.json",
    (tasks) =>
      JSON.stringify({ ...tasks.map(([id, title, after]) => record([`M-${id}`, title, after && `M-${after}`])) }),
  ],
  ...["", "B-"].map((prefix) => [
    `a table's ${prefix}N`,
    "PLAN.md",
    (tasks) =>
      `| ID | Title | Status | Depends on | Verify |\n|-|-|-|-|-|\n${tasks.map(([id, title, after]) => `| ${prefix}${id} | ${title} | todo | ${after ? prefix + after : ""} | \`make 2\` |\n`).join("")}`,
  ]),
  ...["Step ", "Phase ", "JOB-"].map((prefix) => [
    `a heading's ${prefix}N`,
    "PLAN.md",
    (tasks) =>
      tasks
        .map(
          ([id, title, after]) =>
            `\n## ${prefix}${id}: ${title}\nStatus: todo\nVerify: \`make 2\`\n${after ? `Depends on: ${prefix}${after}\n` : ""}`,
        )
        .join(""),
  ]),
  [
    "names of tickets",
    "t",
    (tasks) =>
      Object.fromEntries(
        tasks.map(([id, title, after]) => [
          `t/todo/0${id}-${title}.md`,
          `# 0${id} — ${title}\n\nVerify: \`make 2\`\n${after ? `\n## Blocked by\n\n- #${after}\n` : ""}`,
        ]),
      ),
  ],
  [
    "front matter",
    "t",
    (tasks) =>
      Object.fromEntries(
        tasks.map(([id, title, after]) => [
          `t/${title}.md`,
          `---\nid: ${id}\nstatus: open\ndepends_on: [${after ?? ""}]\n---\n# ${title}\n\nVerify: \`make 2\`\n`,
        ]),
      ),
  ],
])("where both sides add a task with one id: %s", (_, path, written) => {
  const version = (...tasks) => backlog(path, written([[1, "One"], ...tasks]));
  const named = (merged) => {
    const { tasks } = parseBacklog(merged);
    const name = (id) => /[A-Za-z]+$/.exec(tasks.find((task) => task.id === id).title)[0];
    return tasks
      .map(
        ({ id, status, verify, dependsOn }) => `${id.at(-1)} ${name(id)} ${status} ${verify} <${dependsOn.map(name)}`,
      )
      .sort();
  };

  it("theirs moves with its Verify command and dependencies, and a later merge finds it there", () => {
    const theirs = version([2, "Theirs", 1]);
    const first = mergeBacklogs({ base: version(), ours: version([2, "Ours"]), theirs });
    expect(named(first.backlog)).toEqual(["1 One open make 2 <", "2 Ours open make 2 <", "3 Theirs open make 2 <One"]);

    const grown = version([2, "Theirs", 1], [3, "Later", 2]);
    const { id } = parseBacklog(grown).tasks.find(({ title }) => title.endsWith("Theirs"));
    const sides = { base: theirs, ours: first.backlog, theirs: withStatuses(grown, new Map([[id, "done"]])) };
    const second = mergeBacklogs(sides);
    expect(named(second.backlog).slice(1)).toEqual([
      "2 Ours open make 2 <",
      "3 Theirs done make 2 <One",
      "4 Later open make 2 <Theirs",
    ]);
    expect([...first.leftOut, ...second.leftOut]).toEqual([]);
    expect(mergeBacklogs({ ...sides, ours: second.backlog }).backlog).toEqual(second.backlog);
  });
});

it("says so where a new task cannot be brought whole", () => {
  const prd = (...more) => JSON.stringify([{ id: "a", title: "One", passes: false }, ...more]);
  const task = (title: string) => ({ id: "b", title, passes: false, verifyCommand: "make" });
  const { text, leftOut } = merge("prd.json", prd(), prd(task("Ours")), prd(task("Theirs")));
  expect(JSON.parse(text).map(({ title }) => title)).toEqual(["One", "Ours", "Theirs"]);
  expect(leftOut).toEqual(['"Theirs" is added without its Verify command and dependencies']);
});

it("merges a goal as text", () => {
  expect(merge("goal.md", "# Go\n\nFast.\n", "# Go far\n\nFast.\n", "# Go\n\nFaster.\n").text).toBe(
    "# Go far\n\nFaster.\n",
  );
});

const abc = (write: (letter: string, index: number) => string) => [..."abc"].map(write).join("");

it.each([
  backlog("TODO.md", "- [ ] Task a\n- [ ] Task b\n- [ ] Task c\n"),
  backlog("TODO.md", "# Plan\n\n1. [ ] T1 Task a\n2. [ ] T2 Task b\n\n## Later\n\n3. [ ] T3 Task c\n"),
  backlog("prd.json", JSON.stringify([..."abc"].map((x, n) => ({ id: `S-${n}`, title: `Task ${x}`, status: "todo" })))),
  backlog("prd.json", JSON.stringify([..."abc"].map((x, id) => ({ id, title: `Task ${x}`, status: "todo" })))),
  backlog("tasks.yaml", `tasks:\n${abc((x) => `  - title: Task ${x} # soon\n    status: todo\n`)}`),
  backlog("sprint-status.yaml", `development_status:\n${abc((x, n) => `  1-${n}-task-${x}: backlog\n`)}`),
  backlog(
    ".beads/issues.jsonl",
    abc((x) => `{"id":"k-${x}1","title":"Task ${x}","status":"open"}\n`),
  ),
  backlog(
    "prd.json",
    JSON.stringify({ ...[..."abc"].map((x, n) => ({ id: `M-${n}`, title: `Task ${x}`, status: "todo" })) }),
  ),
  backlog("PLAN.md", `| ID | Title | Status |\n|-|-|-|\n${abc((x, n) => `| B-${n} | Task ${x} | todo |\n`)}`),
  backlog(
    "PLAN.md",
    abc((x, n) => `## Step ${n}: Task ${x}\n**Status**: todo\n\n`),
  ),
  backlog(
    "todo.txt",
    abc((x) => `- Task ${x} [pending]\n`),
  ),
  backlog("t", Object.fromEntries([..."abc"].map((x, n) => [`t/todo/0${n}-${x}.md`, `# Task ${x}\n`]))),
  backlog(
    "t",
    Object.fromEntries([..."abc"].map((x, n) => [`t/${x}.md`, `---\nid: K-${n}\nstatus: open\n---\n# Task ${x}\n`])),
  ),
])("whatever two sandboxes do to $path, no status, task or note is lost (%#)", (base) => {
  const edits = fc.record({
    statuses: fc.array(fc.constantFrom("open", "done", "blocked"), { minLength: 5, maxLength: 5 }),
    added: fc.nat(2),
    noted: fc.nat(2),
  });
  const edited = (side: string, { statuses, added, noted }) => {
    const tasks = Array.from({ length: added }, (_, n) => ({ title: `Task ${side}${"x".repeat(n)}`, body: "" }));
    const grown = withTasks(withNote(base, parseBacklog(base).tasks[noted].id, `Said by ${side}`), tasks);
    return withStatuses(grown, new Map(parseBacklog(grown).tasks.map(({ id }, index) => [id, statuses[index]])));
  };
  const byTitle = (version) =>
    new Map(parseBacklog(version).tasks.map((task) => [/Task \w+/.exec(task.title)[0], task]));
  const holds = (left, right) => {
    const [ours, theirs] = [edited("ours", left), edited("theirs", right)];
    const merged = mergeBacklogs({ base, ours, theirs }).backlog;
    const [found, own, other] = [merged, ours, theirs].map(byTitle);
    expect(parseBacklog(merged).tasks).toHaveLength(3 + left.added + right.added);
    for (const [title, { status, body }] of found) {
      const sides = [own.get(title), other.get(title)];
      expect(status).toBe(["done", "blocked", "open"].find((best) => sides.some((task) => task?.status === best)));
      for (const note of sides.flatMap((task) => task?.body.match(/Said by \w+/) ?? [])) expect(body).toContain(note);
    }
    expect(mergeBacklogs({ base, ours: merged, theirs }).backlog).toEqual(merged);
  };
  fc.assert(fc.property(edits, edits, holds), { numRuns: 20 });
});
