import fs from "node:fs";
import path from "node:path";
import { listFolder, writeNew } from "../../system/files.js";
import type { GitSession } from "../session.js";

/** What a private git folder does not share with the real one. */
const PRIVATE = /^(HEAD|index|config(\.worktree)?|refs|packed-refs|reftable|logs|worktrees|gc\..*|[A-Z_]+|.*\.lock)$/;

/**
 * Puts the worktree whose git folder is `gitDir` on the branch `ref`, at `commit`, in a copy of the repository's refs.
 * Its commands see the branch's name, but nothing that they do can move a real ref. All else is shared through links.
 */
export async function checkOutPrivately(
  { repository, settings }: GitSession,
  gitDir: string,
  ref: string,
  commit: string | null,
): Promise<void> {
  const { commonDir, objectFormat, git } = repository;
  const copy = path.join(gitDir, "common");
  const refs = (await git.text(["for-each-ref", "--format=%(objectname) %(refname)"])).split("\n");
  const others = refs.filter((line) => line !== "" && !line.endsWith(` ${ref}`) && !line.endsWith(" refs/stash"));
  writeNew(path.join(copy, "packed-refs"), [...others, ...(commit ? [`${commit} ${ref}`] : []), ""].join("\n"));
  fs.mkdirSync(path.join(copy, "refs"));
  for (const name of listFolder(commonDir)) {
    if (!PRIVATE.test(name)) fs.symlinkSync(path.join(commonDir, name), path.join(copy, name));
  }
  const partialClone = settings.get("extensions.partialclone");
  const config = [
    `[include]\npath = ${JSON.stringify(path.join(commonDir, "config"))}`,
    "[core]\nrepositoryFormatVersion = 1\nbare = false",
    // These refs do not keep every object alive that the real ones and their logs do, so `git gc` may delete none.
    `[extensions]\nobjectFormat = ${objectFormat}\npreciousObjects = true\nworktreeConfig = true`,
    ...(partialClone === undefined ? [] : [`partialClone = ${JSON.stringify(partialClone)}`]),
  ];
  writeNew(path.join(copy, "config"), `${config.join("\n")}\n`);
  fs.writeFileSync(path.join(gitDir, "commondir"), `${copy}\n`);
  fs.writeFileSync(path.join(gitDir, "HEAD"), `ref: ${ref}\n`);
}
