import type { ComponentChildren, VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { Listing } from "../data/api.js";
import { useStore } from "../data/store.js";
import type { Live } from "../data/use-live.js";
import { linkTo, route, SECTIONS, setFilter } from "../route.js";
import { oneLine } from "../text.js";
import { FailureNotice } from "./notices.js";
import { labelOf, StateIcon, type State } from "./status.js";
import { Time } from "./time.js";

export interface Row {
  id: string;
  title: string;
  state: State;
  note: string;
  at: string | undefined;
}

interface Props<Item> {
  title: string;
  list: Pick<Live<Listing<Item>>, "data" | "failure">;
  rowOf: (item: Item) => Row;
  onOlder?: () => void;
  tools?: ComponentChildren;
  empty: ComponentChildren;
  children?: ComponentChildren;
}

/** When the user comes back from an item, focuses its row. Returns false if there is no such row. */
export function focusRowOf(list: HTMLElement): boolean {
  const { from } = route.get();
  const row = from?.id && list.querySelector<HTMLElement>(`li a[href="${linkTo(from.section, from.id)}"]`);
  if (row) row.focus();
  return Boolean(row);
}

/** Its text is kept in the page's address. */
export function SearchBox({ label }: { label: string }): VNode {
  return (
    <input
      type="search"
      aria-label={label}
      placeholder={label}
      value={new URLSearchParams(useStore(route).filter).get("search") ?? ""}
      onInput={({ currentTarget }) => setFilter("search", currentTarget.value)}
    />
  );
}

/** A list beside the item that is chosen from it. A narrow window shows one of the two. */
export function Panes(props: { list: VNode; placeholder?: string; children: ComponentChildren }): VNode {
  const { id } = useStore(route);
  return (
    <main class={id === undefined ? "panes" : "panes has-detail"}>
      {props.list}
      <div class="detail" key={id}>
        {id === undefined ? <p class="placeholder">{props.placeholder}</p> : props.children}
      </div>
    </main>
  );
}

export function ListPane<Item>({ title, list, rowOf, onOlder, tools, empty, children }: Props<Item>): VNode {
  const { section, id: chosen, from } = useStore(route);
  const pane = useRef<HTMLElement>(null);
  useLayoutEffect(() => {
    if (chosen === undefined && from && pane.current && !focusRowOf(pane.current))
      pane.current.querySelector("h1")?.focus();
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
              <span class="row-note">{[labelOf(state), oneLine(note)].filter(Boolean).join(" · ")}</span>
              {at && <Time at={at} />}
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
              onOlder?.();
            }}
          >
            Show older {SECTIONS[section].toLowerCase()}
          </button>
        </p>
      )}
    </section>
  );
}
