import type { VNode } from "preact";
import { createStore, useStore } from "../data/store.js";

/** Text for a screen reader to announce, without moving the focus. */
export const announcement = createStore("");

export function Announcer(): VNode {
  return (
    <div class="unseen" aria-live="polite" aria-atomic="true">
      {useStore(announcement)}
    </div>
  );
}
