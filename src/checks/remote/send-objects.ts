// The git objects that a worker lacks, as packs.
import path from "node:path";
import { required, unique } from "../../base/collections.js";
import { gitFailure, lineTerminated, type Git } from "../../git/exec/git.js";
import type { Target } from "../../git/refs/target.js";
import type { Checkout } from "../../git/repository.js";
import type { GitSession } from "../../git/session.js";
import { lstat, readText, sha256 } from "../../system/plain-files.js";
import { checkoutRoots } from "../../workspace/supply/supply.js";
import type { Open, Request, Start } from "./protocol.js";
import { sendData, type Sender } from "./send-files.js";

/**
 * Checks often compare with these branches. Other local branches may be somebody's unfinished work, so they are not
 * sent.
 */
const USUAL_BRANCHES = ["refs/heads/main", "refs/heads/master"];

const RECENT_TREES = 8;

type Refs = Record<string, string>;
type Wanting<What> = Extract<Request, { wants: What }>;

export class ObjectSender {
  private readonly submodules = new Map<string, Git>();

  private constructor(
    private readonly session: GitSession,
    private readonly channel: Sender,
    private readonly refs: { branches: Refs; published: Refs },
    private readonly shallow: string,
  ) {}

  static async open(session: GitSession, target: Target, channel: Sender): Promise<ObjectSender> {
    const { git, commonDir } = session.repository;
    const heads = [...USUAL_BRANCHES, target.ref];
    const format = "--format=%(refname) %(objectname)";
    const listed = await git.text(["for-each-ref", format, "refs/tags", "refs/remotes", ...heads]);
    const refs = { branches: {} as Refs, published: {} as Refs };
    for (const [, ref = "", id = ""] of listed.matchAll(/^(.+) (\w+)$/gm)) {
      if (heads.includes(ref)) refs.branches[ref] = id;
      else if (!ref.startsWith("refs/heads/")) refs.published[ref] = id;
    }
    return new ObjectSender(session, channel, refs, readText(path.join(commonDir, "shallow")) ?? "");
  }

  get summary(): Pick<Start, "depthKey" | "publishedKey" | "branches"> {
    const { branches, published } = this.refs;
    const depthKey = sha256(`${this.shallow}${this.session.settings.isPartialClone}`);
    return { depthKey, publishedKey: sha256(JSON.stringify(published)), branches };
  }

  /** From a partial clone, it sends only the objects that are present, and fetches nothing. */
  async sendHistory({ head, base }: Open, { tips, hasPublished }: Wanting<"history">): Promise<void> {
    const { git } = this.session.repository;
    const { refs, shallow } = this;
    const { isPartialClone } = this.session.settings;
    const listing = ["rev-list", "--no-walk", "--missing=allow-any", "--ignore-missing", "--format=%H %T", "--stdin"];
    const known = [...(await git.text(listing, { input: lineTerminated(tips) })).matchAll(/^(\w{40,}) (\w+)$/gm)];
    // By itself git looks only at the trees of the new commits' parents, and would send a failed plan's files again.
    const had = known.flatMap(([, commit = "", tree = ""], at) =>
      isPartialClone || at >= RECENT_TREES ? [commit] : [commit, tree],
    );
    const published = Object.values(refs.published);
    const wanted = [head ?? [], base ?? [], Object.values(refs.branches), hasPublished ? [] : published].flat();
    const revisions = [...wanted, ...[...had, ...(hasPublished ? published : [])].map((id) => `^${id}`)];
    if (isPartialClone) {
      // Only rev-list can skip a missing tree.
      const present = ["rev-list", "--objects", "--no-object-names", "--missing=allow-any", "--stdin"];
      await this.sendPack(git, [], await git.bytes(present, { input: lineTerminated(revisions) }));
    } else {
      await this.sendPack(git, ["--revs", "--thin"], lineTerminated(revisions));
    }
    this.channel.send({ type: "end", ...(!hasPublished && { published: refs.published, shallow }) });
  }

  /** Looks for the submodule's commit in each of the user's worktrees, as a local workspace does. */
  async findSubmodule(source: Checkout | null, { submodule, commit }: Wanting<"submodule">): Promise<void> {
    const roots = unique([source?.root ?? [], checkoutRoots(this.session)].flat());
    const copies = roots.map((root) => path.join(root, submodule)).filter((one) => lstat(path.join(one, ".git")));
    for (const cwd of copies) {
      const git = this.session.repository.git.at({ cwd, gitDir: path.join(cwd, ".git") });
      if ((await git.attempt(["cat-file", "-e", commit])).status !== 0) continue;
      this.submodules.set(submodule, git);
      return this.channel.send({ type: "end", has: "commit" });
    }
    this.channel.send({ type: "end", has: copies.length > 0 ? "other commits" : "nothing" });
  }

  /** Sends exactly these objects. A partial clone first fetches those that it lacks. */
  async sendObjects(request: Wanting<"objects">): Promise<void> {
    await this.sendPack(this.gitOf(request), [], lineTerminated(request.ids));
    this.channel.send({ type: "end" });
  }

  gitOf({ submodule }: { submodule?: string }): Git {
    return submodule === undefined ? this.session.repository.git : required(this.submodules.get(submodule));
  }

  private async sendPack(git: Git, options: string[], input: Buffer | string): Promise<void> {
    const args = ["pack-objects", "--stdout", "--quiet", "--delta-base-offset", ...options];
    const child = git.with({ signal: this.channel.signal }).start(args);
    child.stdin.end(input);
    const [, end] = await Promise.all([sendData(this.channel, child.stdout), child.ended]);
    this.channel.signal.throwIfAborted();
    if (end.status !== 0) throw gitFailure(args, end);
  }
}
