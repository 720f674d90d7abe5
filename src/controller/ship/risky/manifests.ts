import { parse as parseToml } from "smol-toml";
import { at, entriesIn, type Fact, fact, type Reader, textOf, valuesIn } from "./data.js";

/** By the file's path, in any letter case. */
export const MANIFESTS: [RegExp, Reader][] = [
  [/(^|\/)package\.json$/i, packageJson],
  [/(^|\/)composer\.json$/i, composerJson],
  [/(^|\/)(pyproject\.toml|pipfile)$/i, pythonToml],
  [/(^|\/)([^/]*requirements[^/]*|requirements\/[^/]+)\.(txt|in)$/i, (text) => text.split("\n").flatMap(requirement)],
  [/(^|\/)go\.(mod|work)$/i, goMod],
  [/(^|\/)cargo\.toml$/i, cargoToml],
  [/(^|\/)(gemfile|[^/]+\.gemspec)$/i, gemfile],
  [/(^|\/)pom\.xml$/i, pom],
  [/\.gradle(\.kts)?$/i, gradle],
  [/\.(cs|fs|vb)proj$/i, dotnet],
  [/(^|\/)\.gitattributes$/i, attributes],
];

/** A version that names a place, or another package, in the place of a range. */
const ELSEWHERE = /^(?!workspace:|catalog:)[a-z+]+:|^git@|^[.~]{0,2}\/|^[\w.-]+\/[\w.-]+|"(git|path|url|package)":/i;

/** A new version of a known dependency is no news, unless it comes from somewhere else. */
function dependency(name: string, version = ""): Fact[] {
  const known = fact("dependency", `new dependency ${name} ${version}`.trim(), `dependency ${name.toLowerCase()}`);
  return ELSEWHERE.test(version) ? [known, fact("source", `${name} comes from ${version}`)] : [known];
}

function tables(data: unknown, ...paths: string[]): [string, string][] {
  const found = paths.flatMap((path) => at(data, path)).flatMap(entriesIn);
  return found.map(([name, value]) => [name, textOf(value)]);
}

function settings(kind: Fact["kind"], data: unknown, ...paths: string[]): Fact[] {
  return paths.flatMap((path) =>
    at(data, path).map((value) =>
      fact(kind, `sets ${path.replace(/\/\*$/, "").replaceAll("/", ".")}: ${textOf(value)}`),
    ),
  );
}

function scripts(data: unknown): Fact[] {
  return tables(data, "scripts").map(([name, command]) => fact("runs", `the script "${name}" runs: ${command}`));
}

function packageJson(text: string): Fact[] {
  const data: unknown = JSON.parse(text);
  const listed = tables(data, "dependencies", "devDependencies", "optionalDependencies", "peerDependencies");
  return [
    ...listed.flatMap(([name, version]) => dependency(name, version)),
    ...settings("source", data, "overrides", "resolutions", "pnpm/overrides", "pnpm/patchedDependencies"),
    ...scripts(data),
    ...settings("runs", data, "husky", "simple-git-hooks", "lint-staged", "gitHooks", "pre-commit", "packageManager"),
    ...settings("runs", data, "pnpm/onlyBuiltDependencies", "trustedDependencies"),
  ];
}

function composerJson(text: string): Fact[] {
  const data: unknown = JSON.parse(text);
  const packages = tables(data, "require", "require-dev").filter(([name]) => name.includes("/"));
  return [
    ...packages.flatMap(([name, version]) => dependency(name, version)),
    ...settings("source", data, "repositories/*"),
    ...scripts(data),
    ...settings("runs", data, "config/allow-plugins", "extra/hooks"),
  ];
}

