import { readFileSync } from "node:fs";
import { assetPath } from "../../assets.js";

// Commands for the pods that mount no scripts, because they have to work when only a sandbox's claims are left.

function read(name: string): string {
  return readFileSync(assetPath(`assets/kubernetes/${name}`), "utf8");
}

export function awaitCommands(): string[] {
  return ["/bin/bash", "-c", read("await-commands")];
}

export function awaitWallCommand(): string[] {
  return ["/usr/bin/perl", "-e", read("await-wall.pl")];
}
