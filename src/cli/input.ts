import fs from "node:fs";
import path from "node:path";
import { addAbortSignal, type Readable } from "node:stream";
import { messageOf, MfcError, refusal, systemCode } from "../model/errors/errors.js";
import { LIMITS, planTooLarge } from "../model/limits.js";
import { isWithin } from "../base/paths.js";
import type { Invocation } from "./command.js";

/** The file that an argument names: in the current folder if it is there, or else in the one given with -C. */
export function findFile(name: string, { folder }: Invocation): string | undefined {
  return [path.resolve(name), path.resolve(folder, name)].find((file) => fs.existsSync(file));
}

/** Resolves a path from the current folder if that leads into the repository. Otherwise the library resolves it. */
export function pathArgument(name: string, root: string): string {
  const isHere = isWithin(process.cwd(), root) || (isWithin(path.resolve(name), root) && !path.isAbsolute(name));
  return isHere ? path.resolve(name) : name;
}

/** Reads a file, or standard input for `-`, and stops as soon as it is past the limit. */
export async function readInput(name: string, invocation: Invocation): Promise<Buffer> {
  const file = name === "-" ? undefined : (findFile(name, invocation) ?? name);
  try {
    if (file !== undefined && fs.statSync(file).size > LIMITS.planBytes) throw refusal([planTooLarge()]);
    const stream: Readable = file === undefined ? process.stdin : fs.createReadStream(file);
    const chunks: Buffer[] = [];
    let size = 0;
    for await (const chunk of addAbortSignal(invocation.signal, stream) as AsyncIterable<Buffer>) {
      size += chunk.length;
      if (size > LIMITS.planBytes) throw refusal([planTooLarge()]);
      chunks.push(chunk);
    }
    return Buffer.concat(chunks);
  } catch (error) {
    const code = systemCode(error);
    if (code === undefined) throw error;
    const cause = { ENOENT: "there is no such file", EISDIR: "it is a folder" }[code] ?? messageOf(error);
    throw new MfcError("INPUT_UNREADABLE", `Cannot read ${name}: ${cause}.`, {
      hint: "Name a file, or - for standard input.",
    });
  }
}
