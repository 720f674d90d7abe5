import { createInterface } from "node:readline";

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
