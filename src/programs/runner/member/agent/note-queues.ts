import { PassThrough } from "node:stream";

/** By call, the user's notes on their way to its agent. A note may overtake the request that starts the agent. */
export class NoteQueues {
  private readonly queues = new Map<number, PassThrough>();

  /** Whoever runs the agent ends the queue, once that takes no more. */
  of(call: number): PassThrough {
    const queue = this.queues.get(call) ?? new PassThrough({ objectMode: true });
    this.queues.set(call, queue);
    return queue;
  }

  /** Returns whether the note was in time. */
  add(call: number, text: string): boolean {
    const queue = this.of(call);
    if (!queue.writable) return false;
    queue.write(text);
    return true;
  }
}

export async function* messages(prompt: string, notes: AsyncIterable<string>, encode: (text: string) => string) {
  yield encode(prompt);
  for await (const note of notes) yield encode(note);
}
