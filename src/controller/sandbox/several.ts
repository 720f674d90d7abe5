import type { Emit } from "../../base/progress.js";
import { connectEngine } from "../../engines/connect.js";
import { openRepository } from "../../git/repository.js";
import type { SandboxWork, Target } from "../api/results.js";
import type { Outcome } from "../api/types.js";
import { warnOfElsewhere } from "./elsewhere.js";
import type { Context } from "./sandbox.js";

/** Acts on the sandboxes in turn, and yields what came of each. One that fails does not hold back the others. */
export async function* onEach(
  context: Context,
  chosen: string[] | "all",
  act: (target: Target) => Promise<SandboxWork>,
): AsyncGenerator<Outcome> {
  // A missing repository or engine is one failure, and not one for each name.
  const repository = await openRepository(context.cwd);
  const engine = await connectEngine(context);
  const existing = (await engine.list(repository.id)).map(({ identity }) => identity.name);
  if (chosen === "all") await warnOfElsewhere(engine, repository, context.emit);
  for (const name of chosen === "all" ? existing : new Set(chosen)) {
    const emit: Emit = (progress) =>
      context.emit(progress.type === "warning" ? { ...progress, text: `${name}: ${progress.text}` } : progress);
    yield await act({ ...context, name, emit }).catch((cause: unknown) => {
      return { name, error: cause instanceof Error ? cause : new Error(String(cause)) };
    });
  }
}
