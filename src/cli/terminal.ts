import readline from "node:readline";
import { StaleWriteError, type Ask, type MfcError, type Repository } from "../index.js";
import { Progress } from "./progress.js";
import { renderError, renderWarnings } from "./render/error.js";
import { printable, styleFor, type Style } from "./render/text.js";

/** The one place that prints. */
export class Terminal {
  private readonly progress =
    process.stderr.isTTY && process.env["TERM"] !== "dumb" ? new Progress(process.stderr) : undefined;
  private readonly warnings: string[] = [];

  constructor(private readonly json: boolean) {
    // A closed pipe, as after `| head`, must not stop the command half way or make it fail.
    for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {});
  }

  listenTo(repository: Repository): Repository {
    repository.on("*", (event) => this.progress?.onEvent(event));
    repository.on("warning", (event) => void this.warnings.push(event.message));
    return repository;
  }

  /** Lets the user's command print. Returns the file descriptor for its output, or `undefined` if it is only logged. */
  shareWithCommand(): number | undefined {
    this.progress?.hideUntilPlan();
    return this.json ? this.progress && process.stderr.fd : process.stdout.fd;
  }

  /** Returns a function that asks the user a question, or `undefined` if nobody is at a terminal. */
  questionPrompt(prompt = "Your answer (none pauses the build): "): Ask | undefined {
    if (!this.progress || !process.stdin.isTTY || this.json) return undefined;
    return async (question, signal) => {
      this.progress?.setSilent(true);
      process.stderr.write(`${printable(question)}\n`);
      // With `terminal: false`, Ctrl-C still sends a signal instead of being read as a key.
      const lines = readline.createInterface({ input: process.stdin, terminal: false, signal });
      process.stderr.write(prompt);
      for await (const line of lines) return (lines.close(), this.progress?.setSilent(false), line);
      signal.throwIfAborted();
      return undefined;
    };
  }

  /** Prints a command's one answer: `document` with --json, and otherwise the text. */
  print(document: unknown, text: (style: Style) => string, { isFailure = false } = {}): void {
    this.progress?.stop();
    for (const line of renderWarnings(this.warnings.splice(0), styleFor(process.stderr)))
      process.stderr.write(`${line}\n`);
    const stream = isFailure && !this.json ? process.stderr : process.stdout;
    const answer = this.json ? JSON.stringify(document, null, 2) : text(styleFor(stream));
    if (answer !== "") stream.write(`${answer}\n`);
  }

  /** Prints for a command that keeps running. The JSON is on one line, so a reader can parse it straight away. */
  announce(document: unknown, text: string): void {
    process.stdout.write(`${this.json ? JSON.stringify(document) : text}\n`);
  }

  /** Prints an error, and returns the exit status. */
  fail(error: MfcError): number {
    if (error instanceof StaleWriteError) {
      this.progress?.stop();
      process.stdout.write(`${JSON.stringify(error)}\n`);
      return error.exitCode;
    }
    const report = error.report();
    const stack = error.code === "INTERNAL" && error.cause instanceof Error ? [error.cause.stack ?? ""] : [];
    const text = (style: Style): string => [...renderError(report, style), ...stack].join("\n");
    this.print({ status: "failed", error: report }, text, { isFailure: true });
    return error.exitCode;
  }
}