function pythonToml(text: string): Fact[] {
  const data = parseToml(text);
  const lists = [
    "project/dependencies",
    "project/optional-dependencies/*",
    "dependency-groups/*",
    "build-system/requires",
    "tool/uv/dev-dependencies",
    "tool/pdm/dev-dependencies/*",
  ];
  const poetry = ["dependencies", "dev-dependencies", "group/*/dependencies"].map((path) => `tool/poetry/${path}`);
  return [
    ...lists.flatMap((path) => at(data, path).flatMap(valuesIn)).flatMap((line) => requirement(textOf(line))),
    ...tables(data, ...poetry, "packages", "dev-packages")
      .filter(([name]) => name !== "python")
      .flatMap(([name, version]) => dependency(pythonName(name), version)),
    ...settings("source", data, "tool/uv/sources", "tool/uv/index/*", "tool/uv/index-url", "tool/uv/extra-index-url"),
    ...settings("source", data, "tool/poetry/source/*", "tool/pdm/source/*", "source/*/url"),
    ...settings("runs", data, "build-system/build-backend", "build-system/backend-path", "tool/pdm/scripts"),
    ...scripts(data),
  ];
}

function pythonName(name: string): string {
  return name.toLowerCase().replace(/[-_.]+/g, "-");
}

function requirement(raw: string): Fact[] {
  const line = raw.replace(/(^|\s)#.*|\\\s*$/s, "").trim();
  if (/^(--hash|-[rc]\s|--requirement|--constraint|\{|$)/.test(line)) return [];
  const [, name, version = ""] = /^(\w[\w.-]*)(?![\w.+:/-])\s*(?:\[[^\]]*\])?\s*@?\s*([^;]*)/.exec(line) ?? [];
  return name ? dependency(pythonName(name), version.trim()) : [fact("source", `installs with: ${line}`)];
}

function goMod(text: string): Fact[] {
  let block = "";
  return text.split("\n").flatMap((raw) => {
    const words = raw
      .replace(/\/\/.*/, "")
      .trim()
      .split(/\s+|(?=\()/);
    if (words.at(-1) === "(" || words[0] === ")") {
      block = words[0] === ")" ? "" : (words[0] ?? "");
      return [];
    }
    const [verb, name, ...rest] = block ? [block, ...words] : words;
    if (verb === "require" && name) return dependency(name, rest[0]);
    return verb === "replace" && name ? [fact("source", `replaces ${name} ${rest.join(" ")}`)] : [];
  });
}

function cargoToml(text: string): Fact[] {
  const data = parseToml(text);
  const paths = ["", "workspace/", "target/*/"].flatMap((above) =>
    ["", "dev-", "build-"].map((sort) => `${above}${sort}dependencies`),
  );
  return [
    ...tables(data, ...paths).flatMap(([name, version]) => dependency(name, version)),
    ...settings("source", data, "patch", "replace"),
    ...settings("runs", data, "package/build"),
  ];
}

function named(text: string, pattern: RegExp): Fact[] {
  return [...text.matchAll(pattern)].flatMap(([, ...parts]) => dependency(parts.join(":")));
}

function gemfile(text: string): Fact[] {
  const sources = [...text.matchAll(/\b(?:source|git|github|path)\b[:=> \t(]+["']([^"'\n]+)/g)];
  return [
    ...named(text, /^[ \t]*(?:gem|\w+\.add_\w*dependency)[ \t(]+["']([^"'\n]+)/gm),
    ...sources.map(([, place]) => fact("source", `gems come from ${place}`)),
  ];
}

function pom(text: string): Fact[] {
  return named(text, /<groupId>([^<]+)<\/groupId>\s*<artifactId>([^<]+)</g);
}

function gradle(text: string): Fact[] {
  return named(text, /["']([\w.-]+):([\w.-]+)(?::[^"'\s]*)?["']/g);
}

function dotnet(text: string): Fact[] {
  return named(text, /<PackageReference\s+Include="([^"]+)"/g);
}

function attributes(text: string): Fact[] {
  const lines = text.split("\n").map((line) => line.trim());
  const drivers = lines.filter((line) => !line.startsWith("#") && /\s(filter|diff|merge)=/.test(line));
  return drivers.map((line) => fact("runs", `has git run a driver: ${line}`));
}
