import type { VNode } from "preact";

const RING = "M8 1.75a6.25 6.25 0 1 0 0 12.5a6.25 6.25 0 1 0 0-12.5";
const SHAPES = {
  ring: RING,
  arc: "M8 1.75a6.25 6.25 0 1 1-6.25 6.25",
  tick: `${RING}M5.3 8.2l1.9 1.9 3.5-4`,
  cross: "M3.5 3.5l9 9M12.5 3.5l-9 9",
  back: "M5.5 2.5l-3 3 3 3M2.5 5.5h7a4 4 0 0 1 0 8H6",
  pause: "M5.5 3v10M10.5 3v10",
  query: "M5 5.5a3 3 0 1 1 4.6 2.5C8.6 8.6 8 9.1 8 10.3M8 13.3v.1",
  half: `${RING}M8 4.8V8l2.2 1.4`,
  bar: `${RING}M3.7 12.3l8.6-8.6`,
};

/** Each state has a word and a shape, so that none depends on its colour. */
const STATES = {
  planned: ["Planned", "ring", "quiet"],
  pending: ["Pending", "ring", "quiet"],
  executing: ["Executing", "arc", "busy"],
  running: ["Running", "arc", "busy"],
  validating: ["Validating", "arc", "busy"],
  trying: ["Dry run under way", "arc", "quiet"],
  checking: ["Checking", "arc", "busy"],
  landing: ["Landing", "arc", "busy"],
  waiting: ["Waiting", "half", "quiet"],
  suspended: ["Suspended", "pause", "warn"],
  conflict: ["Conflict", "cross", "bad"],
  held: ["Held", "pause", "warn"],
  queued: ["Queued", "arc", "busy"],
  proposed: ["Proposed", "half", "busy"],
  working: ["In progress", "half", "busy"],
  landed: ["Landed", "tick", "good"],
  empty: ["Empty", "ring", "quiet"],
  unseen: ["Looking…", "ring", "quiet"],
  gone: ["Gone", "bar", "quiet"],
  fixed: ["Landed by a fix", "tick", "good"],
  unchanged: ["Changed nothing", "ring", "quiet"],
  set_aside: ["Done, not landed", "half", "warn"],
  tried: ["Dry run passed", "ring", "quiet"],
  tried_badly: ["Dry run failed", "cross", "warn"],
  undone: ["Undone", "back", "quiet"],
  stopped: ["Stopped", "pause", "quiet"],
  outdated: ["Outdated", "bar", "quiet"],
  staged: ["Staged", "half", "busy"],
  completed: ["Completed", "tick", "good"],
  applied: ["Applied", "tick", "good"],
  passed: ["Passed", "tick", "good"],
  failed: ["Failed", "cross", "bad"],
  timed_out: ["Timed out", "cross", "bad"],
  rolled_back: ["Rolled back", "back", "warn"],
  paused: ["Paused", "pause", "warn"],
  question: ["Needs an answer", "query", "warn"],
  asked: ["Asked", "query", "quiet"],
  cancelled: ["Cancelled", "bar", "quiet"],
  skipped: ["Skipped", "bar", "quiet"],
  untouched: ["Not applied", "bar", "quiet"],
} as const;

export type State = keyof typeof STATES;

export const labelOf = (state: State): string => STATES[state][0];
export const toneOf = (state: State): string => STATES[state][2];

export function StateIcon({ state, x, y }: { state: State; x?: number; y?: number }): VNode {
  const [, shape, tone] = STATES[state];
  return (
    <svg class={`icon ${tone} icon-${shape}`} x={x} y={y} width="14" height="14" viewBox="0 0 16 16" aria-hidden="true">
      <path d={SHAPES[shape]} />
    </svg>
  );
}

export function Status({ state }: { state: State }): VNode {
  return (
    <span class={`status ${toneOf(state)}`}>
      <StateIcon state={state} />
      {labelOf(state)}
    </span>
  );
}
