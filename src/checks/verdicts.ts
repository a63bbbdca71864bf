// Which checks have just passed on which tree. The pre-commit hook and `land` ask; any other plan runs its checks.
import { Cache } from "../store/cache.js";
import { sha256 } from "../system/files.js";
import type { ConfiguredContext } from "../engine/repo/context.js";
import type { SelectedChecks, CheckTarget } from "./check-target.js";

/** Short, because a result also depends on what no tree holds, such as the installed dependencies. */
const FRESH_MS = 10 * 60_000;
const MOST_PASSES = 500;

type Pass = [key: string, at: number];

function cacheOf({ repository }: ConfiguredContext): Cache<Pass[]> {
  return new Cache(repository.stateDir, "passes", 1);
}

function freshPasses(context: ConfiguredContext): Pass[] {
  const now = Date.now();
  return (cacheOf(context).read() ?? []).filter(([, at]) => at <= now && now - at < FRESH_MS);
}

function keysOf(
  { config }: ConfiguredContext,
  { at, before, tree, stats }: CheckTarget,
  selected: SelectedChecks,
): string[] {
  // A check may look only at what has changed since the base. If nothing has, a pass on any base will do.
  const setting = [tree, stats.length > 0 && before.commit, at.target.name, at.checkout?.root, config.worktree];
  const checks = [
    ...(selected.types ? [{ typesSince: before.commit }] : []),
    ...[...selected.fixers, ...selected.commands].map(({ run, files, expected, timeoutSeconds }) => ({
      run,
      files,
      expected,
      timeoutSeconds,
    })),
  ];
  return checks.map((check) => sha256(JSON.stringify([setting, check])));
}

export function notePassed(context: ConfiguredContext, subject: CheckTarget, selected: SelectedChecks): void {
  const added = [subject, { ...subject, stats: [] }]
    .flatMap((one) => keysOf(context, one, selected))
    .map((key): Pass => [key, Date.now()]);
  cacheOf(context).write([...freshPasses(context), ...added].slice(-MOST_PASSES));
}

/** All or nothing, since one check may build what the next one tests. */
export function hasJustPassed(context: ConfiguredContext, subject: CheckTarget, selected: SelectedChecks): boolean {
  const passed = new Map(freshPasses(context));
  return keysOf(context, subject, selected).every((key) => passed.has(key));
}
