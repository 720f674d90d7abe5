import { StringDecoder } from "node:string_decoder";
import { stripVTControlCharacters } from "node:util";
import { hidePasswords } from "../../../image/network.js";
import type { Status } from "../client/buildkit/messages.js";

/**
 * What a builder says, as steps and whole, harmless lines. BuildKit runs steps side by side, so it names the `vertex`
 * that each is about, and the one that failed.
 */
export type BuildLine = { vertex?: string } & (
  | { type: "step"; step: number; steps: number; text: string }
  | { type: "output"; text: string }
  | { type: "failure" }
);

const LINE_CAP = 4000;

/** Docker's, and then Podman's, which counts the steps of each stage apart. */
const STEP = /^(?:Step|(?:\[\d+\/\d+\] )?STEP) (\d+)\/(\d+) ?: (.*)$/;
const BUILDER_CHATTER =
  /^( ?-+> |Successfully (built|tagged) |(\[\d+\/\d+\] )?COMMIT ).*|( ---> Removed|Removing) intermediate container \w+$/;

/** Reads the text of the classic builder, or of Podman's. */
export async function* readBuildOutput(pieces: AsyncIterable<string>): AsyncGenerator<BuildLine> {
  const splitter = textSplitter();
  try {
    for await (const piece of pieces) yield* splitter.push(piece).flatMap(classify);
  } finally {
    // A failing program's last words may have no line end.
    yield* splitter.push("\n").flatMap(classify);
  }
}

function classify(line: string): BuildLine[] {
  const text = line.replace(BUILDER_CHATTER, "").trimEnd();
  if (text === "") return [];
  const [, step, steps, instruction] = STEP.exec(text) ?? [];
  if (instruction === undefined) return [{ type: "output", text }];
  return [{ type: "step", step: Number(step), steps: Number(steps), text: summarize(instruction) }];
}

/** Such as "[npm-base 2/3] COPY a b". The builder's own work has no numbers. */
const STEP_VERTEX = /^\[[^\]]*\d+\/\d+\] (.*)$/s;

/** Reads BuildKit's news. It announces every step before it starts one, and they are numbered here as they start. */
export async function* readBuildKitStatus(statuses: AsyncIterable<Status>): AsyncGenerator<BuildLine> {
  const [steps, started, transfers] = [new Set<string>(), new Set<string>(), new Set<string>()];
  const logs = new Map<string, { decoder: StringDecoder; splitter: ReturnType<typeof textSplitter> }>();
  const output = (vertex: string, bytes: Uint8Array): BuildLine[] => {
    const log = logs.get(vertex) ?? { decoder: new StringDecoder(), splitter: textSplitter() };
    logs.set(vertex, log);
    const lines = log.splitter.push(log.decoder.write(Buffer.from(bytes)));
    return lines.filter(Boolean).map((text) => ({ type: "output", vertex, text }));
  };
  let failed: string | undefined;
  try {
    for await (const status of statuses) {
      for (const { digest, name } of status.vertexes) if (STEP_VERTEX.test(name)) steps.add(digest);
      for (const { digest: vertex, name, started: time, error } of status.vertexes) {
        // One step's failure cancels those that run beside it.
        if (error && !error.endsWith("context canceled")) failed ??= vertex;
        if (time.length === 0 || !steps.has(vertex) || started.has(vertex)) continue;
        const text = summarize(cleanLine(name.replace(STEP_VERTEX, "$1")));
        yield { type: "step", vertex, step: started.add(vertex).size, steps: steps.size, text };
      }
      for (const { id, vertex } of status.transfers) {
        if (!transfers.has(id)) yield { type: "output", vertex, text: cleanLine(id) };
        transfers.add(id);
      }
      for (const { vertex, text } of status.logs) yield* output(vertex, text);
    }
  } finally {
    for (const vertex of logs.keys()) yield* output(vertex, Buffer.from("\n"));
    if (failed) yield { type: "failure", vertex: failed };
  }
}

function textSplitter() {
  let rest = "";
  return {
    push(piece: string): string[] {
      const lines = (rest + piece).split(/[\r\n]/);
      rest = (lines.pop() ?? "").slice(0, LINE_CAP);
      return lines.map(cleanLine);
    },
  };
}

function cleanLine(line: string): string {
  return hidePasswords(stripVTControlCharacters(line.slice(0, LINE_CAP)).replace(/\p{Cc}/gu, " ")).trimEnd();
}

/** What an installing step installs says more than its options do. */
function summarize(instruction: string): string {
  const [, program, words] = /^RUN .*?\b(apt-get|npm) install ([^&]*)/.exec(instruction) ?? [];
  if (words === undefined) return instruction.replace(/\s+/g, " ");
  const isPackage = (word: string) => (program === "npm" ? /.@\d/ : /^[a-z0-9]/).test(word);
  return `${program} install ${words.split(/\s+/).filter(isPackage).join(" ")}`;
}
