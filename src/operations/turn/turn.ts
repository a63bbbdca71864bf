import type { TurnOptions } from "../../model/hooks.js";
import type { AgentState, TurnRecords } from "../../store/turn-records.js";
import type { AgentCheckout } from "./agent-checkouts.js";

export interface Turn {
  options: TurnOptions;
  records: TurnRecords;
  /** The agent's state when the turn ended. */
  state: AgentState;
  /** The commit subject from the reply's `Land:` line, if it has one. */
  subject: string | undefined;
  /** In milliseconds since 1970. */
  endedAt: number;
  /** Reports that this checkout's work has been read, so that later edits cannot get into this landing. */
  noteTaken: (place: AgentCheckout) => void;
}

/** Whether the agent has been prompted since its turn ended. */
export function hasNewPrompt({ records, options, endedAt }: Turn): boolean {
  return (records.stateOf(options.subagent).promptedAt ?? 0) > endedAt;
}
