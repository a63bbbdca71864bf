// The untracked files that a new worktree gets from a checkout, besides the dependencies.

import path from "node:path";
import ignore from "ignore";
import { AGENT_CLIENTS } from "../agent-clients/clients.js";
import { isWithin } from "../base/paths.js";
import { withoutBom } from "../base/text.js";
import type { ConfiguredContext, Context } from "../engine/repo/context.js";
import { ruleFor } from "../git/checkout/own-excludes.js";
import { ignoredAmong } from "../git/checkout/path-status.js";
import { Hooks, MANAGER_FILES } from "../git/hooks.js";
import { allCheckouts } from "../git/refs/target.js";
import type { Checkout } from "../git/repository.js";
import { anchored, untrackedMatching } from "../workspace/supply/dependencies.js";
import type { Config } from "../model/config.js";
import { writeNew } from "../system/files.js";
import { readIfReadable } from "../system/project-files.js";

/**
 * The names of an agent's settings and instructions. Its folder may also hold sessions and worktrees, which are not
 * copied.
 */
const IN_AGENT_FOLDER =
  "settings*.json hooks.json mcp.json cli.json config.toml *.md hooks commands agents skills rules".split(" ");
const AGENT_FILES = [".mcp.json", "CLAUDE.md", "CLAUDE.local.md", "AGENTS.md", "AGENTS.override.md", "GEMINI.md"];

function agentSettings(): string[] {
  return Object.values(AGENT_CLIENTS).map((client) => client.settings);
}

/** The globs that are copied if git does not track them, whether or not it ignores them. */
function copiedGlobs(config: Config): string[] {
  return [...(config.worktree?.copy ?? []), ...agentSettings()];
}

/** Gives a test for the paths that `worktree.copy` names, and the agents' local settings. */
export function copyMatcher(config: Config): (file: string) => boolean {
  return matcherOf(copiedGlobs(config).map(anchored));
}

/** The first .worktreeinclude that one of the `checkouts` has. Its lines are those of a .gitignore. */
export function includeRules(checkouts: Checkout[]): { text: string; matches: (file: string) => boolean } {
  const texts = checkouts.flatMap(({ root }) => readIfReadable(path.join(root, ".worktreeinclude")) ?? []);
  const text = withoutBom(texts[0] ?? "");
  return { text, matches: matcherOf(text) };
}

/** The checkouts that a worktree's copies come from: the one that the operation runs in, then the main one. */
export function originalsFor({ repository, session }: Context, worktree: Checkout): Checkout[] {
  const main = allCheckouts(repository, session.settings).filter(
    ({ gitDir }) => gitDir === repository.commonDir && gitDir !== repository.checkout?.gitDir,
  );
  return [repository.checkout ?? [], main].flat().filter(({ gitDir }) => gitDir !== worktree.gitDir);
}

/**
 * The files to copy from `original` to the new `worktree`. They are those that `worktree.copy` names and, if git
 * ignores them, those that .worktreeinclude names, the agents' project settings, and the hooks with their helpers.
 */
export async function findWantedFiles(
  { repository, session, config }: ConfiguredContext,
  original: Checkout,
  worktree: Checkout,
): Promise<string[]> {
  const { scriptFolder } = await Hooks.find(original.git, repository.commonDir, session.settings);
  const hasHooks = scriptFolder !== original.root && isWithin(scriptFolder, original.root);
  const folders = agentSettings().map((file) => path.posix.dirname(file));
  const usual = [
    ...[...MANAGER_FILES, ...AGENT_FILES].map(anchored),
    ...folders.flatMap((folder) => IN_AGENT_FOLDER.map((name) => `/${folder}/${name}`)),
    ...(hasHooks ? [ruleFor(path.relative(original.root, scriptFolder))] : []),
  ];
  const rules = path.join(session.scratch(), "rules");
  writeNew(rules, [...usual, includeRules([original, worktree]).text].join("\n"));
  const [listed, named] = await Promise.all([
    original.git.fields(["ls-files", "-z", "--others", "--ignored", `--exclude-from=${rules}`]),
    untrackedMatching(original.git, copiedGlobs(config)),
  ]);
  // A repository or a worktree is listed as a folder.
  const files = listed.filter((file) => !file.endsWith("/"));
  const ignored = await ignoredAmong(original, files);
  return [...named, ...files.filter((file) => ignored.has(file))];
}

function matcherOf(rules: string | string[]): (file: string) => boolean {
  const patterns = ignore({ ignorecase: false, allowRelativePaths: true }).add(rules);
  return (file) => patterns.ignores(file);
}
