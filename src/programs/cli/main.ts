import { constants } from "node:os";
import { hasCode } from "../../base/errors.js";
import { INTERRUPTED } from "./command.js";
import { showFailure } from "./failure.js";
import { Interrupted } from "./interrupt.js";
import { createProgram } from "./program.js";

// With its reader or its terminal gone, a command just leaves. A run goes on in its container.
for (const stream of [process.stdout, process.stderr]) {
  stream.on("error", (error) => {
    const isGone = hasCode(error, "EPIPE", "EIO") || stream === process.stderr;
    process.exit(isGone ? 128 + constants.signals.SIGPIPE : showFailure(error, false));
  });
}

const program = createProgram();
const fail = (error: unknown) => showFailure(error, program.opts().debug === true);
process.on("uncaughtException", (error) => process.exit(fail(error)));

program.parseAsync().catch((error: unknown) => {
  process.exitCode = error instanceof Interrupted ? INTERRUPTED : fail(error);
});
