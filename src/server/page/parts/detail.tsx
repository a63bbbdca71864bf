import type { ComponentChildren, VNode } from "preact";
import { useEffect, useLayoutEffect } from "preact/hooks";
import type { Failure } from "../data/shapes.js";
import { linkTo, route, SECTIONS, type Section } from "../route.js";
import { oneLine } from "../text.js";
import { announcement } from "./announcer.js";
import { FailureNotice } from "./notices.js";
import { labelOf, Status, type State } from "./status.js";

export function focusDetail(): void {
  document.querySelector<HTMLElement>(".detail h1")?.focus();
}

function Heading({ section, title }: { section: Section; title: string }): VNode {
  useLayoutEffect(() => route.get().from && focusDetail(), []);
  return (
    <>
      <a class="back" href={linkTo(section)}>
        <span aria-hidden="true">← </span>All {SECTIONS[section].toLowerCase()}
      </a>
      <h1 tabIndex={-1}>{title}</h1>
    </>
  );
}

interface HeaderProps {
  section: Section;
  title: string;
  state: State;
  /** A fact with no value is left out. */
  facts: Record<string, ComponentChildren>;
  /** The buttons. */
  children?: ComponentChildren;
}

export function DetailHeader({ section, title, state, facts, children }: HeaderProps): VNode {
  useEffect(() => announcement.set(`${oneLine(title)}: ${labelOf(state)}`), [title, state]);
  return (
    <div class="detail-header">
      <div class="title-row">
        <Heading section={section} title={oneLine(title)} />
        <Status state={state} />
        <div class="actions">{children}</div>
      </div>
      <dl class="facts">
        {Object.entries(facts).map(([name, value]) =>
          value ? (
            <div key={name}>
              <dt>{name}</dt>
              <dd>{value}</dd>
            </div>
          ) : null,
        )}
      </dl>
    </div>
  );
}

/** Shown in place of what has not loaded. */
export function Placeholder({ section, failure }: { section: Section; failure: Failure | undefined }): VNode {
  if (!failure) return <p class="placeholder">Loading…</p>;
  return (
    <article>
      <div class="title-row">
        <Heading section={section} title="Nothing to show" />
      </div>
      <FailureNotice failure={failure} />
    </article>
  );
}

export function Part(props: {
  title: string;
  note?: ComponentChildren;
  class?: string;
  children: ComponentChildren;
}): VNode {
  return (
    <section class={`part ${props.class ?? ""}`} aria-label={props.title}>
      <div class="part-head">
        <h2>{props.title}</h2>
        {props.note}
      </div>
      {props.children}
    </section>
  );
}

export function Commit({ id }: { id: string }): VNode {
  return <code title={id}>{id.slice(0, 10)}</code>;
}

export function IdLink({ section, id }: { section: Section; id: string }): VNode {
  return (
    <a class="mono" href={linkTo(section, id)}>
      {id}
    </a>
  );
}
