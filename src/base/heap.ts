import { setFlagsFromString } from "node:v8";

/**
 * Limits the heap of a program that streams hours of output. By default, V8 answers a stream of short-lived strings
 * by growing its heap to several times what is in use. Call it late, since code that is loaded afterwards misses
 * Node's cache, and never in the library, whose process is the user's.
 */
export function keepHeapSmall(): void {
  setFlagsFromString("--semi-space-growth-factor=1");
  setFlagsFromString("--heap-growing-percent=30");
}
