import { at, entriesIn, type Fact, fact, type Reader, textOf } from "./data.js";

export const LOCKFILES: [RegExp, Reader][] = [
  [/(^|\/)(package-lock|npm-shrinkwrap)\.json$/i, npmLock],
  [/(^|\/)composer\.lock$/i, composerLock],
  [/(^|\/)((yarn|bun|uv|poetry|pdm|pipfile|cargo|gemfile)\.lock|pnpm-lock\.yaml|pylock\.toml)$/i, anyLock],
];

const REGISTRIES = new Set([
  "registry.yarnpkg.com",
  "pypi.org",
  "files.pythonhosted.org",
  "rubygems.org",
  "index.crates.io",
  "github.com/rust-lang/crates.io-index",
]);

/** On these anybody can publish, so the repository is the place, and not the host. */
const FORGE = /^(?:api\.|codeload\.)?(github\.com|gitlab\.com|bitbucket\.org)\/(?:repos\/)?([^/]+\/[^/#?]+)/i;

function placeOf(url: string): string {
  const rest = url.replace(/^[\w+]+:\/\/(?:[^/]*@)?/, "");
  const [, forge, repository = ""] = FORGE.exec(rest) ?? [];
  return (forge ? `${forge}/${repository.replace(/\.git$/, "")}` : rest.replace(/[/?#].*/, "")).toLowerCase();
}

function pointsTo(url: string): Fact[] {
  const place = url.includes("://") ? placeOf(url) : url;
  return REGISTRIES.has(place) ? [] : [fact("source", `points to ${place}`)];
}

/** What a lockfile says by naming this registry, which is no news to one who installs from it. */
export function usingRegistry(url: string | undefined): Fact[] {
  return url ? pointsTo(url) : [];
}

function anyLock(text: string): Fact[] {
  const lines = text.split("\n").filter((line) => !/^\s*(#|deprecated:|description =)/.test(line));
  return lines.flatMap((line) => line.match(/(?<![\w+])[\w+]{1,20}:\/\/[^\s"',}]+/g) ?? []).flatMap(pointsTo);
}

function npmLock(text: string): Fact[] {
  const packages = at(JSON.parse(text), "packages").flatMap(entriesIn);
  if (packages.length === 0) return anyLock(text);
  return packages.flatMap(([path, entry]) => {
    if (!path.includes("node_modules/") || at(entry, "link")[0]) return [];
    const name = path.split("node_modules/").at(-1);
    const [url] = at(entry, "resolved").map(textOf);
    const served = /\/((?:@[^/]+\/)?[^/]+)\/-\//.exec(url ?? "")?.[1] ?? name;
    return [
      ...(url ? pointsTo(url) : []),
      ...(served === name ? [] : [fact("source", `installs ${served} under the name ${name}`)]),
      ...(at(entry, "hasInstallScript")[0] ? [fact("runs", `${name} runs a script when it is installed`)] : []),
    ];
  });
}

/** Nearly every package of Packagist is on GitHub, so what counts there is a known package that has moved. */
function composerLock(text: string): Fact[] {
  const data: unknown = JSON.parse(text);
  return [...at(data, "packages/*"), ...at(data, "packages-dev/*")].flatMap((entry) => {
    const name = textOf(at(entry, "name")[0]);
    const urls = [...at(entry, "dist/url"), ...at(entry, "source/url")].map(textOf);
    return [
      ...urls.flatMap((url) =>
        placeOf(url).startsWith("github.com/")
          ? [{ ...fact("source", `${name} now comes from ${placeOf(url)}`), packageName: name }]
          : pointsTo(url),
      ),
      ...(at(entry, "type")[0] === "composer-plugin" ? [fact("runs", `${name} is a plugin of Composer`)] : []),
    ];
  });
}
