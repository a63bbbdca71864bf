import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { connection } from "../data/feed.js";
import { createStore, useStore } from "../data/store.js";
import { elapsed } from "../text.js";

const clock = createStore(0);
setInterval(() => clock.set(Date.now()), 30_000);

function ago(date: Date): string {
  const minutes = Math.floor((Date.now() - date.getTime()) / 60_000);
  if (minutes < 1) return "just now";
  if (minutes < 60) return `${minutes} min ago`;
  return minutes < 24 * 60 ? `${Math.floor(minutes / 60)} h ago` : date.toLocaleDateString([], { dateStyle: "medium" });
}

/** Stops while the server is offline, since the work may have ended. */
export function Stopwatch({ since }: { since: string }): VNode {
  const [now, setNow] = useState(Date.now());
  useEffect(() => {
    const timer = setInterval(() => connection.get() === "live" && setNow(Date.now()), 1000);
    return () => clearInterval(timer);
  }, []);
  const seconds = Math.max(1, Math.round((now - Date.parse(since)) / 1000));
  return <span class="muted stopwatch">{seconds < 60 ? `${seconds} s` : elapsed(seconds * 1000)}</span>;
}

export function Time({ at }: { at: string }): VNode {
  useStore(clock);
  const date = new Date(at);
  return (
    <time dateTime={at} title={date.toLocaleString()}>
      {ago(date)}
    </time>
  );
}
