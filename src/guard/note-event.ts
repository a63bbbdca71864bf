// Records an agent's prompts, edits and commands, so that `turn` knows which work is the agent's when its turn ends.

import fs from "node:fs";
import path from "node:path";
import type { EndOfTurn, Messages } from "../agent-clients/client.js";
import { AGENT_CLIENTS } from "../agent-clients/clients.js";
import { absolutePath } from "../agent-clients/event-fields.js";
import type { TurnEvent } from "../agent-clients/turn-event.js";
import { unique } from "../base/collections.js";
import { isWithin } from "../base/paths.js";
import { clip } from "../base/text.js";
import { findCheckout, type FoundCheckout } from "../git/find-checkout.js";
import { LAND_RULE } from "../model/land-rule.js";
import { TurnRecords } from "../store/turn-records.js";
import { addToHistory } from "../store/worktree-history.js";
import { realPath, sha256 } from "../system/plain-files.js";
import { blockFor } from "../system/timers.js";
import { bringUpToDate, newOverlaps } from "./news.js";
import { trySnapshot } from "./snapshots/take.js";
import { startWatching, stopWatching } from "./watch-commands.js";

const LONGEST_PROMPT = 20_000;
/** Claude Code ends a prompt's hook after 30 s. */
const MOST_HELD_MS = 20_000;
const REASON_START = 200;
const COMMAND_START = 100;

/**
 * The checkout that an event comes from. If the agent has left its repository with `cd`, this is the checkout that its
 * client was started in. Returns `undefined` outside any repository, and in mfc's own workspaces.
 */
export function checkoutOf({ agent, cwd }: TurnEvent, hookFolder = "."): FoundCheckout | undefined {
  const { projectVariable } = AGENT_CLIENTS[agent];
  const around = (folder: string | undefined): FoundCheckout | undefined =>
    folder ? findCheckout(realPath(path.resolve(folder))) : undefined;
  const [here, project] = [around(cwd), around(projectVariable && process.env[projectVariable])];
  const checkout = project && project.stateDir !== here?.stateDir ? project : (here ?? around(hookFolder));
  return checkout && !isWithin(checkout.gitDir, checkout.stateDir) ? checkout : undefined;
}

/** Records any event except the end of a turn. Returns the answer to print for the client, if there is one. */
export function noteEvent(event: TurnEvent, land: boolean): object | undefined {
  const { addContext, goOn } = AGENT_CLIENTS[event.agent];
  const { agent, session, subagent } = event;
  if (event.kind === "edit") {
    const news = event.files.flatMap((name) => {
      const file = realPath(absolutePath(event.cwd, name));
      const holder = findCheckout(path.dirname(file));
      if (!holder) return [];
      const there = new TurnRecords(holder.stateDir, session);
      there.note({ kind: "edit", file, subagent });
      return newOverlaps(holder, addContext && there, file) ?? [];
    });
    return news.length > 0 ? addContext?.(event.eventName, news.join("\n")) : undefined;
  }
  const checkout = checkoutOf(event);
  if (!checkout) return goOn?.(event.eventName);
  const records = new TurnRecords(checkout.stateDir, session);
  switch (event.kind) {
    case "prompt": {
      waitForWorkToBeTaken(records);
      // Sync first: once the prompt is recorded, the worktree counts as in use.
      const news = subagent === undefined && !records.hasVisited(checkout.root) ? bringUpToDate(checkout) : undefined;
      notePrompt(event, checkout, records);
      for (const root of rootsToWatch(checkout, records, subagent))
        trySnapshot(findCheckout(root), { reason: "prompt", agent, session });
      return tell(event, records, land, { untold: records.takeUntold(), news });
    }
    case "subagent-start":
      if (!isNewWorktree(checkout, records)) return undefined;
      records.update(subagent, { home: checkout.root });
      return tell(event, records, land, { untold: [] });
    case "command-start":
      startWatching(records, { id: event.id, subagent }, rootsToWatch(checkout, records, subagent), {
        reason: "command",
        command: event.command && clip(event.command, COMMAND_START),
        agent,
        session,
      });
      break;
    case "command-end":
      noteWhereItIs(checkout.root, records, subagent);
      stopWatching(records, (command) => command.id === event.id && command.subagent === subagent);
      break;
    case "reply":
      records.update(subagent, { reply: event.text });
      break;
    default:
  }
  return goOn?.(event.eventName);
}

