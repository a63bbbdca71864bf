import type { ProcessEnd, RunningProcess } from "./process.js";

/** Reads a child's answers in the order in which the questions were put, while more questions are on their way. */
export class Dialogue {
  private readonly chunks: AsyncIterator<Buffer>;
  private pending: Buffer = Buffer.alloc(0);
  private lastAnswer: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly child: RunningProcess,
    /** The error for a child that ends before it has answered. */
    private readonly failure: (end: ProcessEnd) => Error,
  ) {
    this.chunks = child.stdout[Symbol.asyncIterator]() as AsyncIterator<Buffer>;
    child.ended.catch(() => {});
  }

  /** Sends `question`. `readAnswer` has the child's output to itself until it returns. */
  ask<T>(question: (Uint8Array | string)[], readAnswer: () => Promise<T>): Promise<T> {
    for (const part of question) this.child.stdin.write(part);
    const answer = this.lastAnswer.then(readAnswer);
    this.lastAnswer = answer.catch(() => {});
    return answer;
  }

  async line(): Promise<string> {
    let end: number;
    while ((end = this.pending.indexOf("\n")) === -1) this.pending = Buffer.concat([this.pending, await this.more()]);
    const line = this.pending.toString("utf8", 0, end);
    this.pending = this.pending.subarray(end + 1);
    return line;
  }

  /** Hands the next `length` bytes to `receive`, piece by piece. */
  async bytes(length: number, receive: (piece: Buffer) => void): Promise<void> {
    for (let left = length; left > 0;) {
      if (this.pending.length === 0) this.pending = await this.more();
      const piece = this.pending.subarray(0, left);
      this.pending = this.pending.subarray(piece.length);
      left -= piece.length;
      receive(piece);
    }
  }

  /** Ends the child's input and waits for it to exit. */
  async close(): Promise<ProcessEnd> {
    this.child.stdin.end();
    await this.lastAnswer;
    while (!(await this.chunks.next()).done);
    return this.child.ended;
  }

  stop(): void {
    this.child.stop();
  }

  private async more(): Promise<Buffer> {
    const next = await this.chunks.next();
    if (next.done) throw this.failure(await this.child.ended);
    return next.value;
  }
}
