import { readFileSync } from "node:fs";
import protobuf from "protobufjs";
import * as z from "zod";
import { assetPath } from "../../../../assets.js";

let root: protobuf.Root | undefined;

function typeOf(name: string): protobuf.Type {
  root ??= protobuf.parse(readFileSync(assetPath("assets/buildkit.proto"), "utf8")).root;
  return root.lookupType(name);
}

export function encode(name: string, message: object): Uint8Array {
  return typeOf(name).encode(message).finish();
}

export function decode<T>(name: string, schema: z.ZodType<T>, bytes: Uint8Array): T {
  const type = typeOf(name);
  return schema.parse(type.toObject(type.decode(bytes), { defaults: true }));
}

const bytes = z.instanceof(Uint8Array);

/** News of a build. A vertex is a step of the Dockerfile, or work of the builder's own. */
export const statusSchema = z.object({
  vertexes: z.array(z.object({ digest: z.string(), name: z.string(), started: bytes, error: z.string() })),
  transfers: z.array(z.object({ id: z.string(), vertex: z.string() })),
  logs: z.array(z.object({ vertex: z.string(), text: bytes })),
});

export type Status = z.infer<typeof statusSchema>;
