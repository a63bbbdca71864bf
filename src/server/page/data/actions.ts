// Every button that asks the server for something goes through `act`, so none can fail without saying so.
import { failureOf } from "./api.js";
import { connection } from "./feed.js";
import type { Failure } from "./shapes.js";
import { createStore, useStore } from "./store.js";
import { refreshViews } from "./use-live.js";

/** A message about an action's result, for what the screen does not already show. */
export interface Report {
  tone: "good" | "warn";
  text: string;
  details?: string[];
}

export interface Action {
  /** The worktree, landing or build. Its actions run one at a time, and only the latest one's outcome is shown. */
  subject: string;
  /** Completes the sentence "Could not …". */
  what: string;
  run: () => Promise<Report | void>;
  /** What to do about a refusal, in place of the usual advice. */
  advice?: string;
}

/** With neither a report nor a failure, the action is still under way. */
export interface Outcome {
  action: Action;
  report?: Report;
  failure?: Failure;
}

export const outcomes = createStore<Outcome[]>([]);

const isUnderWay = ({ report, failure }: Outcome): boolean => !report && !failure;

export function dismiss(isMeant: (outcome: Outcome) => boolean): void {
  outcomes.set(outcomes.get().filter((outcome) => isUnderWay(outcome) || !isMeant(outcome)));
}

export function useOutcome(subject: string): Partial<Outcome> & { isBusy: boolean } {
  const outcome = useStore(outcomes).find(({ action }) => action.subject === subject);
  return { ...outcome, isBusy: outcome !== undefined && isUnderWay(outcome) };
}

/** The subject stays busy until the screen shows what the action has done, so a double click acts once. */
export async function act(action: Action): Promise<void> {
  const others = (): Outcome[] => outcomes.get().filter((one) => one.action.subject !== action.subject);
  if (outcomes.get().some((one) => one.action.subject === action.subject && isUnderWay(one))) return;
  outcomes.set([...others(), { action }]);
  const ending = await action.run().then(
    (report) => report && { report },
    (error: unknown) => ({ failure: failureOf(error) }),
  );
  await refreshViews();
  outcomes.set(ending ? [...others(), { action, ...ending }] : others());
}

connection.listen((state) => state === "live" && dismiss(({ failure }) => failure?.code === "UNREACHABLE"));
