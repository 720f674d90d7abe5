import type { Readable, Writable } from "node:stream";
import { ARCHIVE_OBJECTS, LFS_STORAGE, objectList, oidSchema } from "../../../wire/lfs.js";
import { isMounted } from "../mounted.js";
import { runTool } from "../process/tool.js";
import { git } from "./git.js";

export async function storedObjects(): Promise<string[]> {
  const argv = ["find", `${LFS_STORAGE}/objects`, "-type", "f", "-printf", "%f\\n"];
  const { stdout } = await runTool(argv, { accept: [0, 1] });
  return stdout
    .toString()
    .split("\n")
    .filter((name) => oidSchema.safeParse(name).success);
}

export async function receiveObjects(archive: Readable): Promise<void> {
  // Unpacked aside, since an object that is cut short would pass for a whole one.
  const incoming = `${LFS_STORAGE}/incoming`;
  await runTool(["rm", "-rf", incoming]);
  await runTool(["mkdir", "-p", incoming]);
  await runTool(["tar", "--extract", "--touch", "--ignore-zeros"], { cwd: incoming, input: archive });
  await runTool(["cp", "--recursive", "--link", "--remove-destination", `${incoming}/objects`, LFS_STORAGE]);
  await runTool(["rm", "-rf", incoming]);
  if (!isMounted()) await checkOutLfsFiles();
}

/** Missing objects are not an error here, because the receiver reports those that did not arrive. */
export async function sendObjects(oids: string[], output: Writable, signal: AbortSignal): Promise<void> {
  await runTool(ARCHIVE_OBJECTS, { input: objectList(oids), output, accept: [0, 1, 2], signal });
}

/** The runner's git checks out pointers, so that it never tries a download. This puts in the content that is here. */
export async function checkOutLfsFiles(): Promise<void> {
  if ((await storedObjects()).length > 0) await git(["lfs", "checkout"], { env: { GIT_LITERAL_PATHSPECS: "0" } });
}
