import { get } from "./api.js";
import { forgetRuns, recordRunEvent } from "./runs.js";
import type { FeedEvent, ServerStatus } from "./shapes.js";
import { createStore } from "./store.js";

const FIRST_DELAY_MS = 250;
const LONGEST_DELAY_MS = 5000;
/** How many past events to replay, so that a page opened while a plan is running can show its progress. */
const REPLAYED_EVENTS = 500;

/** The page's own event, which tells every view to load its data again. */
export const REFRESH = "page:refresh";

export const server = createStore<ServerStatus | undefined>(undefined);
export const connection = createStore<"connecting" | "live" | "offline">("connecting");
export const lastLive = createStore(new Date());
export const latestEvent = createStore<FeedEvent>({ type: REFRESH });

/** Follows the server's events, and reconnects when needed. Returns a function that stops it. */
export function followEvents(token: string): () => void {
  let socket: WebSocket | undefined;
  let timer: number | undefined;
  let lastSeq: number | undefined;
  let delay = FIRST_DELAY_MS;
  let isStopped = false;

  function retry(): void {
    if (isStopped) return;
    if (connection.get() === "live") lastLive.set(new Date());
    connection.set("offline");
    timer = window.setTimeout(() => void connect().catch(retry), delay);
    delay = Math.min(delay * 2, LONGEST_DELAY_MS);
  }

  function receive(event: FeedEvent, seqAtOpening: number): void {
    lastSeq = event.seq ?? lastSeq;
    if (event.type === "events:lost") {
      forgetRuns();
      return latestEvent.set({ type: REFRESH });
    }
    const isPast = (event.seq ?? Infinity) <= seqAtOpening;
    recordRunEvent(event, isPast);
    if (!isPast) latestEvent.set(event);
  }

  async function connect(): Promise<void> {
    // A refused WebSocket does not say why, so this request comes first to detect a wrong token.
    const status = await get<ServerStatus>("status");
    if (isStopped) return;
    server.set(status);
    if (lastSeq === undefined || lastSeq > status.seq) lastSeq = Math.max(0, status.seq - REPLAYED_EVENTS);
    const query = new URLSearchParams({ token, since: `${lastSeq}` }).toString();
    socket = new WebSocket(`${location.origin.replace(/^http/, "ws")}/ws?${query}`);
    socket.addEventListener("open", () => {
      delay = FIRST_DELAY_MS;
      connection.set("live");
      latestEvent.set({ type: REFRESH });
    });
    socket.addEventListener("message", ({ data }) => receive(JSON.parse(data as string) as FeedEvent, status.seq));
    socket.addEventListener("close", retry);
  }

  connection.set("connecting");
  connect().catch(retry);
  return () => {
    isStopped = true;
    clearTimeout(timer);
    socket?.close();
  };
}
