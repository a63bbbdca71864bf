// Decides when two environments count as the same for a check.
import path from "node:path";
import { commandEnvironment } from "../git/exec/environment.js";
import { bestEffort, realPath } from "../system/plain-files.js";
import { Redirects } from "../system/redirects.js";

const ADDED_VARIABLE =
  /^(_|SHLVL|PWD|OLDPWD|TMPDIR|MFC_(PLAN_ID|BRANCH|BASE|CHANGED_FILES|SLOT|IN_HOOK)|GIT_(EXEC_PATH|EDITOR|REFLOG_ACTION|AUTHOR_(NAME|EMAIL|DATE)))$/;
/** These say which terminal, session or agent started mfc, and how it shows text. */
const ABOUT_THE_CALLER =
  /^_*(I?TERM|TMUX|STY$|ZELLIJ|KITTY|WEZTERM|ALACRITTY|GHOSTTY|KONSOLE|GNOME_TERMINAL|VSCODE|WINDOW|SSH_|DBUS|XPC|CF|CLAUDE|CODEX|CURSOR|GEMINI|STARSHIP|ATUIN|DIRENV|P9K|INIT_CWD$|COLUMNS$|LINES$)|(SESSION(_?ID|_KEY)?|_PID|TTY|PAGER|EDITOR|COLORS?|COLORTERM|ASKPASS)$/;

/** The variables, without those that git, the shell and mfc add. */
export function ownVariables(given: NodeJS.ProcessEnv): [name: string, value: string][] {
  const env = commandEnvironment(given);
  // Git puts the folder of its own programs first.
  const folders = env["PATH"]?.split(path.delimiter).filter((folder) => folder !== given["GIT_EXEC_PATH"]);
  return Object.entries({ ...env, PATH: folders?.join(path.delimiter) })
    .flatMap(([name, value]): [string, string][] =>
      value === undefined || ADDED_VARIABLE.test(name) ? [] : [[name, value]],
    )
    .toSorted(([a], [b]) => (a < b ? -1 : 1));
}

/**
 * The variables that must be equal for two agents to share one run of the checks. Every variable counts, unless it is
 * known to be harmless. A path is replaced by its real path, and a path into one of the `checkouts` by the same path in
 * the workspace.
 */
export function sharedVariables(given: NodeJS.ProcessEnv, checkouts: string[]): [name: string, value: string][] {
  const redirects = new Redirects(checkouts.map((root) => [root, "/workspace"]));
  const meaning = (part: string): string => {
    const moved = redirects.apply(part);
    return moved === part && path.isAbsolute(part) ? (bestEffort(() => realPath(part)) ?? part) : moved;
  };
  return ownVariables(given)
    .filter(([name]) => !ABOUT_THE_CALLER.test(name))
    .map(([name, value]) => [name, value.split(path.delimiter).map(meaning).join(path.delimiter)]);
}
