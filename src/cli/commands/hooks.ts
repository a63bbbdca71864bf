import { AGENT_NAMES } from "../../model/agent-clients.js";
import { EXIT_CODES, MfcError, toMfcError } from "../../model/errors/errors.js";
import { OWN_HOOKS, type OwnHook } from "../../model/hooks.js";
import { defineCommand, type Invocation } from "../command.js";
import { choiceOption, flag, listOperand } from "../options.js";
import { renderHooks, renderStaged, renderStaleWork } from "../render/hooks.js";

const RUNNERS: Record<OwnHook, (invocation: Invocation) => Promise<number>> = {
  async "pre-commit"({ open, terminal, signal }) {
    // With `commit -a` or a list of paths, git commits a temporary index, which GIT_INDEX_FILE names.
    const result = await (await open()).checkStaged({ indexFile: process.env["GIT_INDEX_FILE"] || undefined, signal });
    terminal.print(result, (style) => renderStaged(result, style), { isFailure: result.error !== undefined });
    return result.error ? EXIT_CODES[result.error.code] : 0;
  },

  /** Always returns 0: the merge has already happened, so a hook manager must not report it as failed. */
  async "post-merge"({ open, terminal, signal }) {
    try {
      const stale = await (await open()).staleAfterMerge({ signal });
      terminal.print(stale, () => renderStaleWork(stale));
    } catch (error) {
      terminal.fail(toMfcError(error, signal));
    }
    return 0;
  },
};

export const hooksCommand = defineCommand({
  name: "hooks",
  describe: "Connect a coding agent, or check your own commits",
  operands: {
    action: {
      describe: "Add the hooks, remove them, or run one",
      choices: ["install", "uninstall", "run"] as const,
      demandOption: true,
    },
    hook: { describe: "The hook to run", choices: OWN_HOOKS },
    ignored: listOperand("Arguments from git or a hook manager, which are ignored"),
  },
  options: {
    claude: flag("Add or remove the Claude Code guard too"),
    agent: choiceOption(AGENT_NAMES, "Check this agent's work when its turn ends, instead of adding git hooks"),
    land: flag("With --agent: land the work that the agent says is finished"),
    wait: flag("With --agent claude: make the agent wait for the checks, as `claude -p` needs"),
  },
  async run({ action, hook, claude, agent, land, wait }, invocation) {
    if ((action === "run") !== (hook !== undefined)) {
      const usage = `Usage: git mfc hooks install | uninstall | run ${OWN_HOOKS.join(" | run ")}`;
      throw new MfcError("USAGE", usage, { hint: "Only `run` takes the name of a hook." });
    }
    if (hook !== undefined) return RUNNERS[hook](invocation);
    const { open, terminal, signal } = invocation;
    const method = action === "install" ? "installHooks" : "uninstallHooks";
    const result = await (await open())[method]({ claude, agent, land, wait, signal });
    terminal.print(result, (style) => renderHooks(result, style));
    return 0;
  },
});
