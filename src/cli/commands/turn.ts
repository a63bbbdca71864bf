import type { EndOfTurn, Messages } from "../../agent-clients/client.js";
import { AGENT_CLIENTS } from "../../agent-clients/clients.js";
import { parseTurnEvent, type TurnEvent } from "../../agent-clients/turn-event.js";
import { checkoutOf, noteAnswer, noteEvent, takeReply } from "../../guard/note-event.js";
import { openRepository } from "../../index.js";
import { AGENT_NAMES } from "../../model/agent-clients.js";
import { toMfcError } from "../../model/errors/errors.js";
import { defineCommand, type Invocation } from "../command.js";
import { readStandardInput } from "../guard.js";
import { choiceOption, flag, valueOption } from "../options.js";
import { inline } from "../render/text.js";

/** Always exits with 0, and answers in the client's form: for most clients, status 2 would send the agent back for ever. */
export const turnCommand = defineCommand({
  name: "turn",
  describe: "A coding agent's hook: note its edits, and check or land them when its turn ends",
  options: {
    agent: choiceOption(AGENT_NAMES, "The client that sends the event"),
    land: flag("Land the work that the agent says is finished; by default all work is only checked"),
    event: { ...valueOption("The event, if standard input has been read already"), hidden: true },
  },
  check: ({ agent }) => agent !== undefined || `Name the client with --agent: ${AGENT_NAMES.join(", ")}.`,
  async run({ agent = "claude", land = false, event: given }, invocation) {
    const { folder, terminal, signal } = invocation;
    const client = AGENT_CLIENTS[agent];
    const print = (answer: object | undefined): void => answer && terminal.print(answer, () => JSON.stringify(answer));
    let event: TurnEvent | undefined;
    let messages: Messages = {};
    try {
      event = parseTurnEvent(agent, given ?? readStandardInput(), folder);
      if (event?.kind === "worktree") return await printWorktree(event, invocation);
      if (event?.kind === "end") messages = await endTurn(event, land, invocation);
      else if (event) return print(noteEvent(event, land));
    } catch (thrown) {
      if (event?.kind === "worktree") throw thrown;
      const { message, hint = "" } = toMfcError(thrown, signal);
      messages = { forUser: `mfc turn: ${message} ${hint}`.trim() };
    }
    if (messages.forUser !== undefined && (client.hasNoUserMessage || !event))
      process.stderr.write(`${inline(messages.forUser)}\n`);
    print(client.answer(messages));
  },
});

async function endTurn(event: TurnEvent & EndOfTurn, land: boolean, { folder, signal }: Invocation): Promise<Messages> {
  const checkout = checkoutOf(event, folder);
  if (!checkout) return {};
  const { agent, session, subagent, runningSubagents } = event;
  const reply = takeReply(event, checkout);
  const repository = await openRepository(checkout.root);
  const result = await repository.turn({ agent, session, subagent, runningSubagents, reply, land, signal });
  noteAnswer(event, checkout, result.forAgent);
  return result;
}

/** A name that has a worktree already is a session that goes on there. */
async function printWorktree(
  { cwd, name }: TurnEvent & { kind: "worktree" },
  { terminal, signal }: Invocation,
): Promise<void> {
  const { path } = await (await openRepository(cwd)).start(name, { signal });
  terminal.print({ path }, () => path);
}
