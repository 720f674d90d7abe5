import { UsageError } from "../base/errors.js";
import type { Emit } from "../base/progress.js";
import { chooseEngine } from "../config/engine.js";
import { connectDocker, connectPodman } from "./docker/docker-engine.js";
import type { Engine } from "./engine.js";

/** Connects to the engine that the user has chosen. This is the one place that picks an implementation. */
export async function connectEngine({ env, emit }: { env: NodeJS.ProcessEnv; emit: Emit }): Promise<Engine> {
  const { name, cluster } = await chooseEngine(env);
  if (name === "docker") return connectDocker(env, emit);
  if (name === "podman") return connectPodman(env, emit);
  const { connectKubernetes } = await import("./kubernetes/kubernetes-engine.js");
  return connectKubernetes(env, cluster, emit);
}

/** Does the same for something that has to build images, and refuses an engine that builds none. */
export async function connectBuilder(options: Parameters<typeof connectEngine>[0], what: string): Promise<Engine> {
  const engine = await connectEngine(options);
  if (!engine.buildsNoImage) return engine;
  throw new UsageError(`${what} has to build images, which ${engine.name} cannot do`, {
    remedy: "Run this command with --engine docker.",
  });
}
