import type { Emit } from "../base/progress.js";
import { connectDocker } from "./docker/docker-engine.js";
import type { Engine } from "./engine.js";

/** Connects to the engine that the environment names. This is the one place that chooses an implementation. */
export function connectEngine({ env, emit }: { env: NodeJS.ProcessEnv; emit: Emit }): Promise<Engine> {
  return connectDocker(env, emit);
}
