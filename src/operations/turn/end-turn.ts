import { unique } from "../../base/collections.js";
import { clip } from "../../base/text.js";
import { withCheckout, type Context } from "../../engine/repo/context.js";
import { findCheckout } from "../../git/find-checkout.js";
import type { Checkout } from "../../git/repository.js";
import { noteWhereItIs } from "../../guard/note-event.js";
import { trySnapshot } from "../../guard/snapshots/take.js";
import { stopWatching } from "../../guard/watch-commands.js";
import type { TurnOptions, TurnResult } from "../../model/hooks.js";
import { TurnRecords } from "../../store/turn-records.js";
import { addToHistory } from "../../store/worktree-history.js";
import { isInWorkspace, requireCheckout } from "../checkout.js";
import { checkoutsOf, type AgentCheckout } from "./agent-checkouts.js";
import { mentionOthersWork, settle } from "./settle.js";
import { hasNewPrompt, type Turn } from "./turn.js";

const MOST_URGENT_FIRST: TurnResult["status"][] = [
  "failed",
  "held",
  "unfinished",
  "landed",
  "proposed",
  "passed",
  "idle",
];
/** Codex keeps about 10,000 characters of a reason. */
const LONGEST_REASON = 9500;

/** Checks or lands an agent's work at the end of its turn, and returns the messages for the agent and the user. */
export async function endTurn(context: Context, options: TurnOptions, endedAt = Date.now()): Promise<TurnResult> {
  const records = new TurnRecords(context.repository.stateDir, options.session);
  let isTaken = options.subagent !== undefined;
  // Lets the next prompt through. It does so only once, because a later turn may be blocking prompts when the checks
  // end.
  const onTaken = (): void => {
    if (!isTaken) records.setEnding(false);
    isTaken = true;
  };
  return settleAll(context, options, records, { endedAt, onTaken }).finally(onTaken);
}

async function settleAll(
  context: Context,
  options: TurnOptions,
  records: TurnRecords,
  { endedAt, onTaken }: { endedAt: number; onTaken: () => void },
): Promise<TurnResult> {
  const { stateDir } = context.repository;
  const { agent, session, subagent, runningSubagents = [] } = options;
  const here = requireCheckout(context);
  if (isInWorkspace(context)) return { status: "idle" };
  // A command that was refused, interrupted or left in the background has sent no event for its end.
  stopWatching(records, ({ subagent: author }) =>
    subagent === undefined ? !runningSubagents.includes(author ?? "") : author === subagent,
  );
  const places = checkoutsOf(context, records, subagent, here);
  const untaken = new Set(places);
  const noteTaken = (place: AgentCheckout): void => {
    if (untaken.delete(place) && untaken.size === 0) onTaken();
  };
  const turn: Turn = {
    options,
    records,
    endedAt,
    noteTaken,
    subject: await subjectOf(options),
    state: records.stateOf(subagent),
  };

  const edited = places.filter(({ notes }) => notes.some((note) => note.kind === "edit" && note.subagent === subagent));
  if (edited[0] && !places.some(({ checkout }) => checkout.root === turn.state.home))
    records.update(subagent, { home: edited[0].checkout.root });
  noteWhereItIs(here.root, records, subagent);

  const checkouts = new Map([here, ...places.map((one) => one.checkout)].map((one) => [one.root, one]));
  for (const checkout of checkouts.values()) trySnapshot({ ...checkout, stateDir }, { reason: "turn", agent, session });

  // Run these in parallel, so that all the work is read at once and can share one run of the checks.
  const results = await Promise.all(
    places.map(async (place) => {
      const outcome = await withCheckout(context, place.checkout, (there) => settle(there, turn, place));
      noteTaken(place);
      const { status, result: { planId, commit } = {} } = outcome;
      if (status !== "idle")
        addToHistory(stateDir, place.checkout, { type: "turn", agent, session, subagent, status, planId, commit });
      return outcome;
    }),
  );
  const isPassedOver = (checkout: Checkout): boolean => !places.some((one) => one.checkout.root === checkout.root);
  if (turn.subject !== undefined && subagent === undefined && isPassedOver(here))
    results.push(await mentionOthersWork(context, turn, here));
  const combined = combine(results);
  if (subagent === undefined && combined.forAgent === undefined && !hasNewPrompt(turn)) {
    const home = turn.state.home === undefined ? undefined : findCheckout(turn.state.home);
    if (home?.stateDir === stateDir && !checkouts.has(home.root))
      addToHistory(stateDir, home, { type: "stop", agent, session, subagent });
    for (const checkout of checkouts.values())
      addToHistory(stateDir, checkout, { type: "stop", agent, session, subagent });
  }
  return combined;
}

async function subjectOf({ land, reply = "" }: TurnOptions): Promise<string | undefined> {
  if (!land || !reply.includes("Land")) return undefined;
  return (await import("../../formats/land-line.js")).landSubjectOf(reply);
}

function combine(results: TurnResult[]): TurnResult {
  const [first] = MOST_URGENT_FIRST.flatMap((status) => results.filter((result) => result.status === status));
  const joined = (key: "forAgent" | "forUser"): string => unique(results.flatMap((one) => one[key] ?? [])).join("\n\n");
  const [forAgent, forUser] = [clip(joined("forAgent"), LONGEST_REASON), joined("forUser")];
  return { status: "idle", ...first, ...(forAgent && { forAgent }), ...(forUser && { forUser }) };
}
