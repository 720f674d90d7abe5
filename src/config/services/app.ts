import { existsSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import type { Repository } from "../../git/repository.js";
import { type Definition, unlessInvalid } from "./definition.js";
import { mountedPaths } from "./mounts.js";

/** `isCertain` is false where the service only looks like a part of the app, so that the user may still ask for it. */
export type AppPart = { why: string; isCertain: boolean };

const MANIFESTS = [
  ...["package.json", "composer.json", "pyproject.toml", "requirements.txt", "go.mod"],
  ...["Gemfile", "Cargo.toml", "pom.xml", "build.gradle", "build.gradle.kts"],
];

/** The services that are there to run the project's own code, which the agent does itself. */
export function findAppParts(all: Definition[], repository: Repository): Map<Definition, AppPart> {
  const builders = all.filter((service) => service.has("build"));
  const partOf = (service: Definition): AppPart | undefined => {
    if (service.has("build")) return { why: "it is built from the project", isCertain: true };
    const paths = unlessInvalid(() => mountedPaths(service, repository)) ?? [];
    if (paths.includes(".")) return { why: "it mounts the whole repository", isCertain: true };
    const image = imageIfValid(service);
    const builder = image && builders.find((other) => imageIfValid(other) === image);
    if (builder) return { why: `it has the image that ${builder.name} builds`, isCertain: false };
    const code = paths.find((path) => MANIFESTS.some((name) => existsSync(join(repository.root, path, name))));
    return code ? { why: `it mounts the project's code in ${code}`, isCertain: false } : undefined;
  };
  return new Map(
    all.flatMap((service) => {
      const part = partOf(service);
      return part ? [[service, part]] : [];
    }),
  );
}

function imageIfValid(service: Definition): string | undefined {
  return unlessInvalid(() => service.last("image", z.string()))?.replace(/:latest$/, "");
}
