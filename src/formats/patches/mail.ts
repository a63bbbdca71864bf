import { addressParser, decodeWords } from "postal-mime";
import type { Author } from "../../model/plan.js";
import { toLf } from "../../base/text.js";
import type { Scanner } from "../reply/scanner.js";

/** What `git format-patch` says about a commit. */
export interface Mail {
  at: number;
  message: string;
  author: Author | undefined;
  isCoverLetter: boolean;
}

const SEPARATOR = /^From [0-9a-f]{40,64} /;

export function startsMail(scanner: Scanner): boolean {
  if (SEPARATOR.test(scanner.line())) return true;
  const header = scanner.line().startsWith("From: ") ? scanner.text(scanner.at, scanner.at + 6) : "";
  return /^Subject: \[/m.test(header);
}

/**
 * Skips the commit message that `git show` or `hg export` prints above a diff, if one begins here. Its text must not be
 * taken for a change or a request.
 */
export function skipCommitMessage(scanner: Scanner): boolean {
  const isGit = /^commit [0-9a-f]{40,64}\b/.test(scanner.line());
  if (!isGit && scanner.line() !== "# HG changeset patch") return false;
  const isOwn = (line: string): boolean =>
    isGit ? /^(?:$| {4}|\w+: )/.test(line) : !/^(?:diff -|--- |```)/.test(line);
  do scanner.at += 1;
  while (!scanner.isDone && isOwn(scanner.line()));
  return true;
}

function authorOf(from: string | undefined, date: string | undefined): Author | undefined {
  const [{ name, address: email } = { name: "" }] = addressParser(from ?? "");
  return email === undefined ? undefined : { name: name || email, email, ...(date && { date }) };
}

/** Reads a mail's headers and message, and stops at its diff. `decode` decodes text that was read byte by byte. */
export function readMail(scanner: Scanner, decode: (text: string) => string): Mail {
  const { at } = scanner;
  while (scanner.take() !== "");
  const lines = decode(toLf(scanner.text(at)))
    .replace(/\n[ \t]+/g, " ")
    .split("\n");
  const header = (name: string): string | undefined => {
    const line = lines.find((one) => one.toLowerCase().startsWith(`${name}:`));
    return line?.slice(name.length + 1).trim();
  };
  if (/base64|quoted-printable|multipart/i.test(`${header("content-transfer-encoding")} ${header("content-type")}`)) {
    throw scanner.error("this mail is MIME-encoded", "Decode it with `git mailinfo`, or send the plain patch.", at);
  }

  const start = scanner.at;
  let end: number | undefined;
  for (; !scanner.isDone && !SEPARATOR.test(scanner.line()); scanner.at += 1) {
    if (scanner.line().startsWith("diff --git ") || (end !== undefined && scanner.line().startsWith("--- "))) break;
    if (scanner.line() === "---") end = scanner.at;
  }
  const body = decode(toLf(scanner.text(start, end ?? scanner.at))).trim();
  // With `format-patch --from`, the real author comes first in the body.
  const [inBody = "", author = header("from")] = /^From: (.*<.*>)(?:\n+|$)/.exec(body) ?? [];
  const subject = decodeWords(header("subject") ?? "");
  const [tag = ""] = /^(?:\[[^\]]*(?:PATCH|RFC)[^\]]*\]\s*)+/i.exec(subject) ?? [];
  return {
    at,
    message: `${subject.slice(tag.length)}\n\n${body.slice(inBody.length)}`.trim(),
    author: authorOf(author, header("date")),
    isCoverLetter: /\b0+\/\d/.test(tag),
  };
}
