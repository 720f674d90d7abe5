import { isTicketFile } from "../../../backlog/files/index.js";
import { decodeFiles, encodeFiles } from "../../../wire/merge-inputs.js";
import { AGENT_HOME } from "../../../wire/paths.js";
import { assertMountNotHalted } from "../mounted.js";
import type { Input, Output } from "../operations.js";
import { runTool } from "../process/tool.js";
import { readFiles, removeFiles, writeFiles } from "../workspace/files.js";
import { readRecord, restsOn, saveRecord } from "../workspace/record.js";
import { holdUntracked } from "../workspace/sent.js";
import type { Context } from "./context.js";

// A worker's copy of the backlog, which its agent may edit.

export async function holdBacklog(_: Context, { path, files }: Input<"holdBacklog">): Promise<void> {
  saveRecord({ ...readRecord(), backlog: path });
  await holdUntracked(files, restsOn(), path);
}

export async function readBacklog(_: Context, input: Input<"readBacklog">): Promise<Output<"readBacklog">> {
  return { files: encodeFiles(await filesOf(input)) };
}

export async function writeBacklog(_: Context, input: Input<"writeBacklog">): Promise<void> {
  assertMountNotHalted();
  const [wanted, found] = [decodeFiles(input.files), await filesOf(input)];
  const due = [...wanted].filter(([path, content]) => !found.get(path)?.equals(content));
  await writeFiles(due.map(([path, content]) => ({ path, content, executable: input.executable.includes(path) })));
  await removeFiles([...found.keys()].filter((path) => !wanted.has(path)));
}

export async function copyBacklog(_: Context, { path }: Input<"copyBacklog">): Promise<Output<"copyBacklog">> {
  const copy = `${AGENT_HOME}/refused-backlog-${Date.now()}`;
  const { code } = await runTool(["cp", "-R", "--", path, copy], { accept: [0, 1] });
  return code === 0 ? { copy } : {};
}

async function filesOf({ path, isFile }: Input<"readBacklog">): Promise<Map<string, Buffer>> {
  const found = [...(await readFiles(path))].filter(([name]) => (isFile ? name === path : isTicketFile(name)));
  return new Map(isFile && found.length === 0 ? [[path, Buffer.alloc(0)]] : found);
}
