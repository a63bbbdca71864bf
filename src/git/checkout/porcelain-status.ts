// Parses one `git status`, which gives a checkout's commit, its branch and its changed files.

export const STATUS_ARGUMENTS = [
  "status",
  "--porcelain=v2",
  "-z",
  "--branch",
  "--no-ahead-behind",
  "--untracked-files=all",
  "--no-renames",
  "--ignore-submodules=dirty",
];

export interface ChangedPath {
  /** Another repository inside the checkout ends with a slash. */
  path: string;
  /** What the commit has there. A conflict counts as an edit of our side. */
  committed: { mode: string; id: string } | null;
  /** Absent for an untracked file. `mode` is the one that `git add` would record, or `null` if it would delete the file. */
  tracked?: { mode: string | null; stagedId: string; isAsStaged: boolean };
}

export interface CheckoutStatus {
  head: string | null;
  branch: string | null;
  paths: ChangedPath[];
}

const NO_FILE = "000000";

export function parseStatus(output: string): CheckoutStatus {
  const status: CheckoutStatus = { head: null, branch: null, paths: [] };
  const paths = new Map<string, ChangedPath>();
  for (const line of output.split("\0")) {
    const words = line.split(" ");
    const [kind, second = "", third = ""] = words;
    if (kind === "#" && second === "branch.oid" && third !== "(initial)") status.head = third;
    if (kind === "#" && second === "branch.head" && third !== "(detached)") status.branch = third;
    // After `git rm --cached` a file is listed twice, as deleted and then as untracked.
    if (kind === "?")
      paths.set(line.slice(2), { path: line.slice(2), committed: paths.get(line.slice(2))?.committed ?? null });
    if (kind !== "1" && kind !== "u") continue;
    const [oldMode = "", mode = "", id = "", stagedId = ""] = (kind === "1" ? [3, 5, 6, 7] : [4, 6, 8, 8]).map(
      (at) => words[at],
    );
    const path = words.slice(kind === "1" ? 8 : 10).join(" ");
    paths.set(path, {
      path,
      committed: oldMode === NO_FILE ? null : { mode: oldMode, id },
      tracked: { mode: mode === NO_FILE ? null : mode, stagedId, isAsStaged: second.endsWith(".") },
    });
  }
  return { ...status, paths: [...paths.values()] };
}
