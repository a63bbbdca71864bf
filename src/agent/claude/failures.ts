// Sorts the API's failures into those that another attempt may fix (GENERATOR_FAILED) and those that it cannot
// (GENERATOR_UNAVAILABLE). The model reads the message in the next attempt, and the user reads the hint. No error keeps
// its cause, because that may quote the key.
import type { Anthropic, APIError } from "@anthropic-ai/sdk";
import { messageOf, MfcError } from "../../model/errors/errors.js";
import { unavailable, type Connection } from "./client.js";

const MOST_QUOTED = 500;
const NETWORK_HINT = "Check the network, and ANTHROPIC_BASE_URL if it is set.";
const CONTEXT_HINT = "Lower generator.contextTokens or generator.maxTokens in .mfcrc, or split the task.";
const REWORD_HINT = "Try again, reword the task, or set another generator.model in .mfcrc.";

/** An error in mid-stream has a type but no status. */
const STATUS_OF_TYPE: Record<string, number> = {
  invalid_request_error: 400,
  authentication_error: 401,
  billing_error: 402,
  permission_error: 403,
  not_found_error: 404,
  request_too_large: 413,
  rate_limit_error: 429,
  overloaded_error: 529,
};

/** An overload is not the task's fault, so mfc waits for it to end. If it lasts, the work stops without a question. */
export class Overloaded extends MfcError {
  constructor(detail: string) {
    super("GENERATOR_UNAVAILABLE", `The Claude API is overloaded: ${detail}`, {
      hint: "Try again later. Nothing is lost.",
    });
  }
}

function failed(message: string, hint: string): MfcError {
  return new MfcError("GENERATOR_FAILED", message, { hint });
}

/** Shortens a text to one line, because a proxy may answer with a whole page. */
function quote(text: string, { withoutKey }: Connection): string {
  const line = withoutKey(text)
    .replace(/[\s\p{Cc}]+/gu, " ")
    .trim();
  return line.length > MOST_QUOTED ? `${line.slice(0, MOST_QUOTED).toWellFormed()}…` : line;
}

/** The error for anything that the SDK throws once its own retries are used up. */
export function requestFailure(error: unknown, connection: Connection, model: string): MfcError {
  const { sdk, idleSeconds } = connection;
  const detail = quote(messageOf(error), connection);
  if (error instanceof sdk.APIConnectionTimeoutError) {
    const hint = `${NETWORK_HINT} If the model is only slow, raise generator.idleSeconds (${idleSeconds}) in .mfcrc.`;
    return failed(`The Claude API stalled: ${detail}`, hint);
  }
  if (error instanceof sdk.APIConnectionError) {
    return failed(`The connection to the Claude API failed: ${detail}`, NETWORK_HINT);
  }
  if (error instanceof sdk.APIError) return apiFailure(error, detail, model);
  return failed(`The Claude API's response could not be read: ${detail}`, NETWORK_HINT);
}

function apiFailure(error: Pick<APIError, "status" | "type" | "errorCode">, detail: string, model: string): MfcError {
  const status = error.status ?? STATUS_OF_TYPE[error.type ?? ""] ?? 500;
  // A spend limit comes as a 429, like a rate limit, or as a 400 if the user has set it.
  if (error.errorCode?.includes("spend_limit") || (status === 400 && /(usage|spend) limit/i.test(detail))) {
    const hint = "Raise the spend limit in the Claude Console, or wait until it is reset.";
    return unavailable(`The Claude API's spend limit is reached: ${detail}`, hint);
  }
  if (status === 402 || (status === 400 && /credit balance/i.test(detail))) {
    return unavailable(
      `The Claude API account cannot pay for the request: ${detail}`,
      "Add credit in the Claude Console.",
    );
  }
  if (status < 500 && /workspace[ _-]id/i.test(detail)) {
    const hint = "Set generator.workspaceId in .mfcrc, or ANTHROPIC_WORKSPACE_ID.";
    return unavailable(`The Claude API needs the id of a workspace that the key may use: ${detail}`, hint);
  }
  if (status === 529) return new Overloaded(detail);
  if (status === 429) {
    const hint = "Wait a while, or lower generator.concurrency in .mfcrc.";
    return failed(`The Claude API's rate limit was reached: ${detail}`, hint);
  }
  if (status >= 500 || status === 408 || status === 409) {
    return failed(`The Claude API failed: ${detail}`, "Try again later.");
  }
  if (status === 401) return unavailable(`The Claude API rejected the key: ${detail}`, "Check ANTHROPIC_API_KEY.");
  if (status === 403) {
    const hint = `Check that the key in ANTHROPIC_API_KEY may use ${model}.`;
    return unavailable(`The Claude API denied access: ${detail}`, hint);
  }
  if (status === 404) {
    const hint = "Check generator.model in .mfcrc, and ANTHROPIC_BASE_URL if it is set.";
    return unavailable(`The Claude API did not find the model ${model}: ${detail}`, hint);
  }
  if (status === 413 || /prompt is too long|context (window|limit)/i.test(detail)) {
    return unavailable(`The request is too large for ${model}: ${detail}`, CONTEXT_HINT);
  }
  const hint = `Check that ${model} supports structured output, and allows generator.maxTokens in .mfcrc.`;
  return unavailable(`The Claude API rejected the request: ${detail}`, hint);
}

/** The error for a reply whose stop reason is not `end_turn`. */
export function stoppedShort(
  stop: Anthropic.RawMessageDeltaEvent.Delta | undefined,
  connection: Connection,
  maxTokens: number,
): MfcError {
  const reason = stop?.stop_reason ?? "no reason given";
  switch (reason) {
    case "max_tokens":
      return failed(
        `The reply was cut off at its limit of ${maxTokens} tokens. It must be shorter: use edits, not whole files.`,
        "Raise generator.maxTokens in .mfcrc, or split the task.",
      );
    case "model_context_window_exceeded":
      return unavailable("The reply was cut off because the model's context window was full.", CONTEXT_HINT);
    case "refusal": {
      const why = stop?.stop_details?.explanation ?? stop?.stop_details?.category;
      return failed(`The model refused the task${why ? `: ${quote(why, connection)}` : "."}`, REWORD_HINT);
    }
    default:
      return failed(`The reply stopped before it was complete (${quote(reason, connection)}).`, REWORD_HINT);
  }
}

export function endedEarly(): MfcError {
  return failed("The Claude API's response ended before the reply was complete.", NETWORK_HINT);
}

export function tookTooLong(seconds: number): MfcError {
  const hint = "Raise generator.timeoutSeconds in .mfcrc, or split the task.";
  return failed(`The Claude API gave no whole reply within ${seconds} s.`, hint);
}

export function unusableReply(faults: string[]): MfcError {
  return failed(`The reply could not be used: ${faults.slice(0, 10).join("; ")}`, REWORD_HINT);
}
