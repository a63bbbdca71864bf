import type { EndOfTurn, Messages } from "../../agent-clients/client.js";
import { AGENT_CLIENTS } from "../../agent-clients/clients.js";
import { parseTurnEvent, type TurnEvent } from "../../agent-clients/turn-event.js";
import { runInBackground } from "../../api/background.js";
import { checkoutOf, noteAnswer, noteEvent, takeReply } from "../../guard/note-event.js";
import { openRepository } from "../../index.js";
import { AGENT_NAMES } from "../../model/agent-clients.js";
import { toMfcError } from "../../model/errors/errors.js";
import type { TurnResult } from "../../model/hooks.js";
import { defineCommand, type Invocation } from "../command.js";
import { readStandardInput } from "../guard.js";
import { choiceOption, flag, valueOption } from "../options.js";
import { inline } from "../render/text.js";

/** Claude Code wakes an idle agent when an asynchronous hook exits with this status. */
const WAKE = 2;

/**
 * Without --async a failure exits with 0, because most clients would answer status 2 by sending the agent back for
 * ever.
 */
export const turnCommand = defineCommand({
  name: "turn",
  describe: "Check or land an agent's work when its turn ends",
  options: {
    agent: choiceOption(AGENT_NAMES, "The client that sends the event"),
    land: flag("Land the work that the agent says is finished; by default all work is only checked"),
    async: flag("For a client that does not wait for the hook: exit with 2 on a failure, which wakes the agent"),
    event: { ...valueOption("The event, if standard input has been read already"), hidden: true },
  },
  check: ({ agent }) => agent !== undefined || `Name the client with --agent: ${AGENT_NAMES.join(", ")}.`,
  async run({ agent = "claude", land = false, async: isAsync, event: given }, invocation) {
    const { folder, terminal, signal } = invocation;
    const client = AGENT_CLIENTS[agent];
    const print = (answer: object | undefined): void => answer && terminal.print(answer, () => JSON.stringify(answer));
    let event: TurnEvent | undefined;
    const tell = ({ forAgent, forUser }: Messages): number => {
      const wakes = isAsync && forAgent !== undefined;
      if (wakes) process.stderr.write(`${forAgent}\n`);
      else if (forUser !== undefined && (client.hasNoUserMessage || !event))
        process.stderr.write(`${inline(forUser)}\n`);
      print(client.answer(wakes ? { forUser } : { forAgent, forUser }));
      return wakes ? WAKE : 0;
    };
    try {
      event = parseTurnEvent(agent, given ?? readStandardInput(), folder);
      if (!event) return tell({});
      if (event.kind === "end") return await endTurn(event, land, invocation, tell);
      if (event.kind === "worktree") await printWorktree(event, invocation);
      else print(noteEvent(event, land));
      return 0;
    } catch (thrown) {
      if (event?.kind === "worktree") throw thrown;
      const { message, hint = "" } = toMfcError(thrown, signal);
      const goesOn = "mfc: the checks go on in the background. You hear the result at your next prompt.";
      return tell({ forUser: signal.aborted ? goesOn : `mfc turn: ${message} ${hint}`.trim() });
    }
  },
});

/** The work runs in a background process, which continues if the client's time-out kills this one. */
async function endTurn(
  event: TurnEvent & EndOfTurn,
  land: boolean,
  { folder, signal }: Invocation,
  tell: (messages: Messages) => number,
): Promise<number> {
  const checkout = checkoutOf(event, folder);
  if (!checkout) return tell({});
  const { agent, session, subagent, runningSubagents } = event;
  const options = { agent, session, subagent, runningSubagents, reply: takeReply(event, checkout), land };
  const job = { kind: "turn" as const, cwd: checkout.root, options, endedAt: performance.timeOrigin };
  return runInBackground({ env: process.env, signal, emit: () => {} }, job, (result: TurnResult) => {
    noteAnswer(event, checkout, result.forAgent);
    return tell(result);
  });
}

/** If the name already has a worktree, the client is resuming a session, and gets that worktree's path. */
async function printWorktree(
  { cwd, name }: TurnEvent & { kind: "worktree" },
  { terminal, signal }: Invocation,
): Promise<void> {
  const { path } = await (await openRepository(cwd)).start(name, { signal });
  terminal.print({ path }, () => path);
}
