// Runs a forge's command-line tool, and turns what goes wrong into errors that say what to do.

import fs from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { stripVTControlCharacters } from "node:util";
import type * as z from "zod";
import { clip } from "../../../base/text.js";
import { commandEnvironment } from "../../../git/exec/environment.js";
import { MfcError } from "../../../model/errors/errors.js";
import { runProcess } from "../../../system/process.js";
import type { Context } from "../../repo/context.js";
import type { Address } from "./address.js";

const LONGEST_CALL_MS = 60_000;
/** For a while after a push, a forge may not know the branch yet, or whether it can be merged. */
const PAUSES_MS = [250, 500, 1000, 2000, 4000, 8000, 15_000];
/** Nobody is there to answer a question, and the output is read by a program. */
const PLAIN = {
  NO_COLOR: "1",
  CLICOLOR_FORCE: undefined,
  DEBUG: undefined,
  GH_DEBUG: undefined,
  GH_FORCE_TTY: undefined,
  GH_PROMPT_DISABLED: "1",
  GH_NO_UPDATE_NOTIFIER: "1",
  GLAB_CHECK_UPDATE: "false",
  GLAB_DEBUG_HTTP: undefined,
};
const NO_CONNECTION = /dial |connect|\bEOF\b|timeout|timed out|no such host|\btls\b|x509|broken pipe|HTTP 5\d\d/i;
const SAFE_AGAIN = "It is safe to run the same command again.";

export interface ToolFacts {
  program: string;
  loginCommand(address: Address): string;
}

interface Output {
  status: number | null;
  stdout: string;
  stderr: string;
}

export class ForgeTool {
  constructor(
    private readonly context: Pick<Context, "env" | "signal" | "session">,
    private readonly kind: ToolFacts,
    readonly address: Address,
  ) {}

  /** Runs the tool outside the repository, so that it guesses nothing from it, and without a terminal. */
  async attempt(args: string[], input?: string): Promise<Output> {
    const { env, signal, session } = this.context;
    const limit = AbortSignal.timeout(LONGEST_CALL_MS);
    const { status, stdout, stderr } = await runProcess(this.kind.program, args, {
      cwd: session.scratch(),
      env: { ...commandEnvironment(env), ...PLAIN },
      detached: true,
      signal: signal ? AbortSignal.any([signal, limit]) : limit,
      input,
    });
    signal?.throwIfAborted();
    return { status, stdout: stdout.toString(), stderr: limit.aborted ? "It timed out." : stderr };
  }

  async run(args: string[]): Promise<string> {
    const { status, stdout, stderr } = await this.attempt(args);
    if (status !== 0) throw this.failure(stderr);
    return stdout;
  }

  /** For an `api` command with `--include`. It is tried again for a while if the answer matches `notYet`. */
  async api(args: string[], { input, notYet }: { input?: string; notYet?: RegExp } = {}): Promise<string> {
    for (let tries = 0; ; tries += 1) {
      const { stdout, stderr } = await this.attempt(args, input);
      const status = Number(/^HTTP\/[\d.]+ (\d{3})/m.exec(stdout.startsWith("HTTP/") ? stdout : stderr)?.[1] ?? 0);
      const body = stdout.replace(/^HTTP\/.*?\r?\n\r?\n/s, "");
      if (status >= 200 && status < 300) return body;
      const said = status === 0 ? stderr : `HTTP ${status}: ${body}`;
      const pause = notYet?.test(said) ? PAUSES_MS[tries] : undefined;
      if (pause === undefined) throw this.failure(said);
      await sleep(pause, undefined, { signal: this.context.signal });
    }
  }

  parse<Value>(schema: z.ZodType<Value>, text: string): Value {
    try {
      return schema.parse(JSON.parse(text));
    } catch (cause) {
      const { program } = this.kind;
      throw new MfcError("FORGE_REFUSED", `mfc cannot read the answer of ${program}: ${oneLine(text)}`, {
        hint: `Update ${program}, or set "land.forge" in .mfcrc if ${this.address.host} is another kind of forge.`,
        cause,
      });
    }
  }

  /** Writes a file with text that must reach the tool unchanged. The file is removed when the command ends. */
  fileWith(text: string): string {
    const file = path.join(fs.mkdtempSync(path.join(this.context.session.scratch(), "field-")), "text");
    fs.writeFileSync(file, text);
    return file;
  }

  notLoggedIn(said = ""): MfcError {
    const { kind, address } = this;
    return new MfcError("NOT_LOGGED_IN", `${kind.program} is not logged in to ${address.host}. ${said}`.trim(), {
      hint: `Run \`${kind.loginCommand(address)}\`, then try again.`,
    });
  }

  private failure(output: string): MfcError {
    const { host, path: name } = this.address;
    const said = oneLine(output);
    if (/rate limit|HTTP 429|too quickly/i.test(output))
      return new MfcError("RATE_LIMITED", `${host} is limiting your requests: ${said}`, {
        hint: `Wait a few minutes. ${SAFE_AGAIN}`,
      });
    if (/HTTP 401|auth login|unauthenticated/i.test(output)) return this.notLoggedIn(said);
    if (!/HTTP 4\d\d|GraphQL/.test(output) && NO_CONNECTION.test(output))
      return new MfcError("REMOTE_UNREACHABLE", `${this.kind.program} got no answer from ${host}: ${said}`, {
        hint: `Check the network. ${SAFE_AGAIN}`,
      });
    const hint = /HTTP 40[34]/.test(output)
      ? `Check that ${this.kind.program} is logged in as someone who may write to ${name}, with \`${this.kind.loginCommand(this.address)}\`.`
      : "Fix what it reports.";
    return new MfcError("FORGE_REFUSED", `${host} refused: ${said}`, { hint: `${hint} ${SAFE_AGAIN}` });
  }
}

function oneLine(text: string): string {
  return clip(stripVTControlCharacters(text).replace(/\s+/g, " ").trim(), 400);
}
