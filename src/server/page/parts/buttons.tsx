import type { ComponentChildren, VNode } from "preact";
import { useId, useRef } from "preact/hooks";
import type { Action } from "../data/use-action.js";
import { focusDetail } from "./detail.js";

interface Props {
  action: Action;
  work: () => Promise<unknown>;
  class?: string;
  children: ComponentChildren;
}

/** Moves the focus to the heading, because the button may disappear once its action starts. */
function act({ action, work }: Props): void {
  if (action.isBusy) return;
  action.start(work);
  focusDetail();
}

export function ActionButton(props: Props): VNode {
  return (
    <button class={props.class} aria-disabled={props.action.isBusy} onClick={() => act(props)}>
      {props.children}
    </button>
  );
}

/** A button that asks for confirmation. The focus starts on the harmless choice. */
export function ConfirmButton(
  props: Props & { question: string; consequence: string; keep: string; tone?: "primary" | "danger" },
): VNode {
  const { action, question, consequence, keep, tone = "danger", children } = props;
  const dialog = useRef<HTMLDialogElement>(null);
  const id = useId();
  const confirm = (): void => {
    dialog.current?.close();
    act(props);
  };
  return (
    <>
      <button aria-disabled={action.isBusy} onClick={() => action.isBusy || dialog.current?.showModal()}>
        {children}…
      </button>
      <dialog ref={dialog} aria-labelledby={`${id}-question`} aria-describedby={`${id}-consequence`}>
        <h2 id={`${id}-question`}>{question}</h2>
        <p id={`${id}-consequence`}>{consequence}</p>
        <div class="actions">
          <button onClick={() => dialog.current?.close()}>{keep}</button>
          <button class={tone} onClick={confirm}>
            {children}
          </button>
        </div>
      </dialog>
    </>
  );
}
