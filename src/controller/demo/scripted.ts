import { randomUUID } from "node:crypto";
import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { stringify } from "yaml";
import { sandboxLabels } from "../../engines/docker/labels.js";
import { MODEL_HOSTS } from "../../programs/scripted-model/files.js";
import type { Sandbox } from "../sandbox/sandbox.js";
import { createAuthority } from "./certificates.js";
import type { StandIn } from "./stand-in.js";

const ACCOUNT_VARIABLE = /^(ANTHROPIC|CLAUDE|CODEX|OPENAI|GH|GITHUB)_/;

/**
 * A stand-in for the model, and an environment in which `up` uses it and no account of the user's.
 * Its network and CA are named in a user's config file of its own, so the example's sandbox.yaml stays fit for real use.
 */
export async function planScripted(
  { repository, identity }: Sandbox,
  env: NodeJS.ProcessEnv,
): Promise<{ standIn: StandIn; env: NodeJS.ProcessEnv }> {
  const standIn = {
    name: `sandbox_${identity.repository}_scripted-model`,
    labels: sandboxLabels(identity),
    authority: await createAuthority("sandbox demo"),
    key: `made-up-${randomUUID()}`,
  };
  const configHome = join(repository.gitDir, "sandbox-demo");
  const folder = join(configHome, "sandbox");
  await mkdir(folder, { recursive: true });
  await writeFile(join(folder, "ca.pem"), standIn.authority.pem);
  await writeFile(join(folder, "config.yaml"), stringify({ network: { uplink: standIn.name, ca: "ca.pem" } }));

  return {
    standIn,
    env: {
      ...Object.fromEntries(Object.entries(env).filter(([name]) => !ACCOUNT_VARIABLE.test(name))),
      CLAUDE_CODE_OAUTH_TOKEN: standIn.key,
      XDG_CONFIG_HOME: configHome,
      // A company's proxy would take these names to the real hosts.
      no_proxy: [env.no_proxy || env.NO_PROXY, ...MODEL_HOSTS].filter(Boolean).join(","),
    },
  };
}
