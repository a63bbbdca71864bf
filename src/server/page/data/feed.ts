import { get } from "./api.js";
import type { FeedEvent, ServerStatus } from "./shapes.js";
import { createStore } from "./store.js";

const FIRST_DELAY_MS = 250;
const LONGEST_DELAY_MS = 5000;

/** The page's own event, which tells every view to load its data again. */
export const REFRESH = "page:refresh";

export const server = createStore<ServerStatus | undefined>(undefined);
export const connection = createStore<"connecting" | "live" | "offline">("connecting");
export const lastLive = createStore(new Date());
/** An event only says what to load again. Nothing on the page is built from events, so a reload shows the same. */
export const latestEvent = createStore<FeedEvent>({ type: REFRESH });

export const endsPlan = ({ type }: FeedEvent): boolean => /^plan:(completed|failed|rolled_back)$/.test(type);
export const changesRecord = (event: FeedEvent): boolean =>
  endsPlan(event) || event.type === "plan:created" || event.type === "plan:executing";

/** Follows the server's events, and reconnects when needed. Returns a function that stops it. */
export function followEvents(token: string): () => void {
  let socket: WebSocket | undefined;
  let timer: number | undefined;
  let delay = FIRST_DELAY_MS;
  let isStopped = false;

  function retry(): void {
    if (isStopped) return;
    if (connection.get() === "live") lastLive.set(new Date());
    connection.set("offline");
    timer = window.setTimeout(() => void connect().catch(retry), delay);
    delay = Math.min(delay * 2, LONGEST_DELAY_MS);
  }

  async function connect(): Promise<void> {
    // A refused WebSocket does not say why, so this request comes first to detect a wrong token.
    const status = await get<ServerStatus>("status");
    if (isStopped) return;
    server.set(status);
    socket = new WebSocket(`${location.origin.replace(/^http/, "ws")}/ws?${new URLSearchParams({ token }).toString()}`);
    socket.addEventListener("open", () => {
      delay = FIRST_DELAY_MS;
      connection.set("live");
      latestEvent.set({ type: REFRESH });
    });
    socket.addEventListener("message", ({ data }) => {
      const event = JSON.parse(data as string) as FeedEvent;
      latestEvent.set(event.type === "events:lost" ? { type: REFRESH } : event);
    });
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
