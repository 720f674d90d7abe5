import { oneLine } from "../../base/format.js";
import type { Progress } from "../../base/progress.js";
import { block, line } from "../../views/line.js";
import { tell, tellInPassing } from "./output.js";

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
