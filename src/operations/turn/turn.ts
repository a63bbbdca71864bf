import type { TurnOptions } from "../../model/hooks.js";
import type { AgentState, TurnRecords } from "../../store/turn-records.js";
import type { AgentCheckout } from "./agent-checkouts.js";

export interface Turn {
  options: TurnOptions;
  records: TurnRecords;
  /** As it was when the turn ended. */
  state: AgentState;
  /** From the reply's `Land:` line. */
  subject: string | undefined;
  /** In milliseconds. */
  endedAt: number;
  /** Says that later edits in this place are no part of the turn's work. */
  noteTaken: (place: AgentCheckout) => void;
}

/** Whether the agent has been prompted since its turn ended. */
export function hasGoneOn({ records, options, endedAt }: Turn): boolean {
  return (records.stateOf(options.subagent).promptedAt ?? 0) > endedAt;
}
