import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";

interface Props {
  summary: ComponentChildren;
  /** Applies only until the user opens or closes it. */
  isOpen?: boolean;
  class?: string;
  children: ComponentChildren;
}

/** A `<details>` whose content costs nothing while it is closed. */
export function Fold({ summary, isOpen = false, class: kind = "", children }: Props): VNode {
  const [choice, setChoice] = useState<boolean>();
  const open = choice ?? isOpen;
  const toggle = (event: Event): void => {
    event.preventDefault();
    setChoice(!open);
  };
  return (
    <details class={`fold ${kind}`} open={open}>
      <summary onClick={toggle}>{summary}</summary>
      {open && children}
    </details>
  );
}
