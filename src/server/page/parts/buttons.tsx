import type { ComponentChildren, VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { act, useOutcome, type Action } from "../data/actions.js";
import { createStore, useStore } from "../data/store.js";
import { focusDetail } from "./detail.js";

interface Confirmation {
  question: string;
  consequence: ComponentChildren;
  /** The labels of the two buttons. */
  yes: string;
  no: string;
  isDangerous?: boolean;
}

/** Holds the action as it was when the button was pressed, even if the screen behind the dialog has changed since. */
const asked = createStore<(Confirmation & { action: Action }) | undefined>(undefined);

/** Moves the focus to the heading, because the button may disappear, and the result appears there. */
function start(action: Action): void {
  void act(action);
  focusDetail();
}

interface Props {
  action: Action;
  confirmation?: Confirmation;
  /** Why the button is disabled. It is not hidden, because another button would then move under the pointer. */
  obstacle?: string | false;
  isPrimary?: boolean;
  children: ComponentChildren;
}

export function ActionButton({ action, confirmation, obstacle, isPrimary, children }: Props): VNode {
  const isOff = useOutcome(action.subject).isBusy || Boolean(obstacle);
  const press = (): void => (confirmation ? asked.set({ ...confirmation, action }) : start(action));
  return (
    <button
      type="button"
      class={isPrimary ? "primary" : undefined}
      aria-disabled={isOff}
      title={obstacle || undefined}
      onClick={({ detail: clicks }) => isOff || clicks > 1 || press()}
    >
      {children}
      {confirmation && "…"}
    </button>
  );
}

/** The page's one dialog. The focus starts on the harmless choice. */
export function ConfirmDialog(): VNode | null {
  const shown = useStore(asked);
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => dialog.current?.showModal(), [shown]);
  if (!shown) return null;
  const { question, consequence, yes, no, isDangerous, action } = shown;
  const close = (): void => {
    dialog.current?.close();
    asked.set(undefined);
  };
  return (
    <dialog ref={dialog} aria-labelledby="asked" aria-describedby="consequence" onCancel={close}>
      <h2 id="asked">{question}</h2>
      <div id="consequence">{consequence}</div>
      <div class="actions">
        <button onClick={close}>{no}</button>
        <button
          class={isDangerous ? "danger" : "primary"}
          onClick={({ detail: clicks }) => clicks > 1 || (close(), start(action))}
        >
          {yes}
        </button>
      </div>
    </dialog>
  );
}
