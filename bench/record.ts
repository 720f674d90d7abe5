import { readFile, writeFile } from "node:fs/promises";
import { cpus, loadavg, totalmem, type } from "node:os";
import { assetPath } from "../src/assets.js";
import { describeEngine } from "../src/engines/docker/client/info.js";
import { engine } from "../tests/support/docker.js";
import type { Row } from "./part.js";
import { table } from "./table.js";

const PAGE = assetPath("docs/internals/performance.md");

/** Replaces what stands between `<!-- NAME -->` and `<!-- end -->` on the page, for each part and for the machine. */
export async function record(results: Map<string, Row[]>): Promise<void> {
  const blocks = [["machine", await describeMachine()], ...[...results].map(([name, rows]) => [name, table(rows)])];
  let page = await readFile(PAGE, "utf8");
  for (const [name, text] of blocks) {
    const place = new RegExp(`(?<=<!-- ${name} -->\\n)[^]*?(?=<!-- end -->)`);
    if (!place.test(page)) throw new Error(`docs/internals/performance.md has no place marked <!-- ${name} -->`);
    page = page.replace(place, () => `${text}\n`);
  }
  await writeFile(PAGE, page);
}

async function describeMachine(): Promise<string> {
  const { version } = await describeEngine(engine);
  const hardware = `${cpus().length} cores (${cpus()[0]?.model}) and ${Math.round(totalmem() / 2 ** 30)} GiB`;
  const software = `${type()}, Docker ${version} and Node ${process.versions.node}`;
  return `Measured on ${hardware}, with ${software}. The load average was ${loadavg()[2]?.toFixed(1)}.`;
}
