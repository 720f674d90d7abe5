import { readFile } from "node:fs/promises";
import { join, posix } from "node:path";
import * as z from "zod";
import { ifPresent } from "../../base/errors.js";
import { AGENT_HOME } from "../../wire/paths.js";
import type { Plugins } from "../description.js";

// Claude Code's files. A key that is not named here is dropped, such as the headers that log in to a marketplace.
const text = z.string().optional();
const settingsSchema = z.object({ enabledPlugins: z.record(z.string(), z.unknown()).optional() });
const installSchema = z.object({
  scope: text,
  installPath: z.string(),
  version: text,
  installedAt: text,
  lastUpdated: text,
});
const installedSchema = z.object({
  plugins: z.record(z.string(), z.union([z.array(installSchema), installSchema.transform((one) => [one])])),
});
const originSchema = z.object({ source: z.string(), repo: text, url: text, ref: text, package: text });
const knownSchema = z.record(
  z.string(),
  z.object({ source: originSchema, installLocation: z.string(), lastUpdated: text }),
);
const catalogueSchema = z.object({ plugins: z.array(z.object({ name: z.string(), source: z.unknown() })) });

/** The plugins that the user has turned on for all projects, with their records rewritten for the sandbox. */
export async function findPlugins(claude: string): Promise<Plugins> {
  const installed = await readJson(join(claude, "plugins", "installed_plugins.json"), installedSchema);
  const found: Plugins = { folders: [], installed: {}, enabled: {}, marketplaces: {} };
  if (!installed) return found;
  const settings = await readJson(join(claude, "settings.json"), settingsSchema);
  const known = await readJson(join(claude, "plugins", "known_marketplaces.json"), knownSchema);

  for (const [id, installs] of Object.entries(installed.plugins)) {
    const [, title, market] = /^(\w[\w.-]*)@(\w[\w.-]*)$/.exec(id) ?? [];
    const install = installs.find(({ scope = "user" }) => scope === "user");
    if (!title || !market || !install || !settings?.enabledPlugins?.[id]) continue;
    const version = /^\w[\w.+-]*$/.exec(install.version ?? "")?.[0] ?? "unknown";
    const name = `.claude/plugins/cache/${market}/${title}/${version}`;
    found.folders.push({ source: install.installPath, name, title });
    found.installed[id] = [{ ...install, scope: "user", installPath: `${AGENT_HOME}/${name}` }];
    found.enabled[id] = true;

    const marketplace = known?.[market];
    if (!marketplace) continue;
    const marketFolder = `.claude/plugins/marketplaces/${market}`;
    const installLocation = `${AGENT_HOME}/${marketFolder}`;
    found.marketplaces[market] = {
      ...marketplace,
      installLocation,
      source: originAt(marketplace.source, installLocation),
    };
    for (const part of await partsFor(marketplace.installLocation, title)) {
      const folder = { source: join(marketplace.installLocation, part), name: posix.join(marketFolder, part) };
      if (!found.folders.some(({ name }) => name === folder.name)) found.folders.push(folder);
    }
  }
  return found;
}

/** Of a marketplace, a plugin needs the catalogue, and its own folder if it lies there. */
async function partsFor(marketplace: string, plugin: string): Promise<string[]> {
  const catalogue = await readJson(join(marketplace, ".claude-plugin", "marketplace.json"), catalogueSchema);
  if (!catalogue) return [];
  const source = catalogue.plugins.find(({ name }) => name === plugin)?.source;
  const isInside = typeof source === "string" && !source.split("/").includes("..");
  return [".claude-plugin", ...(isInside ? [source] : [])];
}

function originAt(origin: z.infer<typeof originSchema>, path: string): object {
  if (origin.source === "directory" || origin.source === "file") return { source: "directory", path };
  return { ...origin, url: origin.url?.replace(/^(https?:\/\/)[^/]*@/, "$1").replace(/\?.*/, "") };
}

async function readJson<T>(path: string, schema: z.ZodType<T>): Promise<T | undefined> {
  const content = await ifPresent(readFile(path, "utf8"));
  try {
    return content === undefined ? undefined : schema.parse(JSON.parse(content));
  } catch (cause) {
    // The parser's own words could quote a secret from the file.
    throw new Error(`${path} is not in a form that this release knows`, { cause });
  }
}
