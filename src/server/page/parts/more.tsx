import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
import { counted, number } from "../text.js";

/** If the button disappears, focuses its container, so that Tab continues from the same place. */
function focusContainer(button: HTMLElement): void {
  const holder = button.parentElement?.parentElement;
  if (!holder) return;
  holder.tabIndex = -1;
  setTimeout(() => button.isConnected || holder.focus({ preventScroll: true }));
}

interface MoreProps {
  shown: number;
  total: number;
  noun: string;
  /** The last items are shown, rather than the first. */
  isEnd?: boolean;
  onMore: () => void;
}

/** Says how many items are shown, with a button for more. Renders nothing if all are shown. */
export function More({ shown, total, noun, isEnd, onMore }: MoreProps): VNode | null {
  if (shown >= total) return null;
  return (
    <p class="more">
      Showing {isEnd && "the last "}
      {number(shown)} of {counted(total, noun)}.{" "}
      <button
        class="link"
        onClick={({ currentTarget }) => {
          onMore();
          focusContainer(currentTarget);
        }}
      >
        Show more {noun}s
      </button>
    </p>
  );
}

interface CappedProps<Item> {
  items: Item[];
  first: number;
  noun: string;
  children: (item: Item, index: number) => ComponentChildren;
}

/** The first items of a list that may be of any length. */
export function Capped<Item>({ items, first, noun, children }: CappedProps<Item>): VNode {
  const [limit, setLimit] = useState(first);
  return (
    <>
      {items.slice(0, limit).map(children)}
      <More shown={limit} total={items.length} noun={noun} onMore={() => setLimit(limit + first * 4)} />
    </>
  );
}
