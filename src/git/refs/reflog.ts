import path from "node:path";
import { lstat, readText, tolerate } from "../../system/plain-files.js";
import { Git } from "../exec/git.js";
import type { Checkout, GitRepository } from "../repository.js";

export interface ReflogEntry {
  /** Where the ref stood afterwards. */
  commit: string;
  /** In seconds. */
  time: number;
  message: string;
}

/** The entries of a ref, or of a checkout's HEAD, newest first. A ref that is gone, or that keeps no log, has none. */
export async function readReflog({ commonDir, git }: GitRepository, of: string | Checkout): Promise<ReflogEntry[]> {
  const [ref, place] = typeof of === "string" ? [of, { gitDir: commonDir, git }] : ["HEAD", of];
  if (lstat(path.join(commonDir, "reftable"))) return reflogFromGit(place.git, ref);
  // The file is read directly, because a landing reads about six reflogs, and starting git for each would take a tenth
  // of its time.
  const text = tolerate(["EISDIR"], () => readText(path.join(place.gitDir, "logs", ref))) ?? "";
  return Array.from(text.matchAll(/^\w+ (?!0+ )(\w+) [^\t\n]*> (\d+) [+-]\d+\t?([^\n]*)$/gm), (match) => {
    const [, commit = "", time, message = ""] = match;
    return { commit, time: Number(time), message };
  }).toReversed();
}

/** The entries of every branch, each with the branch's short name. */
export function readAllReflogs(git: Git): Promise<(ReflogEntry & { branch: string })[]> {
  return reflogFromGit(git, "--branches");
}

async function reflogFromGit(git: Git, refs: string): Promise<(ReflogEntry & { branch: string })[]> {
  const format = ["-z", "--no-show-signature", "--no-notes", "--date=unix", "--format=%H %gd %gs"];
  const { stdout } = await git.attempt(["log", "--walk-reflogs", ...format, refs, "--"]);
  return Array.from(stdout.toString().matchAll(/(\w+) (\S+)@\{(\d+)\} ([^\0]*)\0/g), (match) => {
    const [, commit = "", branch = "", time, message = ""] = match;
    return { branch, commit, time: Number(time), message };
  });
}

/** If this entry created the branch: its start point, as the user spelled it. */
export function createdFrom(entry: ReflogEntry | undefined): string | undefined {
  return /^branch: Created from (.+)$/.exec(entry?.message ?? "")?.[1];
}

export function formerNames(reflog: ReflogEntry[]): string[] {
  return reflog.flatMap(({ message }) => /^branch: renamed refs\/heads\/(\S+) to /i.exec(message)?.[1] ?? []);
}

/** The branches, or commits, between which this entry of HEAD switched. */
export function switchOf({ message }: ReflogEntry): { from: string; to: string } | undefined {
  const [, from, to] = /^checkout: moving from (\S+) to (\S+)$/.exec(message) ?? [];
  return from === undefined || to === undefined ? undefined : { from, to };
}

const SOURCE_MOVE = "mfc: landed as plan ";

/** What the reflog of a source says when it moves to the commit that its work landed as. */
export function sourceMoveMessage(planId: string): string {
  return SOURCE_MOVE + planId;
}

export function landedAsPlan({ message }: ReflogEntry): string | undefined {
  return message.startsWith(SOURCE_MOVE) ? message.slice(SOURCE_MOVE.length) : undefined;
}

/** Whether the entry created its commit, and did not just move the ref to an existing one. */
export function madeItsCommit(entry: ReflogEntry): boolean {
  const writes =
    /^(commit|cherry-pick|revert|am:|mfc:|[^:]*(\((pick|reword|edit|fixup|squash|continue)\)|: Merge made))/;
  return writes.test(entry.message) && landedAsPlan(entry) === undefined;
}

/** For each commit that an amend or a fixup wrote, the commit that it replaced. */
export function amendments(...reflogs: ReflogEntry[][]): Map<string, string> {
  return new Map(
    reflogs.flatMap((reflog) =>
      reflog.flatMap(({ commit, message }, at) => {
        const { commit: replaced, message: earlier = "" } = reflog[at + 1] ?? {};
        const isAmend = /^(commit \(amend\)|rebase[^:]*\((fixup|squash)\)):/.test(message);
        // A reword first steps onto the commit, or picks it, and then amends that.
        const isReword = /^rebase[^:]*\(reword\):/.test(message) && /: fast-forward$|\(reword\):/.test(earlier);
        return replaced !== undefined && replaced !== commit && (isAmend || isReword) ? [[commit, replaced]] : [];
      }),
    ),
  );
}

/** The commits that `commit` has replaced, the latest first. */
export function replacedBy(amended: Map<string, string>, commit: string): string[] {
  const found = new Set([commit]);
  for (const one of found) found.add(amended.get(one) ?? one);
  return [...found].slice(1);
}
