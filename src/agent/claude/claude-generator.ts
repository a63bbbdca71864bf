import type { GeneratorConfig } from "../../model/config.js";
import type { Generator } from "../../model/generation.js";
import { backOff } from "../retry.js";
import { cacheGate } from "./cache-gate.js";
import { connect, readAccess } from "./client.js";
import { Overloaded } from "./failures.js";
import { promptFor } from "./prompt.js";
import { readReply } from "./read-reply.js";
import { REPLY_SCHEMA } from "./reply-schema.js";
import { streamReply } from "./stream-reply.js";

const DEFAULT_MODEL = "claude-sonnet-5-6";
const DEFAULT_MAX_TOKENS = 64_000;
/** The SDK estimates that a reply of `DEFAULT_MAX_TOKENS` can take this long. */
const DEFAULT_TIMEOUT_SECONDS = 1800;
const DEFAULT_IDLE_SECONDS = 180;
/** With the default back-off, this many tries take ten and a half minutes. */
const MOST_OVERLOADS = 16;

/** Generates through the Claude API. Share one between the tasks of a build, so that they share the cached prompt. */
export function claudeGenerator(config: GeneratorConfig, env: NodeJS.ProcessEnv): Generator {
  const {
    model = DEFAULT_MODEL,
    maxTokens = DEFAULT_MAX_TOKENS,
    timeoutSeconds = DEFAULT_TIMEOUT_SECONDS,
    idleSeconds = DEFAULT_IDLE_SECONDS,
  } = config;
  const throughGate = cacheGate();

  return async (request, { signal, onUsage, onWait }) => {
    const connection = await connect(readAccess(env, config.workspaceId), idleSeconds);
    const body = {
      model,
      max_tokens: maxTokens,
      stream: true,
      output_config: { format: { type: "json_schema", schema: REPLY_SCHEMA } },
      ...promptFor(request),
    } as const;
    try {
      for (let overloads = 1; ; overloads += 1) {
        try {
          const text = await throughGate(signal, (onBegun) =>
            streamReply(connection, body, { signal, timeoutSeconds, onBegun, onUsage }),
          );
          return readReply(text, request);
        } catch (error) {
          if (!(error instanceof Overloaded) || overloads > MOST_OVERLOADS) throw error;
          if (overloads === 1) onWait("The Claude API is overloaded. Waiting for it, for some minutes at most.");
          await backOff({ generator: config }, overloads, signal);
        }
      }
    } finally {
      await connection.close();
    }
  };
}
