type Gate = <T>(signal: AbortSignal | undefined, send: (onBegun: () => void) => Promise<T>) => Promise<T>;

/**
 * The API caches a prompt only once its response has begun, and each request that is sent before then pays to cache it
 * again. So the first `send` runs alone, until it calls `onBegun` or ends. A `send` that is waiting runs as soon as its
 * signal fires.
 */
export function cacheGate(): Gate {
  let opened: Promise<void> | undefined;
  return async (signal, send) => {
    let open = (): void => {};
    if (opened) await untilOrAborted(opened, signal);
    else opened = new Promise((resolve) => (open = resolve));
    try {
      return await send(open);
    } finally {
      open();
    }
  };
}

function untilOrAborted(event: Promise<void>, signal: AbortSignal | undefined): Promise<void> {
  return new Promise((resolve) => {
    const wake = (): void => {
      signal?.removeEventListener("abort", wake);
      resolve();
    };
    signal?.addEventListener("abort", wake);
    if (signal?.aborted) wake();
    else void event.then(wake);
  });
}
