// Finds the worktrees that a name stands for, including those that have been removed.

import path from "node:path";
import { listSome, unique } from "../base/collections.js";
import type { Context } from "../engine/repo/context.js";
import { currentBranch } from "../git/refs/refs.js";
import { allCheckouts, branchTarget } from "../git/refs/target.js";
import type { Checkout } from "../git/repository.js";
import { MfcError } from "../model/errors/errors.js";
import { nearestWord } from "../model/errors/validate.js";
import { snapshotsOf, worktreesWithSnapshots } from "../store/snapshot-store.js";
import { readAllHistories } from "../store/worktree-history.js";
import { knownWorktreeId } from "../store/worktree-ids.js";
import { realPath } from "../system/plain-files.js";

export interface NamedCheckout {
  checkout: Checkout;
  branch: string | undefined;
}

export function namedCheckouts({ repository, session }: Context): Promise<NamedCheckout[]> {
  return Promise.all(
    allCheckouts(repository, session.settings).map(async (checkout) => {
      const ref = await currentBranch(repository, checkout.gitDir);
      return { checkout, branch: ref === null ? undefined : branchTarget(ref).name };
    }),
  );
}

/** The `worktrees` that `name` stands for. It is tried as a branch, then as a path, and then as a folder's name. */
export function matching<Worktree extends { branch?: string | null; path: string }>(
  { cwd }: Context,
  name: string,
  worktrees: Worktree[],
): Worktree[] {
  const folder = realPath(path.resolve(cwd, name));
  const tests = [
    (one: Worktree): boolean => one.branch === name,
    (one: Worktree): boolean => one.path === folder,
    (one: Worktree): boolean => path.basename(one.path) === name,
  ];
  return tests.map((test) => worktrees.filter(test)).find((found) => found.length > 0) ?? [];
}

/** The ids of the worktrees that have this name, or once had it. The default is the worktree that mfc runs in. */
export async function worktreesNamed(context: Context, name: string | undefined): Promise<string[]> {
  const { stateDir, checkout: here } = context.repository;
  if (here && (name === undefined || name === ".")) return [knownWorktreeId(here.gitDir) ?? []].flat();
  const present = (await namedCheckouts(context)).map(({ checkout, branch }) => ({
    id: knownWorktreeId(checkout.gitDir),
    branch,
    path: checkout.root,
  }));
  const lastSeen = [
    ...worktreesWithSnapshots(stateDir).flatMap((id) =>
      snapshotsOf(stateDir, id)
        .slice(-1)
        .map((last) => ({ ...last, id })),
    ),
    ...[...readAllHistories(stateDir)].flatMap(([id, history]) => {
      const last = history.findLast((entry) => entry.type === "taken") ?? history.at(-1);
      return last ? { id, branch: last.type === "taken" ? last.name : undefined, path: last.path } : [];
    }),
  ];
  const all = [...present, ...lastSeen.filter(({ id }) => !present.some((one) => one.id === id))];
  const found = name === undefined ? [] : matching(context, name, all);
  if (found.length > 0) return unique(found.flatMap(({ id }) => id ?? []));
  const names = unique(all.map((one) => one.branch ?? path.basename(one.path)));
  const near = name && nearestWord(name, names);
  throw new MfcError(
    "UNKNOWN_SOURCE",
    name === undefined ? "There is no worktree here." : `mfc knows of no worktree named ${name}.`,
    {
      hint: near ? `Did you mean ${near}?` : `Name one of these: ${listSome(names, 20)}.`,
    },
  );
}
