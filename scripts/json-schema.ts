import { readFile } from "node:fs/promises";
import { parse } from "yaml";
import * as z from "zod";
import { assetPath } from "../src/assets.js";
import { settingsSchema } from "../src/config/schema.js";
import { layerNames, templateNames } from "../src/image/templates.js";

type JsonSchema = z.core.JSONSchema.JSONSchema;

const descriptionsSchema = z.record(z.string(), z.strictObject({ about: z.string(), default: z.string().optional() }));

export async function keyDescriptions() {
  return descriptionsSchema.parse(parse(await readFile(assetPath("assets/config-keys.yaml"), "utf8")));
}

/** Each key with its schema. The keys of a list's items are named as `checks.run`, and a map's as `secrets.NAME.host`. */
export function keysOf(schema: JsonSchema | boolean | undefined, prefix = ""): [string, JsonSchema][] {
  if (typeof schema !== "object") return [];
  const own = Object.entries(schema.properties ?? {}).flatMap(([name, child]): [string, JsonSchema][] =>
    typeof child === "object" ? [[prefix + name, child], ...keysOf(child, `${prefix}${name}.`)] : [],
  );
  const nested = [schema.anyOf, schema.items].flat().flatMap((child) => keysOf(child, prefix));
  return [...own, ...nested, ...keysOf(schema.additionalProperties, `${prefix}NAME.`)];
}

/** What an editor needs to complete and check sandbox.yaml. The build writes it to dist/sandbox.schema.json. */
export async function configJsonSchema(): Promise<object> {
  const [schema, descriptions] = await Promise.all([undescribedJsonSchema(), keyDescriptions()]);
  for (const [key, child] of keysOf(schema)) {
    const { about, default: usual } = descriptions[key] ?? {};
    const parts = [about, child.description && `It takes ${child.description}.`, usual && `Default: ${usual}.`];
    // The links lead to the docs, which an editor does not have.
    if (about)
      child.description = parts
        .filter(Boolean)
        .join(" ")
        .replaceAll(/\[([^\]]*)\]\([^)]*\)/g, "$1");
  }
  return schema;
}

export async function undescribedJsonSchema(): Promise<JsonSchema> {
  const schema = settingsSchema({ templates: await templateNames(), layers: await layerNames() });
  return z.toJSONSchema(schema.meta({ title: "sandbox.yaml" }), {
    io: "input",
    target: "draft-7",
    override({ zodSchema, jsonSchema }) {
      // The pattern beside it says the same, and editors do not know this name.
      if (jsonSchema.format === "starts_with") delete jsonSchema.format;
      // zod describes what comes out of a preprocessor. Ours take one item for a list, and a line for an object.
      if (!(zodSchema instanceof z.ZodPipe && zodSchema.in instanceof z.ZodTransform)) return;
      const long = { ...jsonSchema };
      const short = typeof long.items === "object" && !Array.isArray(long.items) ? long.items : undefined;
      for (const key of Object.keys(jsonSchema)) delete jsonSchema[key];
      jsonSchema.anyOf = [long, short ?? { type: "string" }];
    },
  });
}
