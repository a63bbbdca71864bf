import { isWithin } from "../base/paths.js";
import { strayRepositories } from "../engine/repo/commits.js";
import type { ConfiguredContext } from "../engine/repo/context.js";
import { treeOf } from "../engine/tree/write-tree.js";
import { uncommittedTree } from "../git/checkout/uncommitted-tree.js";
import { buildTree } from "../git/objects/build-tree.js";
import { compareTrees } from "../git/objects/diff.js";
import type { Checkout } from "../git/repository.js";
import { dependencyPatterns } from "../git/worktree/dependencies.js";
import { AGENT_CLIENTS } from "../model/agent-clients.js";
import type { Config } from "../model/config.js";
import type { EntryChange } from "../model/entry.js";
import { refuseIfAny } from "../model/errors/errors.js";

/** What `start` copies into a worktree, besides the dependencies, where git does not track it. */
export function copiedFiles(config: Config): string[] {
  return [...(config.worktree?.copy ?? []), ...Object.values(AGENT_CLIENTS).map((client) => client.settings)];
}

/** What a checkout holds besides its commit. */
export interface Uncommitted {
  /** The checkout's commit with `changes`. */
  tree: string;
  changes: EntryChange[];
  /** What the user should know was left out. */
  warnings: string[];
}

/** Reads a checkout's uncommitted work, or that in the files and folders of `only`, and changes nothing there. */
export async function readUncommitted(
  context: ConfiguredContext,
  checkout: Checkout,
  head: string | null,
  only?: string[],
): Promise<Uncommitted> {
  const { repository, session, config } = context;
  const committed = session.objects.at(head);
  // What `start` copied into the worktree, such as .env, is nobody's work.
  const ignored = dependencyPatterns(copiedFiles(config));
  let tree = await uncommittedTree(session, checkout, { paths: only, ignored });
  let changes = tree === (await treeOf(context, committed)) ? [] : (await compareTrees(repository, head, tree)).changes;
  if (only) {
    changes = changes.filter(({ path: file }) => isChosen(only, file));
    tree = await buildTree(
      await session.objects.writer(),
      committed,
      changes.map(({ path: file, after }) => [file, after]),
    );
  }
  refuseIfAny(strayRepositories(changes));
  return { tree, changes, warnings: [] };
}

export function isChosen(only: string[], file: string): boolean {
  return only.some((name) => name === "." || isWithin(file, name));
}
