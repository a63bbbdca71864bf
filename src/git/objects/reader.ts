import { createHash } from "node:crypto";
import { MfcError } from "../../model/errors/errors.js";
import { LIMITS } from "../../model/limits.js";
import type { Dialogue } from "../../system/dialogue.js";
import type { Git } from "../exec/git.js";

/** Reads objects through one git process, which also fetches what a partial clone lacks. */
export class ObjectReader {
  private dialogue: Dialogue | undefined;

  constructor(private readonly git: Git) {}

  /** Returns `null` for an object past the size limit, without holding it in memory. */
  async readIfSmall(name: string): Promise<Buffer | null> {
    const pieces: Buffer[] = [];
    const size = await this.stream(name, (piece, total) => total <= LIMITS.fileBytes && pieces.push(piece));
    return size > LIMITS.fileBytes ? null : Buffer.concat(pieces);
  }

  async sha256(name: string): Promise<string> {
    const hash = createHash("sha256");
    await this.stream(name, (piece) => hash.update(piece));
    return hash.digest("hex");
  }

  async read(name: string): Promise<Buffer> {
    const content = await this.readIfSmall(name);
    if (content) return content;
    const hint = "Change that file with git.";
    throw new MfcError("LIMIT_EXCEEDED", `The object ${name} is larger than the limit for one file.`, { hint });
  }

  async close(): Promise<void> {
    await this.dialogue?.close().catch(() => {});
  }

  private stream(name: string, receive: (piece: Buffer, size: number) => unknown): Promise<number> {
    // Detached, because putting a landing back after Ctrl-C still needs to read.
    const dialogue = (this.dialogue ??= this.git.with({ detached: true }).converse(["cat-file", "--batch"]));
    return dialogue.ask([`${name}\n`], async () => {
      const size = Number((await dialogue.line()).split(" ")[2]);
      if (Number.isNaN(size)) {
        const hint = "Fetch it from the remote, or check the repository with `git fsck`.";
        throw new MfcError("GIT_FAILED", `The repository lacks the object ${name}.`, { hint });
      }
      await dialogue.bytes(size, (piece) => receive(piece, size));
      await dialogue.line();
      return size;
    });
  }
}
