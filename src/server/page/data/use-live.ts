import { useEffect, useRef, useState } from "preact/hooks";
import { failureOf } from "./api.js";
import { connection, latestEvent, REFRESH } from "./feed.js";
import type { Failure, FeedEvent } from "./shapes.js";

const SHORTEST_PAUSE_MS = 250;
const POLL_MS = 3000;

interface Source<Data> {
  load: () => Promise<Data>;
  isChangedBy: (event: FeedEvent) => boolean;
  /** A killed process sends no event, so what is running is also polled. */
  isRunning: (data: Data) => boolean;
  pollMs?: number;
}

export interface Live<Data> {
  /** The latest data that arrived. It is kept when a later request fails. */
  data?: Data;
  failure?: Failure;
}

/** Keeps data fresh, with one request at a time and a pause after each. Change `key` when `load` changes. */
export function useLive<Data>(key: string, source: Source<Data>): Live<Data> {
  const [state, setState] = useState<Live<Data>>({});
  const current = useRef(source);
  current.current = source;

  useEffect(() => {
    let isBusy = false;
    let isDue = false;
    let isStopped = false;
    let latest: Data | undefined;

    async function refresh(): Promise<void> {
      isDue = true;
      if (isBusy) return;
      isBusy = true;
      while (isDue && !isStopped) {
        isDue = false;
        const started = performance.now();
        let outcome: Live<Data>;
        try {
          outcome = { data: (latest = await current.current.load()) };
        } catch (error) {
          outcome = { failure: failureOf(error) };
        }
        // The top bar says when the server is away.
        if (outcome.failure?.code === "UNREACHABLE" && latest !== undefined && connection.get() === "offline")
          outcome = {};
        if (!isStopped) setState(({ data }) => ({ data, ...outcome }));
        // The slower the request, the longer the pause.
        const rest = Math.min(Math.max(SHORTEST_PAUSE_MS, performance.now() - started), POLL_MS);
        await new Promise((resolve) => setTimeout(resolve, rest));
      }
      isBusy = false;
    }

    const stopListening = latestEvent.listen((event) => {
      if (event.type === REFRESH || current.current.isChangedBy(event)) void refresh();
    });
    const poll = setInterval(() => {
      if (latest !== undefined && !isBusy && !document.hidden && current.current.isRunning(latest)) void refresh();
    }, source.pollMs ?? POLL_MS);
    void refresh();
    return () => {
      isStopped = true;
      stopListening();
      clearInterval(poll);
    };
  }, [key]);
  return state;
}
