import { readdirSync, readFileSync } from "node:fs";
import { assetPath } from "../../../src/assets.js";

/** Linear's whole GraphQL schema. Its SDK publishes that only as generated TypeScript, which is turned back here. */
export function linearSchema(): string {
  const folder = assetPath("node_modules/@linear/sdk/dist");
  const file = readdirSync(folder).find((name) => /^index-.*\.d\.mts$/.test(name));
  const source = readFileSync(`${folder}/${file}`, "utf8").replace(/\/\*\*[\s\S]*?\*\//g, "");
  const bodies = new Map(
    [...source.matchAll(/^type (\w+) = (?:[\w &]+ )?\{\n([^{}]*)^\};/gm)].map(([, name, body]) => [name, body]),
  );
  const enums = new Map(
    [...source.matchAll(/^declare enum (\w+) \{([^}]*)\}/gm)].map(([, name, body]) => [name, body]),
  );
  const definitions = new Map<string, string>();

  const typeOf = (type: string): string => {
    const [, wrapper, inner] = /^(\w+)<(.*)>$/.exec(type) ?? [];
    if (wrapper === "Array") return `[${typeOf(inner)}]!`;
    if (wrapper) return typeOf(inner).replace(/!$/, "");
    return `${define(/^Scalars\["(\w+)"\]$/.exec(type)?.[1] ?? type.replace(/\$\d$/, ""))}!`;
  };
  const fieldsOf = (owner: string): string[] =>
    [...(bodies.get(owner) ?? "").matchAll(/^ +(?!__)(\w+)(\??): ([\w<>[\]"$]+);/gm)].map(
      ([, name, optional, type]) => {
        const parameters = fieldsOf(`${owner}${name[0].toUpperCase()}${name.slice(1)}Args`);
        const written = optional ? typeOf(type).replace(/!$/, "") : typeOf(type);
        return `${name}${parameters.length > 0 ? `(${parameters.join(", ")})` : ""}: ${written}`;
      },
    );
  function define(name: string): string {
    if (definitions.has(name) || ["ID", "String", "Boolean", "Int", "Float"].includes(name)) return name;
    // Unions and interfaces stay scalars, since we ask for none.
    definitions.set(name, `scalar ${name}`);
    const values = enums.get(name)?.match(/(?<=")\w+(?=")/g);
    if (values) definitions.set(name, `enum ${name} { ${values.join(" ")} }`);
    const body = bodies.get(name);
    const kind = body?.includes("__typename") ? "type" : /(Input|Filter|Comparator|Sort)$/.test(name) && "input";
    if (body && kind) definitions.set(name, `${kind} ${name} { ${fieldsOf(name).join("\n")} }`);
    return name;
  }

  define("Query");
  define("Mutation");
  return [...definitions.values()].join("\n");
}
