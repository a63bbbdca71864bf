import { noteEdits, parseTurnEvent, type TurnEvent } from "../../guard/turn-event.js";
import { openRepository, type Repository } from "../../index.js";
import { AGENT_NAMES, type AgentName } from "../../model/agent-clients.js";
import { toMfcError } from "../../model/errors/errors.js";
import type { TurnResult } from "../../model/hooks.js";
import { defineCommand } from "../command.js";
import { readStandardInput } from "../guard.js";
import { choiceOption, flag, valueOption } from "../options.js";
import { inline } from "../render/text.js";

/** Always exits with 0 and one object in the client's form: for most clients, status 2 would send the agent back for ever. */
export const turnCommand = defineCommand({
  name: "turn",
  describe: "A coding agent's hook: note its edits, and check or land them when its turn ends",
  options: {
    agent: choiceOption(AGENT_NAMES, "The client that sends the event"),
    land: flag("Land the work; by default it is only checked"),
    event: { ...valueOption("The event, if standard input has been read already"), hidden: true },
  },
  check: ({ agent }) => agent !== undefined || `Name the client with --agent: ${AGENT_NAMES.join(", ")}.`,
  async run({ agent = "claude", land, event: given }, { folder, terminal, signal }) {
    let event: TurnEvent | undefined;
    let result: Pick<TurnResult, "forAgent" | "forUser"> = {};
    try {
      event = parseTurnEvent(agent, given ?? readStandardInput(), folder);
      if (event.kind === "edit") return noteEdits(event);
      if (event.kind === "worktree") {
        const place = await supplyWorktree(await openRepository(event.cwd), event.name, signal);
        return terminal.print({ path: place }, () => place);
      }
      if (event.kind === "end") {
        const { cwd, session, subagent, isUnfinished } = event;
        result = await (await openRepository(cwd)).turn({ session, subagent, isUnfinished, land, signal });
      }
    } catch (thrown) {
      if (event?.kind === "worktree") throw thrown;
      const { message, hint = "" } = toMfcError(thrown, signal);
      result = { forUser: `mfc turn: ${message} ${hint}`.trim() };
    }
    // Cursor has no key for a message to the user.
    if (result.forUser !== undefined && (agent === "cursor" || !event))
      process.stderr.write(`${inline(result.forUser)}\n`);
    const answer = answerFor(agent, result);
    terminal.print(answer, () => JSON.stringify(answer));
  },
});

function answerFor(agent: AgentName, { forAgent, forUser }: Pick<TurnResult, "forAgent" | "forUser">): object {
  if (agent === "cursor") return { followup_message: forAgent };
  return forAgent === undefined ? { systemMessage: forUser } : { decision: "block", reason: forAgent };
}

/** A name that has a worktree already is a session that goes on there. */
async function supplyWorktree(repository: Repository, name: string, signal: AbortSignal): Promise<string> {
  try {
    return (await repository.start(name, { signal })).path;
  } catch (error) {
    const existing = (await repository.status({ signal })).worktrees.find(({ branch }) => branch === name);
    if (!existing) throw error;
    return existing.path;
  }
}
