// Manifests come in any shape, so they are walked and not validated.

export function entriesIn(value: unknown): [string, unknown][] {
  return typeof value === "object" && value !== null ? Object.entries(value) : [];
}

export function valuesIn(value: unknown): unknown[] {
  return entriesIn(value).map(([, inner]) => inner);
}

/** The values at a path of keys, where `*` stands for any key. */
export function at(value: unknown, path: string): unknown[] {
  const step = (found: unknown[], key: string) =>
    found.flatMap((outer) => entriesIn(outer).flatMap(([name, inner]) => (key === "*" || key === name ? [inner] : [])));
  return path.split("/").reduce(step, [value]);
}

export function textOf(value: unknown): string {
  return typeof value === "string" ? value : (JSON.stringify(value) ?? "");
}

/** A manifest's or lockfile's statement. It is flagged where the file made none with the same `key` before. */
export type Fact = {
  kind: "dependency" | "source" | "runs";
  key: string;
  what: string;
  /** Where this is set, the fact is flagged only if the file had one about this package before. */
  packageName?: string;
};

export function fact(kind: Fact["kind"], what: string, key = what): Fact {
  return { kind, key, what };
}

/** Reads a file's facts, and throws where it cannot. */
export type Reader = (text: string) => Fact[];
