import { explain } from "../../base/errors.js";
import { serveReader } from "./server/reader.js";
import { serve } from "./server/serve.js";
import { stoppedHandlers } from "./server/stopped-handlers.js";
import { version1Handlers } from "./server/version-1.js";

const commands: Record<string, () => Promise<void>> = {
  serve: () => serve({ isCoordinator: true }),
  member: () => serve({ isCoordinator: false }),
  read: () => serveReader(stoppedHandlers),
  bridge: () => serveReader(version1Handlers),
};

async function main(name = ""): Promise<void> {
  const command = commands[name];
  if (!command) throw new Error(`expected one of: ${Object.keys(commands).join(", ")}`);
  await command();
}

main(process.argv[2]).catch((error: unknown) => process.stderr.write(`${explain(error)}\n`, () => process.exit(1)));
