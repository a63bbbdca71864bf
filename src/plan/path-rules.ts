import path from "node:path";

const LONGEST_NAME = 255;
const LONGEST_PATH = 3000;

// HFS+ ignores these characters, and NTFS a trailing dot or space, a stream name or a short name.
const INVISIBLE = /[\u200c-\u200f\u202a-\u202e\u206a-\u206f\ufeff]/g;
const GIT_FOLDER = /^(\.git|git~1)[. ]*(:.*)?$/is;

/** Tidies a relative path: no `./`, no `a/../`, no doubled slash. */
export function tidyPath(relative: string): string {
  return path.posix.normalize(relative);
}

/** Why a normalised, relative path cannot be a file in a repository, or `undefined` if it can. */
export function pathFault(tidy: string): string | undefined {
  const names = tidy.split("/");
  if (tidy.includes("\0") || !tidy.isWellFormed()) return "holds a character that no file name can";
  if (tidy.startsWith("/") || names[0] === "..") return "is outside the repository";
  if (tidy === "." || tidy.endsWith("/")) return "names a folder, not a file";
  if (tidy.split(/[/\\]/).some((name) => GIT_FOLDER.test(name.replace(INVISIBLE, "")))) return "is inside .git";
  if (names.some((name) => Buffer.byteLength(name) > LONGEST_NAME)) return `has a name over ${LONGEST_NAME} bytes long`;
  return Buffer.byteLength(tidy) > LONGEST_PATH ? `is over ${LONGEST_PATH} bytes long` : undefined;
}
