import { shellWord } from "../base/format.js";

export function allowCommand(name: string, rules: string[]): string {
  return `sandbox allow ${rules.map(shellWord).join(" ")} --name ${name}`;
}

/** Where the host finds what the runner has set aside. */
export function rescueRef(name: string, rescue: string): string {
  return `refs/sandbox/${name}/rescue/${rescue.replace(/^.*\//, "")}`;
}
