import { stripVTControlCharacters } from "node:util";
import { hidePasswords } from "../../../image/network.js";

export type BuildLine = { type: "step"; step: number; steps: number; text: string } | { type: "output"; text: string };

const LINE_CAP = 4000;
const STEP = /^Step (\d+)\/(\d+) : (.*)$/;
const BUILDER_CHATTER = /^( ---> |Successfully (built|tagged) ).*|( ---> Removed|Removing) intermediate container \w+$/;

/** The builder's output as steps and whole, harmless lines. */
export async function* readBuildOutput(pieces: AsyncIterable<string>): AsyncGenerator<BuildLine> {
  let rest = "";
  try {
    for await (const piece of pieces) {
      const lines = (rest + piece).split(/[\r\n]/);
      rest = (lines.pop() ?? "").slice(0, LINE_CAP);
      yield* lines.flatMap(classify);
    }
  } finally {
    // A failing program's last words may have no line end.
    yield* classify(rest);
  }
}

function classify(raw: string): BuildLine[] {
  const plain = stripVTControlCharacters(raw.slice(0, LINE_CAP)).replace(/\p{Cc}/gu, " ");
  const text = hidePasswords(plain).replace(BUILDER_CHATTER, "").trimEnd();
  if (text === "") return [];
  const [, step, steps, instruction] = STEP.exec(text) ?? [];
  if (instruction === undefined) return [{ type: "output", text }];
  return [{ type: "step", step: Number(step), steps: Number(steps), text: summarize(instruction) }];
}

/** What an installing step installs says more than its options do. */
function summarize(instruction: string): string {
  const [, program, words] = /^RUN .*?\b(apt-get|npm) install ([^&]*)/.exec(instruction) ?? [];
  if (words === undefined) return instruction.replace(/\s+/g, " ");
  const isPackage = (word: string) => (program === "npm" ? /.@\d/ : /^[a-z0-9]/).test(word);
  return `${program} install ${words.split(/\s+/).filter(isPackage).join(" ")}`;
}
