import type { WebSocket } from "ws";
import * as z from "zod";
import type { Repository } from "../index.js";

/** The most that the server buffers for a client that has stopped reading. */
const MOST_UNSENT_BYTES = 64 * 1024;
const PING_MS = 30_000;

export const socketQuery = z.strictObject({
  since: z
    .string()
    .regex(/^\d{1,15}$/, "must be the seq of an event")
    .optional()
    .describe("The seq of the last event already seen. Default: only events from now on."),
  token: z.string().optional().describe("For a browser, which cannot send the header."),
});

/** Sends every event after `since`, as fast as the client takes them, until it goes away. */
export async function streamEvents(socket: WebSocket, repository: Repository, since: number): Promise<void> {
  const closed = new AbortController();
  const hasRoom = (): boolean => socket.bufferedAmount < MOST_UNSENT_BYTES;
  let resume = (): void => {};
  socket.on("close", () => (closed.abort(), resume()));
  socket.on("ping", (data) => hasRoom() && socket.pong(data));
  // A dead connection is only noticed when something is written to it.
  const pings = setInterval(() => hasRoom() && socket.ping(), PING_MS);
  try {
    for await (const event of repository.events({ since, signal: closed.signal })) {
      const text = JSON.stringify(event);
      if (hasRoom()) socket.send(text);
      else await new Promise<void>((resolve) => socket.send(text, (resume = (): void => resolve())));
    }
  } finally {
    clearInterval(pings);
  }
}
