// Reads much of a repository at once, from the objects at hand. What a partial clone lacks is left out, not fetched.
import type { CommitChanges, PathChange } from "../../model/impact.js";
import { gitFailure, lineTerminated, type Git } from "../exec/git.js";

export interface TreeFile {
  path: string;
  id: string;
}

/** Git before 2.45 may ignore the first variable. The second keeps any version from reaching a remote. */
const env = { GIT_NO_LAZY_FETCH: "1", GIT_ALLOW_PROTOCOL: "none" };
const BLOBS_AT_ONCE = 400;
const KINDS: Record<string, PathChange["kind"]> = { A: "added", D: "deleted" };

/** The ordinary files of a commit: no links and no submodules. */
export async function listFiles(git: Git, commit: string): Promise<TreeFile[]> {
  const rows = await git.fields(["ls-tree", "-r", "-z", "--full-tree", commit], { env });
  return rows
    .filter((row) => row.startsWith("100"))
    .map((row) => ({
      path: row.slice(row.indexOf("\t") + 1),
      id: row.slice("100644 blob ".length, row.indexOf("\t")),
    }));
}

/** The ids of a commit's objects that are present, without the blobs of `byteLimit` or more. */
export async function readableObjects(git: Git, commit: string, byteLimit: number): Promise<Set<string>> {
  const options = ["--objects", "--no-object-names", "--missing=allow-any", `--filter=blob:limit=${byteLimit}`];
  return new Set((await git.text(["rev-list", ...options, `${commit}^{tree}`, "--"], { env })).split("\n"));
}

/** Returns each of `files` with its content, in order. */
export async function* readBlobs<File extends TreeFile>(git: Git, files: File[]): AsyncGenerator<[File, Buffer]> {
  for (let start = 0; start < files.length; start += BLOBS_AT_ONCE) {
    const batch = files.slice(start, start + BLOBS_AT_ONCE);
    const output = await git.bytes(["cat-file", "--batch", "--buffer"], {
      input: lineTerminated(batch.map(({ id }) => id)),
      env,
    });
    let at = 0;
    for (const file of batch) {
      const headerEnd = output.indexOf("\n", at);
      const size = Number(output.toString("latin1", at, headerEnd).split(" ")[2]);
      at = headerEnd + 1;
      if (Number.isNaN(size)) continue;
      yield [file, output.subarray(at, at + size)];
      at += size + 1;
    }
  }
}

/** Newest first. Merges are left out, and so are first commits, real or at the edge of a shallow clone. */
export async function recentCommits(git: Git, commit: string, count: number): Promise<string[]> {
  const ids = await git.text(["rev-list", "--min-parents=1", "--max-parents=1", `-n${count}`, commit, "--"], { env });
  return ids === "" ? [] : ids.split("\n");
}

/** What each commit changed. In a clone without old trees, the list ends before the first that cannot be read. */
export async function readChanges(git: Git, ids: string[]): Promise<CommitChanges[]> {
  if (ids.length === 0) return [];
  const format = ["-z", "--always", "--encoding=UTF-8", "--format=%H %ct%n%B"];
  const args = ["diff-tree", "--stdin", "-r", "--raw", "--no-abbrev", "--no-renames", ...format];
  const result = await git.attempt(args, { input: lineTerminated(ids), env });
  if (result.status === null) throw gitFailure(args, result);
  const fields = result.stdout.toString().split("\0");
  const commits: CommitChanges[] = [];
  for (let at = 0; at < fields.length; at += 1) {
    const field = fields[at] ?? "";
    const change = /^\n?:\d+ \d+ (\w+) (\w+) (\w)$/.exec(field);
    if (change) {
      const [, before = "", after = "", letter = ""] = change;
      const path = fields[(at += 1)] ?? "";
      commits.at(-1)?.changes.push({ kind: KINDS[letter] ?? "modified", path, id: letter === "D" ? before : after });
      continue;
    }
    const [, id, time, message = ""] = /^(\w+) (\d*)\n(.*)$/s.exec(field) ?? [];
    if (id !== undefined) commits.push({ id, time: Number(time), message, changes: [] });
  }
  return result.status === 0 ? commits : commits.slice(0, -1);
}
