import type { GitSession } from "../session.js";
import { currentBranch } from "./refs.js";
import { branchTarget, type Target } from "./target.js";

export interface Branch {
  tip: string;
  /** The full name of the ref that it follows. */
  upstream: string | undefined;
}

export interface BranchList {
  /** By short name. */
  local: Map<string, Branch>;
  /** The commit of each remote-tracking branch, by full name. */
  remote: Map<string, string>;
  /** Absent where nothing says which branch that is. */
  defaultName: string | undefined;
}

export async function listBranches({ repository, settings }: GitSession): Promise<BranchList> {
  const format = "--format=%(refname) %(objectname) %(upstream) %(symref)";
  const listed = await repository.git.text(["for-each-ref", format, "refs/heads/", "refs/remotes/"]);
  const local = new Map<string, Branch>();
  const remote = new Map<string, string>();
  const remoteHeads: string[] = [];
  for (const [ref = "", tip = "", upstream, symref] of listed.split("\n").map((line) => line.split(" "))) {
    if (ref === "refs/remotes/origin/HEAD" && symref) remoteHeads.unshift(symref);
    else if (ref.startsWith("refs/remotes/") && symref) remoteHeads.push(symref);
    else if (ref.startsWith("refs/remotes/")) remote.set(ref, tip);
    else if (ref !== "" && !symref) local.set(branchTarget(ref).name, { tip, upstream: upstream || undefined });
  }
  const bareHead = settings.isOn("core.bare") ? await currentBranch(repository, repository.commonDir) : null;
  const candidates = [
    ...remoteHeads.map((ref) => localNameOf(ref)),
    bareHead === null ? undefined : branchTarget(bareHead).name,
    settings.get("init.defaultbranch"),
    "main",
    "master",
    "trunk",
  ];
  return { local, remote, defaultName: candidates.find((name) => name !== undefined && local.has(name)) };
}

/** The name that a remote-tracking branch has here, or would have. */
export function localNameOf(remoteRef: string): string {
  return remoteRef.replace(/^refs\/remotes\/[^/]+\//, "");
}

export function namedTarget(name: string): Target {
  return branchTarget(`refs/heads/${name}`);
}
