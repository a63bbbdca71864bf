// A change to time, and the proof that a run made it, or left nothing of it.
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { structuredPatch } from "diff";

let serial = 0;

function diffOf(file, before, after) {
  const hunks = structuredPatch(file, file, before, after, "", "", { context: 3 }).hunks.map(
    (hunk) => `@@ -${hunk.oldStart},${hunk.oldLines} +${hunk.newStart},${hunk.newLines} @@\n${hunk.lines.join("\n")}\n`,
  );
  return `diff --git a/${file} b/${file}\n--- a/${file}\n+++ b/${file}\n${hunks.join("")}`;
}

/** `edit(text, serial)` gives a file's new text. The diff is also in the file `patch`, outside the repository. */
export function changeOf(repo, files, edit) {
  serial += 1;
  const worktreeCount = () => repo.git("worktree", "list").split("\n").length;
  const [base, refs, worktrees] = [repo.head(), repo.git("for-each-ref", "--format=%(refname)"), worktreeCount()];
  const edits = files.map((file) => ({ file, before: repo.read(file), after: edit(repo.read(file), serial) }));
  const diff = edits.map(({ file, before, after }) => diffOf(file, before, after)).join("");
  const patch = path.join(process.env.HOME, "change.diff");
  fs.writeFileSync(patch, diff);

  const blobId = (text) =>
    createHash(base.length === 40 ? "sha1" : "sha256")
      .update(`blob ${Buffer.byteLength(text)}\0${text}`)
      .digest("hex");
  const assertTidy = (state) => {
    assert.ok(edits.every((one) => repo.read(one.file) === one[state]));
    // Without the option, this would refresh the index for the next run.
    assert.equal(repo.git("--no-optional-locks", "status", "--porcelain"), "");
    assert.equal(repo.git("for-each-ref", "--format=%(refname)"), refs);
    assert.equal(worktreeCount(), worktrees);
  };
  return {
    diff,
    patch,
    assertLanded() {
      assert.equal(repo.git("rev-parse", "HEAD^@"), base);
      const lines = repo.git("diff-tree", "-r", base, "HEAD").split("\n");
      assert.deepEqual(
        lines.map((line) => line.split(" ").slice(3).join(" ")).toSorted(),
        edits.map(({ file, after }) => `${blobId(after)} M\t${file}`).toSorted(),
      );
      assertTidy("after");
    },
    assertAbsent() {
      assert.equal(repo.head(), base);
      assertTidy("before");
    },
  };
}

function addLine(text, number) {
  const middle = text.lastIndexOf("\n", text.length >> 1) + 1;
  return `${text.slice(0, middle)}// change ${number}\n${text.slice(middle)}`;
}

/** Plain text files with plain names. Dotfiles and manifests could change what git or mfc does. */
function editableFiles(repo) {
  const plain = /^100644 \w+ 0\ti\/lf +w\/lf +attr\/[^\t]*\t((?:\w[\w.-]*\/)*\w[\w.-]*)$/;
  const files = repo.git("ls-files", "-z", "--stage", "--eol").split("\0");
  return files
    .flatMap((line) => plain.exec(line)?.[1] ?? [])
    .filter((file) => !/\.(?:json|lock|ya?ml|toml)$/.test(file) && !repo.read(file).includes("\uFFFD"));
}

/** Each `next(count)` changes other files than the last, spread evenly over the repository, and at most `most`. */
export function changesIn(repo) {
  const files = editableFiles(repo);
  assert.ok(files.length > 0, "The repository has no plain text file to change.");
  const next = (wanted = 20) => {
    const count = Math.min(wanted, files.length);
    const at = (index) => (Math.floor((index * files.length) / count) + serial * 37) % files.length;
    const chosen = Array.from({ length: count }, (_, index) => files[at(index)]);
    return changeOf(repo, chosen, addLine);
  };
  return { repo, most: files.length, next };
}
