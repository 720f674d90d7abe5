import { expect, test } from "vitest";
import { declarationIn, hasCompletion } from "../../../src/run/completion-line.js";

const DONE = "<promise>DONE</promise>";

test.each([DONE, `All good.\n\n${DONE}\n`, `ok\r\n  ${DONE}  \r\n`, `\`\`\`\ncode\n\`\`\`\n${DONE}`])(
  "%j claims the task",
  (message) => {
    expect(declarationIn(message)).toEqual({ is: "done" });
  },
);

test.each([
  "",
  `I will not print ${DONE}`,
  `// ${DONE}`,
  `\`${DONE}\``,
  `The prompt asks for\n${DONE}\nbut I am not finished.`,
  `\`\`\`\n${DONE}\n\`\`\``,
  `~~~~\n~~~\n${DONE}`,
  "<promise>COMPLETE</promise>",
])("%j claims nothing", (message) => {
  expect(declarationIn(message)).toEqual({ is: "none" });
});

test("an agent can say why it is blocked", () => {
  expect(declarationIn("Hm.\n<promise>BLOCKED: no API key</promise>")).toEqual({ is: "blocked", why: "no API key" });
});

test("a completion line counts on a line of its own, outside a code block", () => {
  const lines = ["ALL DONE"];
  expect(hasCompletion("ALL DONE\nSummary: fine", lines, true)).toBe(true);
  expect(hasCompletion("ALL DONE\nSummary: fine", lines, false)).toBe(false);
  expect(hasCompletion("Not ALL DONE\n```\nALL DONE\n```", lines, true)).toBe(false);
});
