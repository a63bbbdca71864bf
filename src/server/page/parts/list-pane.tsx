import type { ComponentChildren, VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { Listing } from "../data/api.js";
import { useStore } from "../data/store.js";
import type { Live } from "../data/use-live.js";
import { linkTo, route } from "../route.js";
import { oneLine } from "../text.js";
import { FailureNotice } from "./notices.js";
import { labelOf, StateIcon, type State } from "./status.js";
import { Time } from "./time.js";

export interface Row {
  id: string;
  title: string;
  state: State;
  note: string;
  at: string;
}

interface Props<Item> {
  title: string;
  list: Live<Listing<Item>>;
  rowOf: (item: Item) => Row;
  onOlder: () => void;
  tools?: ComponentChildren;
  empty: ComponentChildren;
  children?: ComponentChildren;
}

export function ListPane<Item>({ title, list, rowOf, onOlder, tools, empty, children }: Props<Item>): VNode {
  const { section, id: chosen, from } = useStore(route);
  const pane = useRef<HTMLElement>(null);
  // When the user comes back from an item, focus its row.
  useLayoutEffect(() => {
    if (chosen !== undefined || !from) return;
    const find = (selector: string): HTMLElement | null | undefined => pane.current?.querySelector(selector);
    ((from.id && find(`a[href="${linkTo(from.section, from.id)}"]`)) || find("h1"))?.focus();
  }, [from]);

  return (
    <section class="list-pane" aria-label={title} ref={pane}>
      <div class="list-head">
        <h1 tabIndex={-1}>{title}</h1>
        {tools}
      </div>
      {children}
      {list.failure && <FailureNotice failure={list.failure} />}
      {list.data?.items.length === 0 && <div class="empty">{empty}</div>}
      <ul>
        {list.data?.items.map(rowOf).map(({ id, title: name, state, note, at }) => (
          <li key={id}>
            <a href={linkTo(section, id)} aria-current={id === chosen}>
              <StateIcon state={state} />
              <span class="row-title">{oneLine(name)}</span>
              <span class="row-note">
                {labelOf(state)} · {oneLine(note)}
              </span>
              <Time at={at} />
            </a>
          </li>
        ))}
      </ul>
      {list.data?.hasOlder && (
        <p class="more">
          <button
            onClick={() => {
              // The next Tab then reaches the first of the older rows.
              pane.current?.querySelector<HTMLElement>("li:last-child a")?.focus();
              onOlder();
            }}
          >
            Show older {section}
          </button>
        </p>
      )}
    </section>
  );
}
