// Runs checks on workers. This machine still decides what to run, which passes to reuse and what to try again.
import type { TargetState } from "../../git/refs/target.js";
import { rootOf, type Checkout } from "../../git/repository.js";
import { MfcError, type ErrorReport } from "../../model/errors/errors.js";
import { sha256 } from "../../system/plain-files.js";
import { setTimeout as sleep } from "node:timers/promises";
import type { Content } from "../../workspace/check-out.js";
import { conversionsOf } from "../../workspace/check-out.js";
import { isManifest } from "../../workspace/supply/manifests.js";
import { checkoutRoots } from "../../workspace/supply/supply.js";
import type { ChangedFiles, CheckCommand } from "../check-command.js";
import type { CheckLog } from "../check-log.js";
import { causeOnWorker } from "../failure-cause.js";
import { silenced, type CheckContext, type CommandOwner } from "../owner.js";
import type { Runner } from "../runner.js";
import type { CheckRunner, Site } from "../site.js";
import { ConnectionLost } from "./channel.js";
import { Launch, runnerFailure } from "./launch.js";
import { NoWorkerError } from "./no-worker.js";
import { findCopies } from "./send-files.js";
import type { RunnerSettings } from "./settings.js";
import { WorkerFault, WorkerLink } from "./worker-link.js";

const MOST_TRIES = 3;
const PAUSE_MS = 500;

/** The worker of one try. It is started only when a check has to run. */
interface CurrentWorker {
  launch?: Launch;
  link?: Promise<WorkerLink>;
}

export class RemoteRunner implements CheckRunner {
  readonly context: CheckContext;
  readonly planId: string;
  readonly target: CommandOwner["target"];
  readonly report: CheckLog;

  constructor(
    private readonly local: Runner,
    readonly settings: RunnerSettings,
    owner: CommandOwner = local,
    private worker: CurrentWorker = {},
  ) {
    ({ context: this.context, planId: this.planId, target: this.target, report: this.report } = owner);
  }

  /** If its worker is lost, `action` starts again with another. */
  run<T>(action: () => Promise<T>): Promise<T> {
    const { context, report, planId, settings } = this;
    const logged = report.checks.length;
    return this.local.run(async () => {
      for (let tries = 1, hasStarted = false; ; tries += 1) {
        const ending = await this.withOneWorker(action);
        if ("result" in ending) return ending.result;
        const { loss, hint, printed } = ending;
        hasStarted ||= this.worker.launch?.hello !== undefined;
        report.checks.splice(logged);
        if (tries === MOST_TRIES) {
          const message = `No worker gave a verdict in ${tries} tries. ${loss}`;
          const usual = `See whether \`${settings.shown} git-mfc --version\` works. \`git -c mfc.runner=false mfc …\` checks here.`;
          const failure = runnerFailure(message, hint ?? usual, printed);
          throw hasStarted ? failure : new NoWorkerError(failure);
        }
        report.warn(`${loss} The checks were started again.`);
        context.emit({ type: "plan:progress", planId, message: `${loss} Trying again` });
        await sleep(tries * PAUSE_MS, undefined, { signal: context.signal });
      }
    }, "on workers");
  }

  aside<T>(use: (runner: CheckRunner) => Promise<T>): Promise<T> {
    return use(new RemoteRunner(this.local, this.settings, silenced(this), this.worker));
  }

  async siteFor(at: TargetState, content: Content): Promise<Site> {
    const source = at.checkout ?? this.context.repository.checkout;
    return new WorkerSite(this, content, source, await findCopies(source, this.settings.copy));
  }

  link(): Promise<WorkerLink> {
    const { context, planId, settings, worker } = this;
    if (worker.link) return worker.link;
    const tell = (message: string): void => context.emit({ type: "plan:waiting", planId, message });
    tell(`Waiting for a worker from \`${settings.shown}\``);
    // The launcher never runs in the worktree whose work is checked. That work could otherwise change a launcher such
    // as ./ci/launch.
    const cwd = checkoutRoots(context.session)[0] ?? rootOf(context.repository);
    const onNews = (line: string): void => tell(`Waiting for a worker: ${line}`);
    worker.launch = new Launch({ settings, cwd, env: context.env, signal: context.signal, onNews });
    return (worker.link = WorkerLink.start(this, worker.launch, settings));
  }

