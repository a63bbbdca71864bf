import fs from "node:fs";
import path from "node:path";
import { listSome, unique } from "../base/collections.js";
import { joinPath } from "../base/paths.js";
import type { ConfiguredContext } from "../engine/repo/context.js";
import { readIndex } from "../git/checkout/index-file.js";
import { forgetOwnExcludes } from "../git/checkout/own-excludes.js";
import { isDirty, readPathStatuses } from "../git/checkout/path-status.js";
import type { Git } from "../git/exec/git.js";
import { writingRef } from "../git/refs/ref-writes.js";
import { isAncestor, resolveCommit } from "../git/refs/refs.js";
import { isDetached, readIdleTarget } from "../git/refs/target.js";
import { seenFrom, type Checkout } from "../git/repository.js";
import { checkedOutSubmodules } from "../git/checkout/own-submodules.js";
import { MfcError } from "../model/errors/errors.js";
import { ifPresent, listFolder, lstat } from "../system/files.js";
import { brokenWorktreesIn } from "./sound-checkout.js";
import type { Source } from "./source.js";
import { keepSubmoduleCommits, rescueSubmodules } from "./submodules.js";
import { readUncommitted } from "./uncommitted.js";

const STATUS = ["status", "--porcelain", "-z", "--no-renames", "--ignore-submodules=all"];

/** Removes the source's worktree and branch, or throws why it removes neither. Only supplied and ignored files are lost. */
export async function removeSource(context: ConfiguredContext, source: Source, landed: string): Promise<void> {
  const { repository, session } = context;
  const { head, checkout } = await readIdleTarget(
    seenFrom(repository, source.checkout),
    session.settings,
    source.target,
  );
  if (checkout?.gitDir !== source.checkout?.gitDir)
    throw new MfcError(
      "BRANCH_MOVED",
      `${(source.checkout ?? checkout)?.root} has been switched to another branch meanwhile.`,
    );
  if (head !== null && !(await isAncestor(repository.git, head, landed)))
    throw new MfcError("UNPUSHED_COMMITS", "It has commits that have not landed.");
  if (checkout) await removeWorktree(context, checkout);
  if (isDetached(source.target)) return;
  await writingRef(repository, source.target.ref, (git) =>
    git.with({ detached: true }).text(["branch", "--quiet", "-D", "--", source.target.name]),
  );
}

async function removeWorktree(context: ConfiguredContext, checkout: Checkout): Promise<void> {
  const { repository } = context;
  if (checkout.gitDir === repository.commonDir) throw new MfcError("USAGE", "It is checked out in the main worktree.");
  await assertNothingNested(context, checkout);
  const left = unique(await unlandedFiles(context, checkout));
  if (left.length > 0) throw new MfcError("UNCOMMITTED_CHANGES", `It has work that has not landed: ${listSome(left)}.`);
  // Git's own test would refuse any submodule, and any copy. With one --force it still spares a locked worktree.
  await repository.git.with({ detached: true }).text(["worktree", "remove", "--force", "--", checkout.root]);
  // The worktree is gone, whatever becomes of these. A later command tries them again.
  await Promise.allSettled([forgetOwnExcludes(repository), rescueSubmodules(context)]);
}

async function unlandedFiles(context: ConfiguredContext, checkout: Checkout): Promise<string[]> {
  const { session } = context;
  const head = await resolveCommit(checkout.git, "HEAD");
  const index = [...(await readIndex(checkout.git))];
  // Git does not look at the files that the index tells it not to, nor into a submodule that is not checked out.
  const hidden = index.flatMap(([file, entry]) =>
    (entry.assumeUnchanged || entry.skipWorktree) && lstat(path.join(checkout.root, file)) ? file : [],
  );
  const statuses = await readPathStatuses(session, checkout, session.objects.at(head), hidden);
  const { changes, leftOut, unread } = await readUncommitted(context, checkout, head);
  const disposable = new Set(leftOut.disposable);
  const staged = (await checkout.git.fields([...STATUS, "--untracked-files=no"])).map((line) => line.slice(3));
  return [
    ...[...statuses.values()].filter(isDirty).map((status) => status.path),
    ...changes.map((change) => change.path),
    ...staged.filter((file) => !disposable.has(file)),
    ...leftOut.kept,
    ...unread,
  ];
}

/** Throws if a worktree lies inside `checkout`, or a repository that holds something of its own, even in an ignored folder. */
async function assertNothingNested(context: ConfiguredContext, checkout: Checkout): Promise<void> {
  const { git } = context.repository;
  const refuse = (message: string): never => {
    throw new MfcError("UNCOMMITTED_CHANGES", message);
  };
  for (const folder of brokenWorktreesIn(context, checkout)) refuse(`The worktree ${folder} lies inside it.`);
  const submodules = await checkedOutSubmodules(git, checkout.root);
  const unkept = await keepSubmoduleCommits(context, checkout);
  const seen = new Set<string | undefined>();
  const hasOwnCommits = async (inner: Git): Promise<boolean> =>
    (await inner.text(["rev-list", "-n1", "--all", "--not", "--remotes"])) !== "";
  for (const file of repositoriesIn(checkout.root)) {
    const cwd = path.join(checkout.root, file);
    const inner = git.at({ cwd, gitDir: path.join(cwd, ".git"), workTree: cwd });
    const { status, stdout } = await inner.attempt([
      "rev-parse",
      "--path-format=absolute",
      "--git-dir",
      "--git-common-dir",
    ]);
    // Some tools leave an empty .git as a marker.
    if (status !== 0 && lstat(path.join(cwd, ".git"))?.size === 0) continue;
    if (status !== 0) refuse(`${file} has a .git that git cannot read.`);
    const [gitDir, commonDir = ""] = stdout.toString().split("\n");
    if (gitDir !== commonDir) refuse(`The worktree ${cwd} lies inside it.`);
    seen.add(gitDir);
    const name = `The ${submodules.includes(file) ? "submodule" : "repository"} ${file} in it`;
    if (listFolder(path.join(commonDir, "worktrees")).length > 0) refuse(`${name} has worktrees of its own.`);
    if ((await inner.fields([...STATUS, "--untracked-files=normal"])).length > 0)
      refuse(`${name} has uncommitted work.`);
    if (submodules.includes(file) && !unkept.includes(file)) continue;
    if (await hasOwnCommits(inner)) refuse(`${name} has commits that were never pushed.`);
  }
  // After `git submodule deinit` or `git rm`, a submodule is left in the worktree's git folder, which goes too.
  for (const gitDir of gitFoldersIn(path.join(checkout.gitDir, "modules"))) {
    if (!seen.has(gitDir) && (await hasOwnCommits(git.at({ cwd: gitDir, gitDir, workTree: gitDir }))))
      refuse(`Its former submodule in ${gitDir} has commits that were never pushed.`);
  }
}

function gitFoldersIn(folder: string): string[] {
  if (lstat(path.join(folder, "HEAD"))?.isFile()) return [folder, ...gitFoldersIn(path.join(folder, "modules"))];
  return listFolder(folder).flatMap((name) => gitFoldersIn(path.join(folder, name)));
}

/** Each folder below `root` that has a `.git`. No link is followed. */
function repositoriesIn(root: string): string[] {
  const [folders, found]: [string[], string[]] = [[""], []];
  for (const folder of folders) {
    for (const item of ifPresent(() => fs.readdirSync(path.join(root, folder), { withFileTypes: true })) ?? []) {
      if (item.name === ".git") found.push(folder);
      else if (item.isDirectory()) folders.push(joinPath(folder, item.name));
    }
  }
  return found.filter((folder) => folder !== "");
}
