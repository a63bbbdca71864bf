import type { Socket } from "node:net";
import v8 from "node:v8";
import type { Reply, Request } from "../worker.js";

// Each connection to the warm compiler carries one question and one answer.

export type Question = { request: Request; idleSeconds: number } | "status" | "stop";

export interface CompilerStatus {
  pid: number;
  memoryBytes: number;
}

type Answer = Reply | CompilerStatus;

const LENGTH_BYTES = 4;

export function send(socket: Socket, message: Question | Answer): void {
  const [body, length] = [v8.serialize(message), Buffer.alloc(LENGTH_BYTES)];
  length.writeUInt32BE(body.length);
  socket.write(Buffer.concat([length, body]));
}

/** Receives one message. Rejects if the connection ends before the message is complete. */
export function receive(socket: Socket): Promise<unknown> {
  return new Promise<Buffer>((resolve, reject) => {
    let bytes = Buffer.of();
    socket.on("data", (chunk: Buffer) => {
      bytes = Buffer.concat([bytes, chunk]);
      if (bytes.length >= LENGTH_BYTES && bytes.length === LENGTH_BYTES + bytes.readUInt32BE())
        resolve(bytes.subarray(LENGTH_BYTES));
    });
    socket.on("error", reject).on("close", () => reject(new Error("The connection ended.")));
  }).then((body): unknown => v8.deserialize(body));
}
