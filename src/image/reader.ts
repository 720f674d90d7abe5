import { createHash } from "node:crypto";
import { readFile } from "node:fs/promises";
import { assetPath } from "../assets.js";
import { contextFile } from "./data.js";
import type { ImagePlan } from "./plan.js";

/** An image that can read any sandbox's volumes. No config goes into it, so a broken one does not stand in the way. */
export async function planReaderImage(): Promise<ImagePlan> {
  const dockerfile = await readFile(assetPath("images/reader/Dockerfile"));
  return {
    tag: `sandbox-reader:${createHash("sha256").update(dockerfile).digest("hex").slice(0, 16)}`,
    title: "reader",
    labels: { "sandbox.format": "1" },
    files: [contextFile("Dockerfile", dockerfile)],
  };
}
