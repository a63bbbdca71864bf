import fs from "node:fs";
import path from "node:path";
import { unique } from "../../base/collections.js";
import { shellWords } from "../../base/text.js";
import type { Context } from "../../engine/repo/context.js";
import { listNewFiles } from "../../git/checkout/uncommitted-tree.js";
import { DisplacedHooks } from "../../git/hook-install/displaced-hooks.js";
import { findHookFolder, isSwitchedOff, type HookFolder } from "../../git/hook-install/folder.js";
import { addShim, removeShim } from "../../git/hook-install/hook-file.js";
import { resolveCommit } from "../../git/refs/refs.js";
import { AGENT_NAMES } from "../../model/agent-clients.js";
import { MfcError } from "../../model/errors/errors.js";
import { OWN_HOOKS, type HooksOptions, type HooksResult } from "../../model/hooks.js";
import { lstat, realPath } from "../../system/files.js";
import { recordSupplied } from "../../worktrees/supplied.js";
import { requireCheckout } from "../checkout.js";
import { addHooks, removeHooks } from "./agent-settings.js";
import { connectAgent } from "./connect-agent.js";
import { guardHooks, turnHooks } from "./hook-sets.js";

function defaultHookFolder({ repository }: Context): string {
  return path.join(repository.commonDir, "hooks");
}

function whyHooksCannotGoIn(context: Context, folder: HookFolder): MfcError | undefined {
  const ownHooks = `Give this repository its own with \`git config core.hooksPath ${shellWords([defaultHookFolder(context)])}\``;
  if (isSwitchedOff(folder)) {
    const message = `Git runs no hooks here, since ${folder.entry} is not a folder.`;
    return new MfcError("INVALID_CONFIG", message, { hint: `${ownHooks}.` });
  }
  if (folder.reach !== "global") return undefined;
  const message = `core.hooksPath names ${folder.entry} for your other repositories too, so no git hook was installed.`;
  const hint = `${ownHooks}, or call \`git mfc hooks run pre-commit\` and \`… post-merge\` from the hooks there.`;
  return new MfcError("INVALID_CONFIG", message, { hint });
}

export async function installHooks(context: Context, options: HooksOptions): Promise<HooksResult> {
  const { checkout, commonDir } = context.repository;
  if (!checkout || checkout.gitDir === commonDir) return install(context, options);
  // In a linked worktree, a new settings file would count as the agent's work, and make all of that work wait for a
  // person. So record the new files as supplied by mfc.
  const untracked = async (): Promise<string[]> =>
    (await listNewFiles(checkout, await resolveCommit(checkout.git, "HEAD"))).untracked;
  const before = new Set(await untracked());
  const result = await install(context, options);
  const written = [...result.hooks, result.claudeSettings ?? [], ...(result.agentSettings ?? [])].flat();
  const isWritten = new Set(written.map((one) => path.relative(checkout.root, one.path)));
  const added = (await untracked()).filter((file) => isWritten.has(file) && !before.has(file));
  if (added.length > 0) await recordSupplied(context, checkout, added);
  return result;
}

async function install(context: Context, { claude, agent, land, wait }: HooksOptions): Promise<HooksResult> {
  if (land && !agent)
    throw new MfcError("USAGE", "--land needs --agent.", { hint: "Name the agent whose work is to land." });
  if (!agent) return installGitHooks(context, claude);
  const { warnings, ...change } = await connectAgent(context, agent, land ?? false, wait ?? false);
  const others = claude ? await installGitHooks(context, claude) : { hooks: [], warnings: [] };
  return { ...others, agentSettings: [{ agent, ...change }], warnings: [...others.warnings, ...warnings] };
}

async function installGitHooks(context: Context, claude: boolean | undefined): Promise<HooksResult> {
  const folder = await findHookFolder(context.session, requireCheckout(context));
  const unfit = whyHooksCannotGoIn(context, folder);
  if (unfit && !claude) throw unfit;
  const claudeSettings = claude ? addHooks(context, guardHooks()) : undefined;
  // The guard needs no git hook.
  if (unfit) return { hooks: [], claudeSettings, warnings: [`${unfit.message} ${unfit.hint}`] };
  const warnings: string[] = [];
  if (folder.reach === "outside") {
    warnings.push(`${folder.path} is outside this checkout. Any repository that shares it now runs mfc's hooks too.`);
  }
  if (folder.isHusky && !OWN_HOOKS.every((name) => lstat(path.join(folder.entry, name)))) {
    warnings.push("husky is not set up in this checkout, so git will not run the hooks until you run `npx husky`.");
  }
  fs.mkdirSync(folder.path, { recursive: true });
  const hooks = OWN_HOOKS.map((name) => addShim(folder, name, (message) => warnings.push(message)));
  return { hooks, claudeSettings, warnings };
}

export async function uninstallHooks(context: Context, { claude, agent: named }: HooksOptions): Promise<HooksResult> {
  const result = named && !claude ? { hooks: [], warnings: [] } : await uninstallGitHooks(context, claude);
  const agents = named ? [named] : AGENT_NAMES;
  const changes = agents.map((agent) => ({ agent, ...removeHooks(context, turnHooks(agent, false)) }));
  const agentSettings = changes.filter(({ changed }) => changed || named);
  return agentSettings.length > 0 ? { ...result, agentSettings } : result;
}

/** Looks in git's own folder too, since core.hooksPath may have been set after the hooks were installed. */
async function uninstallGitHooks(context: Context, claude: boolean | undefined): Promise<HooksResult> {
  const configured = await findHookFolder(context.session, requireCheckout(context));
  const folders = configured.reach === "global" ? [] : [configured.path, configured.entry];
  const result: HooksResult = {
    hooks: [],
    claudeSettings: claude ? removeHooks(context, guardHooks()) : undefined,
    warnings: [],
  };
  for (const folder of unique([...folders, realPath(defaultHookFolder(context))])) {
    const warn = (message: string): void => void result.warnings.push(message);
    result.hooks.push(...OWN_HOOKS.flatMap((name) => removeShim(folder, name, warn) ?? []));
    new DisplacedHooks(folder).dissolve();
  }
  return result;
}
