import { explain } from "../../base/errors.js";

// Each command loads only what it needs.
const commands: Record<string, () => Promise<void>> = {
  serve: async () => (await import("./server.js")).serve(),
  async export() {
    await (await import("./workspace/export.js")).exportWork(process.stdin, process.stdout);
    process.stdin.destroy();
  },
};

async function main(name = ""): Promise<void> {
  const command = commands[name];
  if (!command) throw new Error(`expected one of: ${Object.keys(commands).join(", ")}`);
  await command();
}

main(process.argv[2]).catch((error: unknown) => process.stderr.write(`${explain(error)}\n`, () => process.exit(1)));
