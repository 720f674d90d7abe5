import { createHash } from "node:crypto";
import { readdir } from "node:fs/promises";
import { basename, join } from "node:path";
import { UsageError } from "../base/errors.js";
import { size } from "../base/format.js";
import { sha256 } from "../base/hash.js";
import { formatRule, parseRule } from "../egress/rule.js";
import { contextFile, isLayerFile } from "../image/data.js";
import { type Layer, parseLayer, part } from "../image/layers.js";
import { type Located, locate, readLocated, relativeTo, type Tree } from "./paths.js";

const MAX_BYTES = 64 * 2 ** 20;
const MAX_FILES = 1000;

/** `toApprove` has a line for each thing that the user must approve, and `files` the paths of all that goes in. */
export type OwnLayer = { layer: Layer; toApprove: string[]; files: string[] };

export function isOwnLayer(name: string): boolean {
  return name.startsWith("./");
}

/** Reads a layer's folder, or a lone Dockerfile. The bytes that are hashed for approval are those that get built. */
export async function readOwnLayer(tree: Tree, given: string): Promise<OwnLayer> {
  const at = await locate(tree, given, "layers");
  if (!at) throw new UsageError(`layers: ${JSON.stringify(given)} does not exist`);
  const files = at.isFolder
    ? await readFolder(tree, at)
    : [contextFile("Dockerfile", await readLocated(tree, at, MAX_BYTES))];
  if (!files.some(({ name }) => name === "layer.yaml" || name === "Dockerfile")) {
    throw new UsageError(`layers: ${JSON.stringify(given)} has neither a layer.yaml nor a Dockerfile`);
  }
  const layer = parseLayer(nameOf(at), at.path, files);
  checkFragment(layer.fragment, at.isFolder ? `${at.path}/Dockerfile` : at.path);

  const hash = createHash("sha256");
  for (const file of files) hash.update(`\0${file.name}\0${Buffer.byteLength(file.content)}\0`).update(file.content);
  const digest = hash.digest("hex").slice(0, 32);
  return {
    layer: { ...layer, fragment: layer.fragment && `${layer.fragment}\n\n${await part("own-end")}` },
    files: at.isFolder ? files.map(({ name }) => join(at.real, name)) : [at.real],
    toApprove: [
      `run the build steps in ${JSON.stringify(at.real)}, as root and with the engine's network and your HTTPS_PROXY (SHA-256 ${digest})`,
      ...layer.hosts.map((host) => `allow ${formatRule(parseRule(host))}`),
    ],
  };
}

/** It names a build stage, so it must be plain, and differ from every other layer's. */
function nameOf({ real }: Located): string {
  const plain = basename(real)
    .toLowerCase()
    .replace(/[^a-z0-9]+/g, "-");
  return `${plain.replace(/^-|-$/g, "") || "layer"}-${sha256(real).slice(0, 4)}`;
}

async function readFolder(tree: Tree, at: Located) {
  const folder = join(tree.root, at.real);
  const entries = (await readdir(folder, { recursive: true, withFileTypes: true })).filter(isLayerFile);
  const tooLarge = new UsageError(`the layer ${at.path} has more than ${MAX_FILES} files or ${size(MAX_BYTES)}`, {
    remedy: "Give the layer a folder of its own.",
  });
  if (entries.length > MAX_FILES) throw tooLarge;
  const files = [];
  let bytes = 0;
  for (const name of entries.map((entry) => relativeTo(folder, join(entry.parentPath, entry.name))).sort()) {
    const file = await locate(tree, join(at.real, name), "layers");
    if (!file || file.path !== file.real) {
      throw new UsageError(`${at.path}/${name} is a symbolic link`, { remedy: "A layer needs the file itself." });
    }
    if (/^(network\/|\.dockerignore$)/.test(name)) {
      throw new UsageError(`${at.path}/${name}: the build has its own use for that name`, { remedy: "Rename it." });
    }
    bytes += file.size;
    if (bytes > MAX_BYTES) throw tooLarge;
    files.push(contextFile(name, await readLocated(tree, file, MAX_BYTES)));
  }
  return files;
}

function checkFragment(fragment: string, path: string): void {
  const instructions = fragment.replace(/^\s*#.*\n/gm, "").replace(/\\[ \t]*\r?\n/g, " ");
  if (/^\s*FROM\s/im.test(instructions)) {
    throw new UsageError(`${path} has a FROM line, but its steps are added to the template's image`, {
      remedy: "Delete the line. To take files from another image: COPY --from=IMAGE",
    });
  }
  if (/\\\s*$/.test(fragment)) throw new UsageError(`${path} ends in the middle of a line, after a backslash`);
}
