// The user's work at the start. Every file of theirs has "mine-" in its name, and a text that no other file has.
export const isMine = (line) => line.includes("/mine-");
export const fileOf = (name) => `src/mine-${name}`;
export const textOf = (name) => `the user's ${name}\n`;
export const contentOf = (...names) => Object.fromEntries(names.map((name) => [fileOf(name), textOf(name)]));

export const TRACKED = { [fileOf("unstaged")]: "committed\n", [fileOf("stashed")]: "committed\n" };

/** The code of each uncommitted piece in `git status`. */
export const UNCOMMITTED = { staged: "A ", unstaged: " M", untracked: "??", "ignored.log": "!!" };

/** The branch that holds each committed piece. */
export const COMMITTED_ON = { "on-main": "main", "on-other": "other" };

/** `main`, `other` and `upstream` each get one commit of their own. */
export function addBranches(repo) {
  const first = repo.head();
  for (const branch of ["upstream", "other", "main"]) {
    repo.git("switch", "-q", "-C", branch, first);
    repo.commit(contentOf(`on-${branch}`));
  }
}

export function addWork(repo) {
  repo.write(contentOf("stashed"));
  repo.git("stash", "-q");
  repo.write(contentOf(...Object.keys(UNCOMMITTED)));
  repo.git("add", fileOf("staged"));
}
