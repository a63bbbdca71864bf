import fs from "node:fs";
import path from "node:path";
import { unique } from "../base/collections.js";
import { copyTree } from "../system/copy-tree.js";
import { ifPresent, listFolder, readText, removeTree, writeNew } from "../system/files.js";
import type { Git } from "../git/exec/git.js";
import type { GitSession } from "../git/session.js";
import type { Workspace } from "./workspace.js";

/** What a private git folder does not share with the real one. */
const PRIVATE =
  /^(HEAD|index|config(\.worktree)?|refs|packed-refs|reftable|logs|worktrees|modules|hooks.*|info|gc\..*|[A-Z_]+|.*\.lock)$/;

export interface PrivateHead {
  /** The branch to be on, or `undefined` for a detached HEAD. */
  ref: string | undefined;
  commit: string | null;
  /** Git, bound to the checkout whose settings apply. */
  git: Git;
}

/**
 * Makes the workspace an ordinary repository while `use` runs, with a `.git` folder and copies of the real refs and
 * settings. Commands see the branch's name, but can neither move a real ref nor install a real hook. Objects and
 * everything else are shared through links.
 */
export async function withPrivateRepository<T>(
  session: GitSession,
  workspace: Workspace,
  head: PrivateHead,
  use: (gitDir: string) => Promise<T>,
): Promise<T> {
  const { root, gitDir: usual } = workspace;
  const gitDir = path.join(root, ".git");
  const [refs, config] = await Promise.all([packedRefs(session, head), configFor(session, head.git, root)]);
  removeTree(gitDir);
  try {
    writeNew(path.join(gitDir, "HEAD"), `${head.ref === undefined ? head.commit : `ref: ${head.ref}`}\n`);
    writeNew(path.join(gitDir, "packed-refs"), refs);
    writeNew(path.join(gitDir, "config"), config);
    fs.mkdirSync(path.join(gitDir, "refs"));
    share(session.repository.commonDir, gitDir);
    copyIndex(usual, gitDir);
    const result = await use(gitDir);
    copyIndex(gitDir, usual);
    return result;
  } finally {
    // A command may have replaced the workspace with a link.
    if (ifPresent(() => fs.realpathSync(root)) === root) {
      removeTree(gitDir);
      writeNew(gitDir, `gitdir: ${usual}\n`);
    }
  }
}

/** Keeps the index's time, which git uses to decide which entries it can trust. */
function copyIndex(from: string, to: string): void {
  fs.cpSync(path.join(from, "index"), path.join(to, "index"), { preserveTimestamps: true });
}

function share(commonDir: string, gitDir: string): void {
  for (const name of listFolder(commonDir)) {
    if (!PRIVATE.test(name)) fs.symlinkSync(path.join(commonDir, name), path.join(gitDir, name));
  }
  const asItIs = { redirect: (target: string): string => target, rewrite: () => undefined, keepsTime: () => true };
  const info = ifPresent(() => fs.realpathSync(path.join(commonDir, "info")));
  if (info !== undefined) copyTree(info, path.join(gitDir, "info"), { ...asItIs, clones: false });
}

async function packedRefs({ repository }: GitSession, { ref, commit }: PrivateHead): Promise<string> {
  const refs = (await repository.git.text(["for-each-ref", "--format=%(objectname) %(refname)"])).split("\n");
  const others = refs.filter((line) => line !== "" && !line.endsWith(` ${ref}`) && !line.endsWith(" refs/stash"));
  return [...others, ...(commit && ref ? [`${commit} ${ref}`] : []), ""].join("\n");
}

async function configFor({ repository, settings }: GitSession, git: Git, root: string): Promise<string> {
  // Include every file that the checkout reads, because an `includeIf` that matches the checkout would not match here.
  const origins = await git.fields(["config", "-z", "--list", "--name-only", "--show-origin"]);
  const files = unique(origins.filter((field, at) => at % 2 === 0 && field.startsWith("file:/")).toReversed()).map(
    (origin) => origin.slice("file:".length),
  );
  const own = path.join(repository.commonDir, "config");
  // The repository's own config is copied as text, because `git config --local` does not follow includes.
  const ownText = (readText(own) ?? "").replace(/^\s*\[extensions\][^[]*/gim, "");
  const partialClone = settings.get("extensions.partialclone");
  const lines = [
    ...files.toReversed().map((file) => (file === own ? ownText : `[include]\npath = ${JSON.stringify(file)}`)),
    `[core]\nrepositoryFormatVersion = 1\nbare = false\nworktree = ${JSON.stringify(root)}`,
    "sparseCheckout = false\nsplitIndex = false\nfsmonitor =",
    ...(/^[/~]/.test(settings.get("core.hookspath") ?? "")
      ? [`hooksPath = ${JSON.stringify(`${root}/.git/hooks`)}`]
      : []),
    // The real refs and reflogs keep more objects alive than these copies do, so `git gc` must not delete any from
    // here.
    `[extensions]\nobjectFormat = ${repository.objectFormat}\npreciousObjects = true`,
    ...(partialClone === undefined ? [] : [`partialClone = ${JSON.stringify(partialClone)}`]),
  ];
  return `${lines.join("\n")}\n`;
}
