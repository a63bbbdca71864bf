import { createHash } from "node:crypto";

const FORMAT = "--format=%x00%H %(trailers:key=Change-Plan,valueonly,separator=%x2C)";

/** The commits after the first, newest first. Each change is a line of `git diff --raw`. */
export function readHistory(repo, revision) {
  const text = repo.git("log", FORMAT, "--raw", "--no-abbrev", "--no-renames", "--min-parents=1", revision, "--");
  return text
    .split("\0")
    .slice(1)
    .map((entry) => {
      const [head, ...changes] = entry.split("\n").filter(Boolean);
      const [id, planId] = head.split(" ");
      return { id, planId: planId || undefined, changes };
    });
}

export const blobId = (text) =>
  createHash("sha1")
    .update(`blob ${Buffer.byteLength(text)}\0${text}`)
    .digest("hex");
