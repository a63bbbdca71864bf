import type { Anthropic } from "@anthropic-ai/sdk";
import { toMfcError } from "../../model/errors/errors.js";
import type { Usage } from "../../model/generation.js";
import type { Connection } from "./client.js";
import { endedEarly, requestFailure, stoppedShort, tookTooLong } from "./failures.js";

interface StreamOptions {
  signal: AbortSignal | undefined;
  /** The limit for the whole reply, including the SDK's retries and the waits between them. */
  timeoutSeconds: number;
  onBegun: () => void;
  /** Called once if the reply began, however it ends. */
  onUsage: (usage: Usage) => void;
}

interface Reply {
  text: string;
  usage?: Usage;
  stop?: Anthropic.RawMessageDeltaEvent.Delta;
  hasEnded: boolean;
}

/** Returns the text of a complete reply, or rejects with an MfcError. */
export async function streamReply(
  connection: Connection,
  body: Anthropic.MessageCreateParamsStreaming,
  { signal, timeoutSeconds, onBegun, onUsage }: StreamOptions,
): Promise<string> {
  const deadline = AbortSignal.timeout(Math.ceil(timeoutSeconds * 1000));
  const either = AbortSignal.any(signal ? [signal, deadline] : [deadline]);
  const reply: Reply = { text: "", hasEnded: false };
  try {
    // `messages.create` sends the same request, but prints a notice about a deprecated model whatever the log level.
    const events = await connection.client.post<AsyncIterable<Anthropic.RawMessageStreamEvent>>("/v1/messages", {
      body,
      stream: true,
      signal: either,
    });
    for await (const event of events) {
      if (event.type === "message_start") onBegun();
      addEvent(reply, event);
      if (reply.hasEnded) break;
    }
  } catch (error) {
    if (!either.aborted) throw requestFailure(error, connection, body.model);
  } finally {
    if (reply.usage) onUsage(reply.usage);
  }

  // An aborted stream may throw, or may simply end.
  if (signal?.aborted) throw toMfcError(signal.reason, signal);
  if (!reply.hasEnded) throw deadline.aborted ? tookTooLong(timeoutSeconds) : endedEarly();
  if (reply.stop?.stop_reason !== "end_turn") throw stoppedShort(reply.stop, connection, body.max_tokens);
  return reply.text;
}

function addEvent(reply: Reply, event: Anthropic.RawMessageStreamEvent): void {
  switch (event.type) {
    case "message_start":
      reply.usage = updatedUsage(undefined, event.message.usage);
      break;
    case "content_block_start":
      if (event.content_block.type === "text") reply.text += event.content_block.text;
      break;
    case "content_block_delta":
      if (event.delta.type === "text_delta") reply.text += event.delta.text;
      break;
    case "message_delta":
      reply.usage = updatedUsage(reply.usage, event.usage);
      if (event.delta.stop_reason) reply.stop = event.delta;
      break;
    case "message_stop":
      reply.hasEnded = true;
      break;
  }
}

/** An event's counts are totals so far, and it may leave any of them out. */
function updatedUsage(old: Usage | undefined, counts: Partial<Anthropic.MessageDeltaUsage> | undefined): Usage {
  return {
    inputTokens: counts?.input_tokens ?? old?.inputTokens ?? 0,
    outputTokens: counts?.output_tokens ?? old?.outputTokens ?? 0,
    cacheReadTokens: counts?.cache_read_input_tokens ?? old?.cacheReadTokens ?? 0,
    cacheWriteTokens: counts?.cache_creation_input_tokens ?? old?.cacheWriteTokens ?? 0,
  };
}
