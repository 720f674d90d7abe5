import { readFileSync } from "node:fs";
import { sha256 } from "../../../src/base/hash.js";
import { contextFile } from "../../../src/image/data.js";
import { build, ensureTemplate } from "../../support/build-images.js";

const read = (name: string) => readFileSync(new URL(name, import.meta.url), "utf8");

/** The tags of images with real Redis, Memcached and Postgres, which are built if they are missing. */
export async function serviceImages() {
  const dockerfile = read("Dockerfile").replace("PHP_IMAGE", await ensureTemplate("php-8.4"));
  const entrypoint = { ...contextFile("postgres-entrypoint", read("postgres-entrypoint")), mode: 0o755 };
  const tags = {};
  for (const stage of ["redis", "memcached", "postgres"]) {
    const tag = `sandbox-test/${stage}:${sha256(dockerfile + entrypoint.content).slice(0, 12)}`;
    const files = [contextFile("Dockerfile", `${dockerfile}\nFROM ${stage}\n`), entrypoint];
    tags[stage] = await build({ tag, title: stage, labels: {}, files });
  }
  return tags;
}
