// Caches each worktree's summary until something that it depends on changes. Finding that out takes one `git status`.

import path from "node:path";
import { mainCheckout, type Context } from "../../engine/repo/context.js";
import { CONFIG_FILE } from "../../formats/settings/config-document.js";
import { parseStatus, STATUS_ARGUMENTS } from "../../git/checkout/porcelain-status.js";
import { refuseOperationInProgress } from "../../git/refs/target.js";
import type { Checkout } from "../../git/repository.js";
import { versionOf, versionsOf } from "../../git/uncommitted-files.js";
import { MODE } from "../../model/entry.js";
import type { StatusOptions } from "../../model/work-options.js";
import { Cache } from "../../store/cache.js";
import { sha256 } from "../../system/plain-files.js";
import { openNotes } from "../notes.js";
import type { Overview } from "../targets/overview.js";
import { summariseWork, type WorkSummary } from "./summary.js";

const FORMAT = 3;
/** The files in a worktree's git folder that say where its work began, and which files are not work. */
const OWN_FILES = ["logs/HEAD", "mfc-supplied.json", "mfc-id"];

interface Remembered {
  key: string;
  summary: WorkSummary;
}

export class RememberedSummaries {
  private readonly cache: Cache<Map<string, Remembered>>;
  private readonly earlier: Map<string, Remembered>;
  private readonly current = new Map<string, Remembered>();
  private readonly shared: string;
  private hasNews = false;

  constructor(
    private readonly context: Context,
    private readonly overview: Overview,
    private readonly options: StatusOptions,
  ) {
    const { stateDir } = context.repository;
    this.cache = new Cache(stateDir, "worktrees", FORMAT);
    this.earlier = this.cache.read() ?? new Map<string, Remembered>();
    const { local, remote, records, configured, defaultName, inWorktrees, proposals } = overview;
    const branches = [...local].map(([name, { upstream }]) => [name, upstream]);
    const rules = versionOf(path.join(mainCheckout(context)?.root ?? stateDir, CONFIG_FILE));
    const facts = [
      branches,
      [...remote],
      records,
      proposals.map(({ id, pushed, number, answer }) => [id, pushed, number, answer?.merged?.commit]),
      configured,
      defaultName,
      [...inWorktrees],
      openNotes(context.repository),
    ];
    this.shared = sha256(JSON.stringify([facts, rules, options.branch]));
  }

  async summary(checkout: Checkout): Promise<WorkSummary> {
    const { context, overview, options } = this;
    const look = options.diffOf === undefined ? await this.lookAt(checkout) : undefined;
    const tipsOf = ({ dependsOn = [] }: WorkSummary): string =>
      dependsOn.map((name) => overview.local.get(name)?.tip).join();
    const known = this.earlier.get(checkout.gitDir);
    if (look !== undefined && known && known.key === look + tipsOf(known.summary)) {
      this.current.set(checkout.gitDir, known);
      return known.summary;
    }
    const summary = await summariseWork(context, overview, checkout, options);
    // Cache the summary only if nothing changed while it was made, since such a file may change back.
    if (look !== undefined && summary.dependsOn && look === (await this.lookAt(checkout))) {
      this.current.set(checkout.gitDir, { key: look + tipsOf(summary), summary });
      this.hasNews = true;
    }
    return summary;
  }

  save(): void {
    if (this.hasNews) this.cache.write(this.current);
  }

  /** A hash of the checkout's state, or `undefined` if its summary must not be cached. */
  private async lookAt(checkout: Checkout): Promise<string | undefined> {
    const { root, gitDir, git } = checkout;
    const isIdle = await refuseOperationInProgress(checkout, this.context.session.settings).then(
      () => true,
      () => false,
    );
    const { status, stdout } = await git.withSettings("core.preloadIndex=false").attempt(STATUS_ARGUMENTS);
    const found = parseStatus(stdout.toString());
    // Git says that a submodule has moved, but not where to.
    if (!isIdle || status !== 0 || found.paths.some(({ tracked }) => tracked?.mode === MODE.submodule))
      return undefined;
    const own = OWN_FILES.map((file) => versionOf(path.join(gitDir, file)));
    return sha256(JSON.stringify([this.shared, root, stdout.toString(), [...versionsOf(root, found)], own]));
  }
}
