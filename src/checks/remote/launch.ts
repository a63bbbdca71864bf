// One worker, from the start of its launcher to its end.
import { once } from "node:events";
import { stripVTControlCharacters } from "node:util";
import { commandEnvironment } from "../../git/exec/environment.js";
import { MfcError, messageOf, refusal } from "../../model/errors/errors.js";
import { VERSION } from "../../model/version.js";
import { bestEffort } from "../../system/plain-files.js";
import { startProcess, type RunningProcess } from "../../system/process.js";
import { afterRunningFor } from "../../system/timers.js";
import { Channel, ConnectionLost, MARKS } from "./channel.js";
import { NoWorkerError } from "./no-worker.js";
import { fromWorkerSchema, helloSchema, LAUNCHER_MARK } from "./protocol.js";
import type { FromWorker, Hello, ToWorker } from "./protocol.js";
import type { RunnerSettings } from "./settings.js";

/** The variables that a worker needs to find its programs and folders. The user's other variables are not passed on. */
export const BASIC_VARIABLES = "PATH HOME USER LOGNAME SHELL LANG LC_ALL TMPDIR XDG_CACHE_HOME".split(" ");

/**
 * How long the worker has to stop its check and save its workspace, and how long the launcher then has to obey SIGTERM.
 */
const [END_GRACE_MS, STOP_GRACE_MS] = [10_000, 5000];
/** How long to wait for the last output of a launcher that has exited, if another process holds its pipe open. */
const PIPE_GRACE_MS = 2000;
const PRINTED_KEPT = 2000;

export function runnerFailure(message: string, hint: string | undefined, detail?: string): MfcError {
  return refusal([{ code: "RUNNER_FAILED", message, hint, ...(detail && { detail }) }]);
}

interface Launching {
  settings: RunnerSettings;
  cwd: string;
  env: NodeJS.ProcessEnv;
  signal: AbortSignal | undefined;
  /** Is called with what the launcher prints before the worker has started, for example that its job is queued. */
  onNews: (line: string) => void;
}

export class Launch {
  readonly channel: Channel<FromWorker, ToWorker>;
  hello: Hello | undefined;
  /** The end of what the launcher printed by itself. */
  printed = "";
  private readonly child: RunningProcess;
  private readonly greeted = new AbortController();
  private readonly ended: Promise<string | MfcError>;

  constructor(private readonly launching: Launching) {
    const { settings, cwd, env, signal } = launching;
    const [program = "", ...args] = settings.argv;
    signal?.throwIfAborted();
    // Unless it is told otherwise, srun sends its whole environment to the node.
    const own = { SLURM_EXPORT_ENV: BASIC_VARIABLES.join(), ...commandEnvironment(env), [LAUNCHER_MARK]: "1" };
    const child = (this.child = startProcess(program, args, { cwd, env: own, detached: true }));
    const channel = (this.channel = new Channel({
      input: child.stdout,
      output: child.stdin,
      hears: MARKS.fromWorker,
      says: MARKS.toWorker,
      schema: fromWorkerSchema,
      onOtherLine: (line) => this.readOther(line),
    }));
    child.stderr.on("data", (text: string) => this.notePrinted(text));
    const stop = (): void => channel.close(signal?.reason);
    signal?.addEventListener("abort", stop);
    let grace: NodeJS.Timeout | undefined;
    void child.exited.then(() => (grace = setTimeout(child.kill, PIPE_GRACE_MS).unref()));
    const hint = "Install it, or correct `runner` in .mfcrc.";
    this.ended = child.ended
      .then(({ status }) => (status === null ? "was killed" : `ended with exit status ${status}`))
      .catch(
        (error: unknown) =>
          new NoWorkerError(runnerFailure(`Cannot start the runner \`${settings.shown}\`: ${messageOf(error)}`, hint)),
      )
      .finally(() => {
        clearTimeout(grace);
        signal?.removeEventListener("abort", stop);
        channel.close(new ConnectionLost("ended"));
      });
  }

  /** Waits until a worker of this version has started. */
  async greeting(): Promise<Hello> {
    const { channel, launching } = this;
    const { shown, startSeconds, silenceSeconds } = launching.settings;
    const hint = "See what it waits for. If it only needs longer, raise runner.startSeconds in .mfcrc.";
    const late = (): MfcError =>
      runnerFailure(`\`${shown}\` started no worker within ${startSeconds} s.`, hint, this.printed.trim());
    const clear = afterRunningFor(startSeconds * 1000, () => channel.close(new NoWorkerError(late(), true)));
    const either = AbortSignal.any([this.greeted.signal, channel.signal]);
    if (!either.aborted) await once(either, "abort");
    clear();
    const { hello } = this;
    if (!hello) throw channel.signal.reason;
    if (hello.version !== VERSION) {
      const message = `The worker on ${hello.host} is mfc ${hello.version}, and this is mfc ${VERSION}.`;
      throw new NoWorkerError(runnerFailure(message, "Install the same version on both machines."));
    }
    channel.keepAlive(silenceSeconds);
    return hello;
  }

  /** Stops the worker by closing its input. Returns how the launcher ended, or the error if it could not be started. */
  async end({ isStuck = false } = {}): Promise<string | MfcError> {
    const { child } = this;
    this.channel.close(new ConnectionLost("ended"));
    child.stdin.end();
    const grace = isStuck ? 0 : END_GRACE_MS;
    const timers = [setTimeout(child.stop, grace), setTimeout(child.kill, grace + STOP_GRACE_MS)];
    return this.ended.finally(() => timers.forEach(clearTimeout));
  }

  private readOther(line: string): void {
    const [, text] = line.split(MARKS.hello);
    const { data: hello } = helloSchema.safeParse(bestEffort(() => JSON.parse(text ?? "") as unknown));
    if (!hello) return line.includes("<mfc-") ? undefined : this.notePrinted(`${line}\n`);
    this.hello ??= hello;
    this.greeted.abort();
    if (hello.id === this.hello.id) return;
    const message = `\`${this.launching.settings.shown}\` starts more than one worker at once.`;
    this.channel.close(new NoWorkerError(runnerFailure(message, "Make it start one, as `srun --ntasks=1` does.")));
  }

  private notePrinted(given: string): void {
    const text = stripVTControlCharacters(given);
    this.printed = (this.printed + text).slice(-PRINTED_KEPT);
    const last = text
      .trim()
      .split(/[\r\n]/)
      .at(-1);
    if (!this.hello && last) this.launching.onNews(last);
  }
}
