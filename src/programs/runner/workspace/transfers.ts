import { PassThrough, type Readable } from "node:stream";
import { finished } from "node:stream/promises";
import type { Delivery, Inventory, Request } from "../../../wire/requests.js";
import { placedExtensions, placeExtensions } from "../extensions.js";
import { publishedCommit } from "../mounted.js";
import { lastRun } from "../runs.js";
import { advance } from "./advance.js";
import { resolve } from "./git.js";
import { receiveObjects, storedObjects } from "./lfs.js";
import { receive } from "./receive.js";
import { findRecord, lastGood, readRecord } from "./record.js";
import { repairRepository } from "./repair.js";
import { adopt, survey } from "./share.js";
import { receiveSubmodule } from "./submodules.js";

/** What the sandbox has from the host, so that only the rest is sent. */
export async function inventory(): Promise<Inventory> {
  const record = findRecord();
  const extensions = placedExtensions()?.hash;
  if (!record) return { extensions, lfs: [] };
  const { base, follows, submodules } = record;
  // A repository that the agent has ruined is restored when the next run starts.
  const [head, lfs] = await Promise.all([resolve("HEAD", [0, 1, 128]), storedObjects()]);
  return { extensions, lfs, published: publishedCommit(), workspace: { base, head, follows, submodules } };
}

export async function surveyTree(request: Extract<Request, { ask: "survey" }>) {
  const last = await lastRun();
  await repairRepository(lastGood(last && { number: last.run, good: last.state.good }));
  const resumes = last !== undefined && !last.state.ending;
  // The agent may have been interrupted with .gitignore changed.
  const ignored = [...new Set([...request.ignored, ...(resumes ? readRecord().held : [])])];
  return { uncommitted: await survey({ ...request, ignored }), resumes };
}

/** Takes in a request's stream. */
export async function takeDelivery(request: Delivery, socket: Readable): Promise<{ refused?: string }> {
  // Read through a stream of its own, as the socket has to stay open for the reply.
  const body = socket.pipe(new PassThrough());
  socket.on("error", (error) => body.destroy(error));
  try {
    if (request.ask === "receive") await receive(request, body);
    if (request.ask === "submodule") await receiveSubmodule(request, body);
    if (request.ask === "lfs") await receiveObjects(body);
    if (request.ask === "extensions") await placeExtensions(request.extensions, body);
    if (request.ask !== "advance" && request.ask !== "adopt") return {};
    const last = await lastRun();
    if (request.ask === "adopt") {
      const why = "your branch moved while it lay interrupted";
      if (last && !last.state.ending) last.append({ type: "run.finished", stopReason: "stopped", why });
      await adopt(request, body, last?.run ?? 0);
      return {};
    }
    if (last && !last.state.ending) return { refused: "its interrupted run has to end first" };
    return { refused: await advance(request, body, last?.run ?? 0) };
  } finally {
    // The sender listens only once it has been heard out.
    if (!body.destroyed) await finished(body.unpipe().resume());
  }
}
