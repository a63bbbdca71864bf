// Everything that a check's verdict is taken to depend on. A pass is reused only if all of it is the same.
import { globMatcher } from "../base/globs.js";
import { sha256 } from "../system/plain-files.js";
import { touchedBy, type Change, type FullCheck } from "./job.js";
import type { CommandOwner } from "./owner.js";
import type { Site } from "./site.js";

export interface VerdictKey {
  /** The command with its arguments, what it must print, its time limit and its `paths`. */
  check: string;
  /** The names, modes and contents of the files that its `paths` match, or of all. */
  files: string;
  /**
   * What those files were before the change, because a check may look only at what has changed. Empty if none of them
   * has changed.
   */
  change: string;
  /**
   * The copied and installed files, the manifests, git's conversions, `worktree` in .mfcrc, the target's name, and the
   * commands that always run before the check. On a worker, also the command that starts it.
   */
  surroundings: string;
  /** The variables, without those that git, the shell and mfc add. */
  environment: string;
}

export interface KeyedCheck {
  check: FullCheck;
  /** Absent where the check may read files that mfc knows nothing about. Its verdict is then not remembered. */
  key: VerdictKey | undefined;
  /**
   * The earlier checks whose output it may need. That is all of them, except those whose `paths` share no file with its
   * own.
   */
  needs: FullCheck[];
}

/** Works out each check's key. `site` must hold the change's tree. */
export async function withKeys(
  { context, target }: CommandOwner,
  site: Site,
  change: Change,
  checks: FullCheck[],
): Promise<KeyedCheck[]> {
  const { repository, session, config } = context;
  const listed = checks.some(({ paths }) => paths)
    ? await repository.git.fields(["ls-tree", "-r", "-z", change.tree])
    : [];
  const inputs = checks.map(({ paths }) => {
    const matches = paths && globMatcher(paths);
    return matches && new Set(listed.filter((line) => matches(line.slice(line.indexOf("\t") + 1))));
  });
  const { supply, variables } = await site.describe();
  const surroundings = hash(...supply, config.worktree, target.name);
  const environment = hash(variables);
  const before = session.objects.at(change.base);
  const touched = touchedBy(change);

  const keyed = checks.map(async (check, at): Promise<KeyedCheck> => {
    const own = inputs[at];
    const needs = checks.slice(0, at).filter((_, earlier) => overlaps(inputs[earlier], own));
    const alwaysBefore = checks.slice(0, at).filter((one, earlier) => !one.passFiles && covers(inputs[earlier], own));
    const changed = check.paths ? touched.filter(globMatcher(check.paths)) : touched;
    const old = check.paths ? await Promise.all(changed.map((file) => before.entry(file))) : await before.treeId("");
    const key = {
      check: hash(check.run, check.files, check.expected, check.timeoutSeconds, check.fix, check.paths),
      files: own ? hash([...own]) : change.tree,
      change: changed.length === 0 ? "" : hash(changed, old),
      surroundings: hash(
        surroundings,
        alwaysBefore.map(({ run }) => run),
      ),
      environment,
    };
    return { check, key: site.readsOutside ? undefined : key, needs };
  });
  return Promise.all(keyed);
}

/** `undefined` stands for all files. */
function covers(outer: Set<string> | undefined, inner: Set<string> | undefined): boolean {
  return !outer || (inner !== undefined && [...inner].every((file) => outer.has(file)));
}

function overlaps(a: Set<string> | undefined, b: Set<string> | undefined): boolean {
  return !a || !b || [...a].some((file) => b.has(file));
}

function hash(...parts: unknown[]): string {
  return sha256(JSON.stringify(parts));
}
