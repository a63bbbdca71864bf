import { inflateSync } from "node:zlib";
import { refusal } from "../../model/errors/errors.js";
import { fileTooLarge, LIMITS } from "../../model/limits.js";
import type { BinaryData } from "../../model/patch.js";
import type { Scanner } from "../reply/scanner.js";

const DIGITS = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~";
const VALUES = Array.from({ length: 128 }, (_, code) => DIGITS.indexOf(String.fromCharCode(code)));
const HEADER = /^(literal|delta) (\d+)$/;

/**
 * Decodes one line of git's base 85. A letter gives the number of bytes, and then each five digits encode four bytes.
 */
function decodeLine(line: string): Buffer | undefined {
  const length = DIGITS.indexOf(line.charAt(0)) - 9;
  const groups = Math.ceil(length / 4);
  if (length < 1 || length > 52 || line.length !== 1 + groups * 5) return undefined;
  const bytes = Buffer.allocUnsafe(groups * 4);
  for (let group = 0; group < groups; group += 1) {
    let value = 0;
    for (let at = 1; at <= 5; at += 1) {
      const digit = VALUES[line.charCodeAt(group * 5 + at)] ?? -1;
      if (digit === -1) return undefined;
      value = value * 85 + digit;
    }
    bytes.writeUInt32BE(value >>> 0, group * 4);
  }
  return bytes.subarray(0, length);
}

function readData(scanner: Scanner): BinaryData {
  const { at } = scanner;
  const [, kind, size] = HEADER.exec(scanner.take()) ?? [];
  if (Number(size) > LIMITS.fileBytes) throw refusal([fileTooLarge(`The binary file at line ${at + 1}`)]);
  const pieces: Buffer[] = [];
  for (let piece = decodeLine(scanner.line()); piece; piece = decodeLine(scanner.line(++scanner.at)))
    pieces.push(piece);
  try {
    const bytes = inflateSync(Buffer.concat(pieces), { maxOutputLength: Number(size) + 1 });
    if (bytes.length === Number(size)) return { isDelta: kind === "delta", bytes };
  } catch {
    // Reported below.
  }
  if (scanner.endsAt(scanner.at + 1)) throw scanner.cutOff("a binary patch");
  throw scanner.error("this binary patch is damaged", "Make it again with `git diff --binary`.", at);
}

/** Reads a `GIT binary patch`. Its second block reverses the first, and is only checked for being complete. */
export function readBinary(scanner: Scanner): BinaryData {
  scanner.at += 1;
  const forward = readData(scanner);
  if (HEADER.test(scanner.line(scanner.at + 1))) {
    scanner.at += 1;
    readData(scanner);
  }
  return forward;
}
