const TICK_MS = 250;

/**
 * Like `setTimeout`, but time in which this process was suspended does not count. Returns the function that clears it.
 */
export function afterRunningFor(ms: number, action: () => void): () => void {
  let timer: NodeJS.Timeout;
  const wait = (left: number): void => {
    const since = performance.now();
    const tick = (): void => wait(left - Math.min(performance.now() - since, 2 * TICK_MS));
    timer = left > 0 ? setTimeout(tick, Math.min(left, TICK_MS)) : setTimeout(action);
  };
  wait(ms);
  return () => clearTimeout(timer);
}

/** Waits without the event loop, for code that must stay synchronous. */
export function blockFor(ms: number): void {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);
}
