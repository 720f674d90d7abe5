import { EventEmitter } from "node:events";

const TICK_MS = 500;
/** A longer gap between two readings is a pause of the machine. A busy machine makes shorter ones. */
const PAUSE_MS = 3_000;

type Sources = { wall(): number; monotonic(): number };

/**
 * Tells the time that the machine was awake from the time that it slept, and emits "sleep" with the length of each
 * pause. While a laptop sleeps, the monotonic clock stands still and the wall clock leaps. In a paused VM or container
 * both leap, which shows only because the clock is read all the time.
 */
export class Clock extends EventEmitter<{ sleep: [ms: number] }> {
  private last: { wall: number; monotonic: number };
  private awakeMs = 0;

  constructor(private readonly sources: Sources = { wall: () => Date.now(), monotonic: () => performance.now() }) {
    super();
    this.last = { wall: sources.wall(), monotonic: sources.monotonic() };
    setInterval(() => this.read(), TICK_MS).unref();
  }

  /** The milliseconds that the machine has been awake, for time-outs. */
  awake(): number {
    this.read();
    return this.awakeMs;
  }

  /** The wall clock's time. Any sleep up to that time has been emitted when this returns. */
  now(): number {
    this.read();
    return this.last.wall;
  }

  private read(): void {
    const { last, sources } = this;
    this.last = { wall: sources.wall(), monotonic: sources.monotonic() };
    const passed = this.last.monotonic - last.monotonic;
    const awake = passed > PAUSE_MS ? TICK_MS : passed;
    this.awakeMs += awake;
    const slept = this.last.wall - last.wall - awake;
    if (slept > PAUSE_MS) this.emit("sleep", Math.round(slept));
  }
}

export const clock = new Clock();
