// The engine counts from its own start, which the snapshot would freeze. This counts from a call's first reading.
const engine = globalThis.performance;
let origin: number | undefined;
let floor = 0;

export function now(): number {
  const reading = engine.now();
  origin ??= reading;
  floor = Math.max(floor, reading - origin);
  return floor;
}

/** Keeps time moving after a sleep at initialisation, where the host's clock stands still. */
export function advanceTo(time: number): void {
  floor = Math.max(floor, time);
}

let timeOrigin: number | undefined;

export function resetClock(): void {
  origin = timeOrigin = undefined;
  floor = 0;
}

export const performance = {
  now,
  get timeOrigin(): number {
    timeOrigin ??= Date.now() - now();
    return timeOrigin;
  },
};
