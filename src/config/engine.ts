import * as z from "zod";
import { decodeText } from "../backlog/files/text.js";
import { UsageError } from "../base/errors.js";
import { parseSettings } from "./parse.js";
import { readUserFile } from "./user-file.js";
import { describeValue, listOf, memory, text, whole, word } from "./values.js";

export const ENGINE_NAMES = ["docker", "podman", "kubernetes"] as const;
export const engineNameSchema = z.enum(ENGINE_NAMES);

const objectName = word.refine(
  (name) => /^[a-z0-9]([a-z0-9.-]{0,251}[a-z0-9])?$/.test(name),
  "expected a name in lower-case letters, digits, hyphens and dots",
);

const tolerationSchema = z.strictObject({
  key: word,
  operator: z.enum(["Equal", "Exists"]),
  value: text,
  effect: z.enum(["NoSchedule", "PreferNoSchedule", "NoExecute"]),
  tolerationSeconds: whole(0, 2 ** 31),
});

const clusterSchema = z.strictObject({
  context: text,
  namespace: objectName,
  storageClass: objectName,
  storageSize: memory,
  nodeSelector: z.record(z.string(), text),
  tolerations: listOf(tolerationSchema.partial()),
  imagePullSecrets: listOf(objectName),
});

/** The keys that say where sandboxes run. Whoever chooses that gets the credentials, so a project's file may not. */
export function engineKeys(isUsersOwn: boolean) {
  const message = "a project cannot choose where it runs. Put this key in your own ~/.config/sandbox/config.yaml";
  return {
    engine: engineNameSchema.refine(() => isUsersOwn, message),
    kubernetes: clusterSchema.partial().refine(() => isUsersOwn, message),
  };
}

/** The engine that SANDBOX_ENGINE or else the user's own config names, and the settings for a cluster. */
export async function chooseEngine(env: NodeJS.ProcessEnv) {
  const given = env.SANDBOX_ENGINE ? engineNameSchema.safeParse(env.SANDBOX_ENGINE.trim().toLowerCase()) : undefined;
  if (given && !given.success) {
    const got = describeValue(env.SANDBOX_ENGINE);
    throw new UsageError(`SANDBOX_ENGINE: expected one of ${ENGINE_NAMES.join(", ")}, and got ${got}`);
  }
  const own = given && given.data !== "kubernetes" ? {} : await readOwnKeys(env);
  return { name: given?.data ?? own.engine ?? "docker", cluster: own.kubernetes ?? {} };
}

const ownKeysSchema = z.object(engineKeys(true)).partial();

/** A mistake elsewhere in the file must not keep `fetch` or `rm` from working, so only these keys are checked. */
async function readOwnKeys(env: NodeJS.ProcessEnv): Promise<z.infer<typeof ownKeysSchema>> {
  const { path, bytes } = await readUserFile(env);
  if (!bytes || !/^[^#\n]*\b(engine|kubernetes)\W*:/m.test(decodeText(bytes, path))) return {};
  return parseSettings(bytes, path, ownKeysSchema);
}
