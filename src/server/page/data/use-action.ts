import { useEffect, useRef, useState } from "preact/hooks";
import { failureOf } from "./api.js";
import { latestEvent, REFRESH } from "./feed.js";
import type { Failure } from "./shapes.js";

export interface Action {
  isBusy: boolean;
  failure?: Failure;
  /** Does nothing while an earlier piece of work goes on, so that a double click acts once. */
  start: (work: () => Promise<unknown>) => void;
}

/** A failure is shown until `subject` changes, since it may then no longer hold. */
export function useAction(subject?: string): Action {
  const [state, setState] = useState<Omit<Action, "start">>({ isBusy: false });
  const isBusy = useRef(false);
  useEffect(() => setState({ isBusy: isBusy.current }), [subject]);
  const end = (failure?: Failure): void => {
    setState({ isBusy: (isBusy.current = false), failure });
    latestEvent.set({ type: REFRESH });
  };
  return {
    ...state,
    start(work) {
      if (isBusy.current) return;
      setState({ isBusy: (isBusy.current = true) });
      work().then(
        () => end(),
        (error: unknown) => end(failureOf(error)),
      );
    },
  };
}
