import { isWithin } from "../base/paths.js";
import { strayRepositories } from "../engine/repo/commits.js";
import type { ConfiguredContext } from "../engine/repo/context.js";
import { ruleFor, withoutOwnExcludes } from "../git/checkout/own-excludes.js";
import { uncommittedTree, type NewFiles } from "../git/checkout/uncommitted-tree.js";
import { buildTree } from "../git/objects/build-tree.js";
import { compareTrees } from "../git/objects/diff.js";
import type { Checkout } from "../git/repository.js";
import type { EntryChange } from "../model/entry.js";
import { refuseIfAny } from "../model/errors/errors.js";
import { findLeftOut, type LeftOut } from "./left-out.js";
import { assertCheckedOut, assertNotInBrokenWorktree } from "./sound-checkout.js";
import { readSupplied } from "./supplied.js";

/** What a checkout holds besides its commit. */
export interface Uncommitted {
  /** The tree of the checkout's commit, with `changes` applied. */
  tree: string;
  changes: EntryChange[];
  /** The new files that git would add, but that are not work. */
  leftOut: LeftOut;
  /** Folders whose files cannot be part of the tree: submodules with edits, and those that cannot be read. */
  unread: string[];
  /** Tells the user what was left out. */
  warnings: string[];
}

/** Reads a checkout's uncommitted work without changing anything there. `only` limits it to some files and folders. */
export async function readUncommitted(
  context: ConfiguredContext,
  given: Checkout,
  head: string | null,
  only?: string[],
): Promise<Uncommitted> {
  const { repository, session } = context;
  const committed = session.objects.at(head);
  const committedTree = await session.objects.treeOf(head);
  await assertNotInBrokenWorktree(context, given, head);
  await assertCheckedOut(context, given, head);
  const checkout = await withoutOwnExcludes(given);
  const supplied = readSupplied(checkout);
  let leftOut: LeftOut = { disposable: [], kept: [], warnings: [] };
  const leaveOut = async (files: NewFiles): Promise<string[]> => {
    leftOut = await findLeftOut(context, checkout, supplied, files);
    return [...leftOut.disposable, ...leftOut.kept];
  };
  // This only saves time, since git then need not list every file of the dependencies.
  const ignored = supplied.files.flatMap((file) => (file.path.endsWith("node_modules") ? ruleFor(file.path) : []));
  const found = await uncommittedTree(session, checkout, head, { paths: only, ignored, leaveOut });

  let { tree } = found;
  let changes = tree === committedTree ? [] : (await compareTrees(repository, head, tree)).changes;
  if (only) {
    changes = changes.filter(({ path: file }) => isChosen(only, file));
    tree = await buildTree(
      await session.objects.writer(),
      committed,
      changes.map(({ path: file, after }) => [file, after]),
    );
  }
  refuseIfAny(strayRepositories(changes));
  const warnings = [
    ...leftOut.warnings,
    ...found.editedSubmodules.map(
      (file) => `The submodule ${file} has uncommitted work, which does not land. Commit it in the submodule first.`,
    ),
    ...found.unreadable.map((folder) => `Git cannot read the folder ${folder}, so no new file in it lands.`),
  ];
  return { tree, changes, leftOut, unread: [...found.editedSubmodules, ...found.unreadable], warnings };
}

export function isChosen(only: string[], file: string): boolean {
  return only.some((name) => name === "." || isWithin(file, name));
}
