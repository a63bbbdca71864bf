import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import { failureOf } from "./api.js";
import { connection, latestEvent, REFRESH } from "./feed.js";
import type { Failure, FeedEvent } from "./shapes.js";
import { useStore } from "./store.js";

const SHORTEST_PAUSE_MS = 200;
export const POLL_MS = 3000;
export const QUICK_POLL_MS = 1000;

interface Source<Data> {
  load: () => Promise<Data>;
  isChangedBy?: (event: FeedEvent) => boolean;
  /**
   * How soon to load again if no event comes. A killed process sends no event, and neither does an edit in a worktree.
   */
  pollMs?: (data: Data) => number | false;
  /** Loading may take many seconds, so no action waits for it. */
  isSlow?: boolean;
}

export interface Live<Data> {
  /** The latest data that arrived. It is kept when the key changes, and when a later request fails. */
  data?: Data;
  /** The data was loaded for the present key. */
  isCurrent: boolean;
  failure?: Failure;
}

const refreshers = new Set<() => Promise<void>>();
const sleep = (ms: number): Promise<void> => new Promise((resolve) => setTimeout(resolve, ms));

/** Loads all that is on the screen again, and waits a moment for it. */
export async function refreshViews(): Promise<void> {
  await Promise.race([Promise.all([...refreshers].map((refresh) => refresh())), sleep(POLL_MS)]);
}

/** Keeps data fresh, with one request at a time. A failed request is retried. Change `key` when `load` changes. */
export function useLive<Data>(key: string, source: Source<Data>): Live<Data> {
  const [state, setState] = useState<{ data?: Data; dataRound?: object; failure?: Failure; failureRound?: object }>({});
  // A new object for each change of key. If an earlier key returns, its old data must not count as current.
  const round = useMemo(() => ({}), [key]);
  const isOffline = useStore(connection) === "offline";
  const current = useRef(source);
  current.current = source;

  useEffect(() => {
    const { load, isSlow } = source;
    const waiting: (() => void)[] = [];
    let isStopped = false;
    let wake = (): void => {};
    const refresh = (): Promise<void> => new Promise((resolve) => (waiting.push(resolve), wake()));

    async function follow(): Promise<void> {
      while (!isStopped) {
        const [answered, started] = [waiting.splice(0), performance.now()];
        let pollMs: number | false = POLL_MS;
        try {
          const data = await load();
          pollMs = current.current.pollMs?.(data) ?? false;
          if (!isStopped) setState({ data, dataRound: round });
        } catch (error) {
          if (!isStopped) setState((last) => ({ ...last, failure: failureOf(error), failureRound: round }));
        }
        for (const resolve of answered) resolve();
        // After a slow request, pause for as long as it took, so that polling uses at most half of the server's time.
        await sleep(isSlow ? performance.now() - started : SHORTEST_PAUSE_MS);
        if (waiting.length > 0 || isStopped) continue;
        const poll = pollMs === false ? undefined : setInterval(() => document.hidden || wake(), pollMs);
        await new Promise<void>((resolve) => (wake = resolve));
        clearInterval(poll);
      }
      for (const resolve of waiting) resolve();
    }

    const refresher = isSlow ? async (): Promise<void> => void refresh() : refresh;
    refreshers.add(refresher);
    const stopListening = latestEvent.listen((event) => {
      if (event.type === REFRESH || current.current.isChangedBy?.(event)) void refresh();
    });
    void follow();
    return () => {
      isStopped = true;
      wake();
      stopListening();
      refreshers.delete(refresher);
    };
  }, [key]);

  const { data, dataRound, failure, failureRound } = state;
  // While the server is offline, keep showing the old data. The top bar reports the failure.
  const isShown = failureRound === round && !(isOffline && data !== undefined);
  return { data, isCurrent: dataRound === round, failure: isShown ? failure : undefined };
}
