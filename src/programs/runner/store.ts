import { renameSync, writeFileSync } from "node:fs";

// The runner's own files. Each is replaced in one step, so that a kill leaves the old one or the new.

export function store(path: string, value: { v: number } & Record<string, unknown>): void {
  replaceFile(path, JSON.stringify(value));
}

export function replaceFile(path: string, content: string): void {
  writeFileSync(`${path}.new`, content);
  renameSync(`${path}.new`, path);
}
