import { once } from "node:events";
import { createInterface } from "node:readline";
import { styleText } from "node:util";
import { oneLine } from "../../base/format.js";
import { harmless, harmlessJson } from "../../base/harmless.js";
import type { Progress } from "../../base/progress.js";
import { block, type Line, line, plainText } from "../../views/line.js";

const STYLES = { heading: "bold", quiet: "dim", bad: "red", good: "green", warning: "yellow" } as const;
const ERASE = "\r\x1b[K";
const ERASE_ROW_ABOVE = "\x1b[A\x1b[K";

/** The output whose cursor stands on a passing line. Both outputs may be the same terminal. */
let passingOn: NodeJS.WriteStream | undefined;

/** The rows that stay below all else on the terminal, each as it is written. The cursor stands under the last. */
let liveRows: string[] = [];

function hasColour(stream: NodeJS.WriteStream): boolean {
  const { NO_COLOR, FORCE_COLOR, TERM } = process.env;
  return !NO_COLOR && (FORCE_COLOR ? FORCE_COLOR !== "0" : stream.isTTY === true && TERM !== "dumb");
}

function canOverwrite(stream: NodeJS.WriteStream): boolean {
  return stream.isTTY === true && hasColour(stream);
}

/** All text passes through `plainText` or `harmless` here, so that no agent or task can steer the terminal. */
function render(stream: NodeJS.WriteStream, line: Line): string {
  const plain = plainText(line);
  const text = line.tone && hasColour(stream) ? styleText(STYLES[line.tone], plain, { validateStream: false }) : plain;
  // With wrapping off, a long line stays on one row, whatever the width of its characters.
  return line.isPassing && canOverwrite(stream) ? `\x1b[?7l${text}\x1b[?7h` : `${text}\n`;
}

export function canShowLiveRows(): boolean {
  return canOverwrite(process.stdout) && process.stdout.rows > 2;
}

/** Replaces the rows at the bottom of the terminal. All other output scrolls above them. */
export function showLiveRows(lines: Line[]): void {
  const { stdout } = process;
  // A row that has scrolled off the screen could not be erased.
  const fitting = lines.slice(0, Math.max(0, stdout.rows - 2));
  const rows = fitting.map((line) => `${render(stdout, { ...line, isPassing: true })}\n`);
  if (rows.join("") === liveRows.join("")) return;
  passingOn?.write(ERASE);
  passingOn = undefined;
  stdout.write(eraseLiveRows() + rows.join(""));
  liveRows = rows;
}

function eraseLiveRows(): string {
  return ERASE + ERASE_ROW_ABOVE.repeat(liveRows.length);
}

function write(stream: NodeJS.WriteStream, text: string): boolean {
  if (text === "") return true;
  if (liveRows.length > 0) {
    process.stdout.write(eraseLiveRows());
    const hasRoom = stream.write(text.endsWith("\n") ? text : `${text}\n`);
    process.stdout.write(liveRows.join(""));
    return hasRoom;
  }
  passingOn?.write(ERASE);
  passingOn = text.endsWith("\n") || !canOverwrite(stream) ? undefined : stream;
  return stream.write(text);
}

/** Results. Waiting for this holds a long replay back while the reader is slow. */
async function writeResult(text: string): Promise<void> {
  if (!write(process.stdout, text)) await once(process.stdout, "drain");
}

export function print(lines: Line[]): Promise<void> {
  return writeResult(lines.map((line) => render(process.stdout, line)).join(""));
}

export function printText(text: string): Promise<void> {
  return writeResult(harmless(text));
}

export function printJson(value: unknown): Promise<void> {
  return writeResult(`${harmlessJson(value, 2)}\n`);
}

export function printJsonLine(value: unknown): Promise<void> {
  return writeResult(`${harmlessJson(value)}\n`);
}

/** Progress, warnings and errors. */
export function tell(lines: Line[]): void {
  write(process.stderr, lines.map((line) => render(process.stderr, line)).join(""));
}

/** On a terminal, a line that the next one replaces. Elsewhere, nothing. */
function tellInPassing(text: string): void {
  if (canOverwrite(process.stderr)) tell([{ text, tone: "quiet", isPassing: true }]);
}

process.on("exit", () => passingOn?.write("\n"));

/** The `Emit` of every command. */
export function showProgress(progress: Progress): void {
  if (progress.type === "build.output") tellInPassing(`  ${progress.text}`);
  else if (progress.type === "build.step") {
    const { image, step, steps, text } = progress;
    tell([line(`building the ${image} image, step ${step} of ${steps}: ${oneLine(text, 60)}`)]);
  } else if (progress.type === "info") tell(block(progress.text, ""));
  else tell(hanging(`warning: ${progress.text}`));
}

function hanging(text: string) {
  const [first = "", ...rest] = text.split("\n");
  return [line(first, "warning"), ...block(rest.join("\n"), "  ")];
}

export function canAsk(): boolean {
  return process.stdin.isTTY === true && process.stderr.isTTY === true;
}

/** No is the default. */
export async function confirm(question: string): Promise<boolean> {
  return /^y(es)?$/i.test((await ask(`${question} [y/N] `)).trim());
}

/** Ctrl-C and Ctrl-D give an empty answer. */
function ask(question: string): Promise<string> {
  const prompt = createInterface({ input: process.stdin, output: process.stderr });
  return new Promise<string>((resolve) => {
    prompt.on("close", () => resolve("")).question(question, resolve);
  }).finally(() => prompt.close());
}