/** For a client that does not wait for the hook. Its next prompt then waits until mfc has read the turn's work. */
export function noteEnding(event: TurnEvent): void {
  const checkout = checkoutOf(event);
  if (checkout) new TurnRecords(checkout.stateDir, event.session).setEnding(true);
}

function waitForWorkToBeTaken(records: TurnRecords): void {
  while (Date.now() - (records.endingSince() ?? 0) < MOST_HELD_MS) blockFor(20);
}

/**
 * The answer to a prompt. It has the results of earlier turns whose hooks were killed before the checks ended
 * (`untold`), then `news`, and then the rule about the `Land:` line.
 */
function tell(
  { agent, eventName, subagent }: TurnEvent,
  records: TurnRecords,
  land: boolean,
  { untold, news }: { untold: Messages[]; news?: string },
): object | undefined {
  const { addContext, goOn, answer, hasNoUserMessage } = AGENT_CLIENTS[agent];
  const forUser = untold.flatMap((one) => one.forUser ?? []).join("\n");
  if (hasNoUserMessage && untold.length > 0) fs.writeFileSync(2, `${forUser}\n`);
  const earlier = untold.map((one) => `After an earlier turn of yours: ${one.forAgent ?? one.forUser}`);
  const told = [...earlier, ...(news === undefined ? [] : [news]), ...(land ? [LAND_RULE] : [])];
  if (!addContext || told.length === 0) return goOn?.(eventName);
  if (land) records.update(subagent, { knowsRule: true });
  return { ...answer({ forUser: forUser || undefined }), ...addContext(eventName, told.join("\n\n")) };
}

function notePrompt(event: TurnEvent & { text: string }, checkout: FoundCheckout, records: TurnRecords): void {
  const { agent, session, subagent, text } = event;
  const { home, sentBackWith } = records.stateOf(subagent);
  // When mfc sends an agent back, some clients pass mfc's message to this hook as if the user had typed it.
  if (sentBackWith !== undefined && text.includes(sentBackWith)) return;
  const isAway = subagent !== undefined || records.hasVisited(checkout.root);
  records.update(subagent, {
    home: isAway ? home : checkout.root,
    promptedAt: Date.now(),
    reply: undefined,
    sentBackWith: undefined,
    answeredReply: undefined,
  });
  addToHistory(checkout.stateDir, checkout, {
    type: "prompt",
    agent,
    session,
    subagent,
    prompt: clip(text, LONGEST_PROMPT),
  });
}

/** Whether a subagent was given this worktree for itself. That is taken to be so if its parent has never been there. */
export function isNewWorktree({ root, gitDir, stateDir }: FoundCheckout, records: TurnRecords): boolean {
  const { home } = records.stateOf(undefined);
  return gitDir !== path.dirname(stateDir) && home !== undefined && home !== root && !records.hasVisited(root);
}

/** Records that the agent went to another checkout with `cd`, so that a later prompt does not make that its home. */
export function noteWhereItIs(root: string, records: TurnRecords, subagent: string | undefined): void {
  if (subagent === undefined && (records.stateOf(undefined).home ?? root) !== root) records.noteVisit(root);
}

function rootsToWatch({ root }: FoundCheckout, records: TurnRecords, subagent: string | undefined): string[] {
  const edited = records.notes("edit").filter((note) => note.subagent === subagent);
  const folders = unique(edited.map(({ file }) => path.dirname(file)));
  const roots = folders.flatMap((folder) => findCheckout(folder)?.root ?? []);
  return unique([root, records.stateOf(subagent).home ?? root, ...roots]);
}

/**
 * The reply that ends a turn, from this event or an earlier one. Returns `undefined` if mfc has already answered it.
 */
export function takeReply(event: TurnEvent & EndOfTurn, { stateDir }: FoundCheckout): string | undefined {
  const records = new TurnRecords(stateDir, event.session);
  const { reply, answeredReply } = records.stateOf(event.subagent);
  if (reply !== undefined) records.update(event.subagent, { reply: undefined });
  return event.replyId !== undefined && sha256(event.replyId) === answeredReply ? undefined : (reply ?? event.reply);
}

/** Records mfc's answer to a turn. `reason` is the message that sends the agent back, if there is one. */
export function noteAnswer(
  event: TurnEvent & EndOfTurn,
  { stateDir }: FoundCheckout,
  reason: string | undefined,
): void {
  new TurnRecords(stateDir, event.session).update(event.subagent, {
    sentBackWith: reason?.slice(0, REASON_START),
    answeredReply: reason && event.replyId && sha256(event.replyId),
  });
}
