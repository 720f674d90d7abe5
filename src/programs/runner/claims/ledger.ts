import { closeSync, fsyncSync, mkdirSync, openSync, readlinkSync, symlinkSync } from "node:fs";
import { hasCode } from "../../../base/errors.js";

/**
 * A list of short lines to which several containers add. Line N is a symlink named N. The kernel makes one whole or
 * not at all, and only once, so whoever adds a line has read all before it, and a kill leaves no lock behind.
 */
export class Ledger {
  private length = 0;

  constructor(
    private readonly folder: string,
    private readonly onLine: (line: string) => void,
  ) {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
  }

  catchUp(): void {
    for (let line = this.next(); line !== undefined; line = this.next()) this.accept(line);
  }

  /** False where another has added a line first. Under 60 bytes, a line takes no block of the disk. */
  tryAdd(line: string): boolean {
    try {
      symlinkSync(line, `${this.folder}/${this.length}`);
    } catch (error) {
      if (!hasCode(error, "EEXIST")) throw error;
      this.catchUp();
      return false;
    }
    this.accept(line);
    return true;
  }

  /** Adds the line, unless what others add in the meantime makes it unwanted. */
  add(line: string, isWanted = () => true): void {
    this.catchUp();
    while (isWanted() && !this.tryAdd(line));
  }

  /** Makes the lines so far outlast a power cut. */
  flush(): void {
    const fd = openSync(this.folder, "r");
    try {
      fsyncSync(fd);
    } finally {
      closeSync(fd);
    }
  }

  private accept(line: string): void {
    this.length += 1;
    this.onLine(line);
  }

  private next(): string | undefined {
    try {
      return readlinkSync(`${this.folder}/${this.length}`);
    } catch (error) {
      if (hasCode(error, "ENOENT")) return undefined;
      throw error;
    }
  }
}
