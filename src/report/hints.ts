import { shellWord } from "../base/format.js";
import { sandboxRef } from "../git/names.js";

export function allowCommand(name: string, rules: string[]): string {
  return `sandbox allow ${rules.map(shellWord).join(" ")} --name ${name}`;
}

/** Where the host finds what the runner has set aside. */
export function rescueRef(name: string, rescue: string): string {
  return sandboxRef(name, `rescue/${rescue.replace(/^.*\//, "")}`);
}
