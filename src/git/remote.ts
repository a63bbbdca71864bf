import { MfcError } from "../model/errors/errors.js";
import type { Git } from "./exec/git.js";
import { isAncestor } from "./refs/refs.js";
import type { GitSettings } from "./settings.js";

/** A branch on a remote, by its full name. */
interface RemoteBranch {
  remote: string;
  ref: string;
}

export const QUIET_FETCH = ["fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules"];

export function refuseUnknownRemote(settings: GitSettings, remote: string): void {
  if (settings.get(`remote.${remote}.url`) !== undefined) return;
  const known = settings.matching(/^remote\..+\.url$/).map(([key]) => key.slice("remote.".length, -".url".length));
  const hint = known.length > 0 ? `The remotes are: ${known.join(", ")}.` : "Add it with `git remote add`.";
  throw new MfcError("UNKNOWN_REMOTE", `There is no remote named ${remote}.`, { hint });
}

export function pushUrl(git: Git, remote: string): Promise<string> {
  return git.text(["remote", "get-url", "--push", "--", remote]);
}

export function trackingRef(remote: string, branch: string): string {
  return `refs/remotes/${remote}/${branch}`;
}

/** The commits of those of `refs` that the remote has, with their history fetched. No ref changes here. */
export async function fetchTips(git: Git, remote: string, refs: string[]): Promise<Map<string, string>> {
  const ask = async (args: string[]): Promise<string> => {
    const { status, stdout, stderr } = await git.attempt(args);
    if (status === 0) return stdout.toString();
    const hint = "Check the network and your access with `git fetch`, then try again.";
    const said = stderr.trim() || "it did not answer in time";
    throw new MfcError("REMOTE_UNREACHABLE", `Could not read from ${remote}: ${said}`, { hint });
  };
  const lines = (await ask(["ls-remote", "--", remote, ...refs])).split("\n").map((line) => line.split("\t"));
  const tips = new Map(lines.flatMap(([tip = "", ref = ""]) => (refs.includes(ref) ? [[ref, tip] as const] : [])));
  // Fetch commit ids and not names, because a branch may move or be deleted between the two calls.
  if (tips.size > 0) await ask([...QUIET_FETCH, "--refmap=", "--", remote, ...new Set(tips.values())]);
  return tips;
}

/** `null` if the remote has no such branch. */
export async function fetchTip(git: Git, { remote, ref }: RemoteBranch): Promise<string | null> {
  return (await fetchTips(git, remote, [ref])).get(ref) ?? null;
}

/** Whether pushing a child of `head` would publish commits that the remote does not have. */
export async function hasUnpushed(git: Git, remote: string, head: string | null, tip: string | null): Promise<boolean> {
  if (head === null) return false;
  if (tip !== null) return !(await isAncestor(git, head, tip));
  return (await git.text(["rev-list", "-n", "1", head, "--not", `--remotes=${remote}`])) !== "";
}

export async function remoteHas(git: Git, branch: RemoteBranch, commit: string): Promise<boolean> {
  const tip = await fetchTip(git, branch);
  return tip !== null && isAncestor(git, commit, tip);
}

interface Push {
  commit: string;
  /** Where the remote's branch must still stand. */
  expected: string | null;
  /** The branch is a pull request's, so `commit` may replace `expected`, and no journal waits for the answer. */
  forRequest?: boolean;
}

/**
 * Pushes without the pre-push hook. Returns false if the branch is no longer at `expected`, because somebody else
 * pushed first. Throws REMOTE_UNREACHABLE only if the remote may have accepted the commit, or may still do so.
 */
export async function push(git: Git, branch: RemoteBranch, { expected, commit, forRequest }: Push): Promise<boolean> {
  const { remote, ref } = branch;
  const lease = forRequest ? [`--force-with-lease=${ref}:${expected ?? ""}`] : [];
  const flags = ["--quiet", "--no-follow-tags", "--no-recurse-submodules", "--no-verify", ...lease];
  const pusher = git.with({ hooks: true, settings: [`remote.${remote}.mirror=false`] });
  const { status, stderr } = await pusher.attempt(["push", ...flags, "--", remote, `${commit}:${ref}`]);
  if (status === 0) return true;

  const undecided = (): never => {
    const message = `The push to ${remote} broke off before its answer came. ${stderr.trim()}`.trim();
    const hint = `Run ${forRequest ? "the same command again" : "`git mfc recover`"} once it can be reached.`;
    throw new MfcError("REMOTE_UNREACHABLE", message, { hint });
  };
  // A push can fail here although the remote has accepted it, so ask the remote.
  const asker = git.with({ signal: undefined });
  const tip = await fetchTip(asker, branch).catch(undecided);
  if (tip !== null && (await isAncestor(asker, commit, tip))) return true;
  if (tip !== expected) return false;
  if (status === null || /hung up|unexpected disconnect|remote failure/.test(stderr)) undecided();
  const said = stderr.replace(/^(remote:( error:)?|To \S+|error: failed to push.*)[ \t]*\n/gm, "").trim();
  const hint = forRequest
    ? "Fix what it reports, and run the same command again."
    : "If the branch is protected, open a pull request for a worktree's work with `git mfc land --pr`. Otherwise fix what it reports.";
  throw new MfcError("PUSH_REJECTED", `The push to ${remote} was rejected: ${said}`, { hint });
}
