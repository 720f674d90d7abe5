import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { homedir } from "node:os";
import { join } from "node:path";
import * as z from "zod";
import { messageOf, UsageError } from "../../../base/errors.js";

const authSchema = z.object({ auth: z.string(), identitytoken: z.string(), registrytoken: z.string() }).partial();
const configSchema = z
  .object({
    currentContext: z.string(),
    auths: z.record(z.string(), authSchema).nullable(),
    credsStore: z.string(),
    credHelpers: z.record(z.string(), z.string()).nullable(),
  })
  .partial();

/** Where the `docker` command keeps its settings. */
export function clientFolder(env: NodeJS.ProcessEnv): string {
  return env.DOCKER_CONFIG || join(env.HOME || homedir(), ".docker");
}

export async function readClientConfig(env: NodeJS.ProcessEnv): Promise<z.infer<typeof configSchema>> {
  return (await readJson(join(clientFolder(env), "config.json"), configSchema)) ?? {};
}

export async function readJson<T>(path: string, schema: z.ZodType<T>): Promise<T | undefined> {
  if (!existsSync(path)) return undefined;
  try {
    return schema.parse(JSON.parse((await readFile(path, "utf8")).trim() || "{}"));
  } catch (error) {
    // A syntax error quotes the text around it, which may be a password.
    const detail = error instanceof SyntaxError ? "It is not JSON." : messageOf(error);
    throw new UsageError(`cannot read Docker's ${path}`, { detail });
  }
}
