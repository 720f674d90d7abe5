import { tarStream } from "../../../base/archive.js";
import { explain, SandboxError } from "../../../base/errors.js";
import { list } from "../../../base/format.js";
import type { FoundExtensions } from "../../../config/extensions.js";
import type { Sandbox } from "../sandbox.js";
import { upload } from "./upload.js";

/** Copies in the user's skills and plugins, if they differ from those of the hash `placed`. A run can go without. */
export async function sendExtensions(sandbox: Sandbox, found: FoundExtensions, placed: string | undefined) {
  const { extensions, members, names, warnings } = found;
  for (const text of warnings) sandbox.emit({ type: "warning", text });
  if (placed ? placed === extensions.hash : members.length === 0) return;
  try {
    await upload(sandbox, "extensions", { extensions }, tarStream(members));
  } catch (error) {
    if (!(error instanceof SandboxError)) throw error;
    return sandbox.emit({ type: "warning", text: `your skills and plugins were not copied in: ${explain(error)}` });
  }
  if (names.length > 0) sandbox.emit({ type: "info", text: `copied in your skills and plugins: ${list(names, 8)}` });
}
