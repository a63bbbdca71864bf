import { unique } from "../../base/collections.js";
import { MfcError } from "../../model/errors/errors.js";
import type { Author } from "../../model/plan.js";
import { gitFailure, type Git } from "../exec/git.js";

interface CommitRequest {
  tree: string;
  parent: string | null;
  message: string;
  /** Default: the user. */
  author?: Author;
  sign: boolean;
}

function authorEnvironment(author: Author | undefined): Record<string, string> {
  if (!author) return {};
  const { name, email, date } = author;
  return { GIT_AUTHOR_NAME: name, GIT_AUTHOR_EMAIL: email, ...(date !== undefined && { GIT_AUTHOR_DATE: date }) };
}

/** The author as `git commit` tells its hooks, with every part filled in. Nothing if git cannot tell. */
export async function authorForHooks(git: Git, author: Author | undefined): Promise<Record<string, string>> {
  const { stdout } = await git.attempt(["var", "GIT_AUTHOR_IDENT"], { env: authorEnvironment(author) });
  const [, name, email = "", date] = /^(.*) <(.*)> (\d+ \S+)$/m.exec(stdout.toString()) ?? [];
  return authorEnvironment(name === undefined ? author : { name, email, date: `@${date}` });
}

/** Writes a commit object. No ref moves. */
export async function createCommit(git: Git, request: CommitRequest): Promise<string> {
  const { tree, parent, message, author, sign } = request;
  const args = ["commit-tree", tree, ...(parent === null ? [] : ["-p", parent]), ...(sign ? ["-S"] : [])];
  // The message is UTF-8 whatever the user's editor would write.
  const utf8 = git.with({ settings: ["i18n.commitEncoding=UTF-8"] });
  const result = await utf8.attempt(args, { input: message, env: authorEnvironment(author) });
  if (result.status === 0) return result.stdout.toString().trim();
  if (sign) {
    // If signing is not the problem, this fails too, and reports the real cause.
    await createCommit(git, { ...request, sign: false });
    throw new MfcError("SIGNING_FAILED", `The commit could not be signed: ${result.stderr.trim()}`, {
      hint: "commit.gpgsign is on. Check user.signingKey, and that your agent has the key.",
    });
  }
  if (!(await identity(git)) || (!author && !(await identity(git, "AUTHOR")))) {
    throw new MfcError("NO_IDENTITY", "Git does not know who you are, so it cannot make a commit.", {
      hint: 'Run `git config --global user.name "Your Name"` and `git config --global user.email you@example.com`.',
    });
  }
  if (author && /invalid date|empty ident|disallowed characters/.test(result.stderr)) {
    const hint = "Correct the plan's author.";
    throw new MfcError("INVALID_PLAN", `Git does not accept the author: ${result.stderr.trim()}`, { hint });
  }
  throw gitFailure(args, result);
}

/** The user as git would record them, or `null` if git cannot tell. */
export async function identity(git: Git, role: "AUTHOR" | "COMMITTER" = "COMMITTER"): Promise<string | null> {
  const { status, stdout } = await git.attempt(["var", `GIT_${role}_IDENT`]);
  return status === 0 ? stdout.toString().replace(/ \d+ \S+\n$/, "") : null;
}

/** A commit that only serves a merge, and so needs neither the user's identity nor a signature. */
export function throwawayCommit(git: Git, treeOrCommit: string, ...parents: (string | null)[]): Promise<string> {
  const env = {
    GIT_AUTHOR_NAME: "mfc",
    GIT_AUTHOR_EMAIL: "mfc",
    GIT_COMMITTER_NAME: "mfc",
    GIT_COMMITTER_EMAIL: "mfc",
  };
  const args = [
    "commit-tree",
    `${treeOrCommit}^{tree}`,
    ...unique(parents).flatMap((parent) => (parent === null ? [] : ["-p", parent])),
  ];
  return git.text([...args, "-m", "Snapshot"], { env });
}
