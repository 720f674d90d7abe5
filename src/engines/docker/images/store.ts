import type { ImageStore } from "../../engine.js";
import type { DockerClient } from "../client/connection.js";
import { listImages, nameOf, tagImage } from "../client/registry.js";
import { FORMAT, LABEL } from "../labels.js";
import { findUnusedImages } from "../leftovers.js";
import { isUpToDate, makeImage } from "./build.js";
import { obtainImage, referenceOf, shareImage } from "./registry.js";

export function imageStore(client: DockerClient): ImageStore {
  return {
    isUpToDate: (plan, emit) => isUpToDate(client, plan, emit),
    ensure: (plan, source, emit) => obtainImage(client, plan, source, emit),
    build: (plan, options, emit) => makeImage(client, plan, options, emit),
    push: (plan, repository, emit) => shareImage(client, plan, repository, emit),
    unused: () => findUnusedImages(client),
    async nameIn(repository, plan) {
      const reference = await referenceOf(client, plan, repository);
      await tagImage(client, plan.tag, reference);
      return nameOf(reference);
    },
    async list() {
      const all = await listImages(client, { [LABEL.format]: FORMAT });
      return all.filter(({ names }) => names.length > 0).sort((a, b) => b.created - a.created);
    },
  };
}