  private async withOneWorker<T>(
    action: () => Promise<T>,
  ): Promise<{ result: T } | { loss: string; hint?: string; printed: string }> {
    const worker: CurrentWorker = (this.worker = {});
    const ending = await action().then(
      (result) => ({ result }),
      (thrown: unknown) => ({ thrown }),
    );
    const { launch } = worker;
    const thrown = "thrown" in ending ? ending.thrown : undefined;
    const hasEnded = thrown instanceof ConnectionLost && thrown.message === "ended";
    const end = await launch?.end({ isStuck: !hasEnded && (!launch.hello || thrown instanceof ConnectionLost) });
    if ("result" in ending) return ending;
    this.context.signal?.throwIfAborted();
    if (end instanceof MfcError) throw end;
    if (!launch || !(thrown instanceof ConnectionLost)) throw thrown;
    const { hello, printed } = launch;
    const launcher = `\`${this.settings.shown}\` ${end}`;
    const loss = !hello
      ? `${launcher}, and started no worker.`
      : `The worker on ${hello.host} ${hasEnded ? `was lost: ${launcher}.` : thrown.message.replace(/\.?$/, ".")}`;
    return { loss, hint: thrown instanceof WorkerFault ? thrown.hint : undefined, printed: printed.trim() };
  }
}

class WorkerSite implements Site {
  readsOutside = false;
  hasReadList: boolean | undefined;
  private isOpen = false;

  constructor(
    private readonly runner: RemoteRunner,
    private readonly content: Content,
    private readonly source: Checkout | null,
    private readonly copies: Map<string, string>,
  ) {}

  async describe(): ReturnType<Site["describe"]> {
    const { context, settings } = this.runner;
    const listed = await context.repository.git.fields(["ls-tree", "-r", "-z", this.content.tree]);
    const manifests = listed.filter((line) =>
      isManifest(line.slice(line.indexOf("\t") + 1), context.config.worktree?.setup),
    );
    const supply = [settings.argv, [...this.copies], sha256(manifests.join("\0")), conversionsOf(context.session)];
    return { supply, variables: settings.variables };
  }

  async runCheck({ name, run, files, timeoutSeconds, expected }: CheckCommand, change: ChangedFiles): Promise<void> {
    const { runner, content, source, copies } = this;
    const link = await runner.link();
    const check = { name, run, files, timeoutSeconds, expected };
    const opening = { type: "open" as const, ...content, base: change.base, copies: [...copies] };
    for (const order of [...(this.isOpen ? [] : [opening]), { type: "check" as const, check, change }]) {
      const { tree, checks, warnings, failure, ...seen } = await link.order(runner, order, source);
      if (tree !== content.tree && failure?.code !== "SETUP_FAILED")
        throw new ConnectionLost(`had the tree ${tree} in place of ${content.tree}`);
      for (const one of checks) runner.report.addCheck({ ...one, worker: link.host });
      for (const warning of warnings) runner.report.warn(warning);
      [this.isOpen, this.readsOutside, this.hasReadList] = [true, seen.readsOutside, seen.hasReadList];
      if (!failure) continue;
      const cause = source && (await causeOnWorker(source, [...copies.keys()], checks.at(-1)?.output ?? ""));
      const hint = cause ?? hintOnWorker(failure, link.host);
      const problems = failure.problems?.map((problem) => ({ ...problem, hint }));
      const hasGeneralHint = failure.hasGeneralHint && !cause && failure.code !== "SETUP_FAILED";
      throw new MfcError(failure.code, failure.message, { hint, problems, hasGeneralHint });
    }
  }
}

function hintOnWorker({ code, hint, hasGeneralHint }: ErrorReport, host: string): string | undefined {
  if (!hasGeneralHint) return `${hint} It ran on ${host}.`;
  return code === "SETUP_FAILED" ? `${hint} On ${host} it starts with nothing installed.` : hint;
}
