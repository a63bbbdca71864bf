import fs from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { required } from "../../base/collections.js";
import { refuseOldGit } from "../../git/exec/version.js";
import { openSession, type GitSession } from "../../git/session.js";
import { isCheckFailure } from "../../model/errors/codes.js";
import { MfcError } from "../../model/errors/errors.js";
import type { Emit } from "../../model/events.js";
import { bestEffort, removeTree, sha256 } from "../../system/plain-files.js";
import { workspaceHomes } from "../../workspace/location.js";
import { sweepSlots } from "../../workspace/pool.js";
import type { Received } from "../../workspace/settings.js";
import { CheckLog } from "../check-log.js";
import type { Done, Open, Start, ToWorker } from "../remote/protocol.js";
import { Runner } from "../runner.js";
import { WorkspaceSite } from "../site.js";
import { fetchCommit } from "./fetch.js";
import type { WorkerChannel } from "./receive.js";
import { Store } from "./store.js";

/**
 * When a scheduler ends a job, it signals each of its processes, and a check may get the signal just before the worker
 * does. So a result is held back for a moment. Otherwise the interrupted check would count as failed, or even as
 * passed.
 */
const HELD_MS = { passed: 100, failed: 1000 };
const SAYS_FULL = /No space left on device|ENOSPC|quota exceeded/i;
/**
 * With less free space than this, the disk counts as full. The limit is higher if the output says that it was full,
 * because a tool that ran out of space may have removed what it wrote.
 */
const FULL_BYTES = { silent: 2 ** 20, ifSaid: 2 ** 30 };

/** Carries out the orders of one run. */
export class Worker {
  private readonly store: Store;
  private readonly scratch: string;
  private readonly received: Received;
  private runner: Runner | undefined;
  private opened: { site: WorkspaceSite; tree: string } | undefined;

  constructor(
    private readonly start: Start,
    private readonly channel: WorkerChannel,
    own: NodeJS.ProcessEnv,
    private readonly emit: Emit,
  ) {
    const kept = Object.entries(own).filter(([name]) => !start.withheld.includes(name));
    this.store = new Store(start, own, Object.fromEntries([...kept, ...start.variables]));
    this.scratch = this.store.placeForScratch();
    const submodules = path.join(this.scratch, "submodules");
    this.received = { originals: [], key: "", submodules, checkouts: start.checkouts };
  }

  async carryOut(order: Extract<ToWorker, { type: "open" | "check" }>): Promise<Done> {
    const { signal } = this.channel;
    const work =
      order.type === "open" ? this.open(order) : required(this.opened).site.runCheck(order.check, order.change);
    const failure = await work.catch((thrown: unknown) => {
      if (thrown instanceof MfcError && isCheckFailure(thrown)) return thrown;
      throw thrown;
    });
    const { report } = required(this.runner);
    const checks = report.checks.splice(0);
    if (failure) this.refuseIfFull(checks.at(-1)?.output ?? "");
    if (checks.length > 0) await sleep(failure ? HELD_MS.failed : HELD_MS.passed, undefined, { signal });
    const { tree, site } = this.opened ?? {};
    const seen = { readsOutside: site?.readsOutside ?? false, hasReadList: site?.hasReadList };
    return { type: "done", tree, checks, warnings: report.warnings, ...seen, failure: failure?.report() };
  }

  /** Never throws, because it only tidies a cache. With `freesSpace`, it also removes the idle workspaces. */
  async close({ freesSpace }: { freesSpace: boolean }): Promise<void> {
    const { repository } = this.store;
    bestEffort(() => this.runner?.release());
    await this.runner?.context.session.objects.close();
    bestEffort(() => removeTree(this.scratch));
    if (freesSpace) bestEffort(() => sweepSlots(repository, workspaceHomes(repository, undefined), "idle"));
  }

  private async open(order: Open): Promise<void> {
    const { start, store, channel, received } = this;
    this.opened = undefined;
    const originals = await store.whileLocked(channel.signal, async () => {
      const runner = (this.runner ??= this.runnerIn(await this.openSession()));
      const { session } = runner.context;
      return fetchCommit({ start, store, channel, session, submodules: received.submodules }, order);
    });
    Object.assign(received, { originals, key: sha256(JSON.stringify([order.copies, start.variables])) });
    const runner = required(this.runner);
    const at = { target: start.target, head: order.base, checkout: null };
    const { workspace } = await runner.open(at, order, { forChecks: true });
    this.opened = { site: new WorkspaceSite(runner, workspace), tree: await workspace.git.text(["write-tree"]) };
  }

  private async openSession(): Promise<GitSession> {
    this.store.setUp();
    const session = await openSession(this.store.repository, () => this.scratch);
    refuseOldGit(await session.version());
    return session;
  }

  private runnerIn(session: GitSession): Runner {
    const { planId, target, worktree, concurrency } = this.start;
    const { repository } = session;
    const { emit, received } = this;
    const config = { worktree, queue: { concurrency } };
    const context = { repository, session, config, env: repository.git.env, emit, signal: this.channel.signal };
    return new Runner({ context, planId, target, report: new CheckLog(emit, planId) }, { received });
  }

  /** A command that fails on a full disk says nothing about the commit. */
  private refuseIfFull(output: string): void {
    const least = SAYS_FULL.test(output) ? FULL_BYTES.ifSaid : FULL_BYTES.silent;
    for (const folder of [this.store.repository.gitDir, this.opened?.site.workspace.env["TMPDIR"] ?? []].flat()) {
      const disk = bestEffort(() => fs.statfsSync(folder));
      if (!disk?.blocks || disk.bavail * disk.bsize >= least) continue;
      const hint = "Free some space, then try again.";
      throw new MfcError("IO_ERROR", `The disk that holds ${path.dirname(folder)} is full.`, { hint });
    }
  }
}
