import { parseArgs } from "node:util";
import { explain } from "../src/base/errors.js";
import type { Part, Row } from "./part.js";
import { PARTS } from "./parts/index.js";
import { isMet, table } from "./table.js";

const USAGE = `Usage: npm run bench -- [PART... | all] [--rounds N] [--record]

${PARTS.map(({ name, about, isLong }) => `  ${name.padEnd(17)}${about}${isLong ? " (only when named)" : ""}`).join("\n")}

--record writes the figures into docs/internals/performance.md. The exit status is 1 if a part fails or misses a target.`;

const cleanUps: (() => Promise<unknown>)[] = [];

async function cleanUp(): Promise<void> {
  for (let next = cleanUps.pop(); next; next = cleanUps.pop()) await next().catch(fail);
}

function fail(error: unknown): void {
  console.error(explain(error));
  process.exitCode = 1;
}

async function measure(part: Part, rounds: number): Promise<Row[]> {
  console.error(`${part.name}: ${part.about}`);
  try {
    return await part.run({ rounds, defer: (action) => void cleanUps.push(action) });
  } catch (error) {
    fail(error);
    return [];
  } finally {
    await cleanUp();
  }
}

function readArguments() {
  const { values, positionals: names } = parseArgs({
    allowPositionals: true,
    options: { rounds: { type: "string", default: "5" }, record: { type: "boolean" }, help: { type: "boolean" } },
  });
  const unknown = names.find((name) => name !== "all" && !PARTS.some((part) => part.name === name));
  if (unknown) throw new Error(`there is no part "${unknown}"`);
  if (!/^[1-9]\d*$/.test(values.rounds)) throw new Error("--rounds must be a whole number, 1 or more");
  const isChosen = ({ name, isLong }: Part) => (names.length ? names.includes(name) || names.includes("all") : !isLong);
  return { ...values, rounds: Number(values.rounds), parts: PARTS.filter(isChosen) };
}

async function main({ help, record, rounds, parts }: ReturnType<typeof readArguments>): Promise<void> {
  if (help) return console.log(USAGE);
  process.once("SIGINT", () => cleanUp().finally(() => process.exit(130)));
  const results = new Map<string, Row[]>();
  for (const part of parts) {
    const rows = await measure(part, rounds);
    if (rows.length > 0) results.set(part.name, rows);
  }
  const rows = [...results.values()].flat();
  console.log(table(rows));
  if (record) await (await import("./record.js")).record(results);
  if (!rows.every(isMet)) process.exitCode = 1;
}

try {
  main(readArguments()).catch(fail);
} catch (error) {
  console.error(`${explain(error)}\n\n${USAGE}`);
  process.exitCode = 2;
}
