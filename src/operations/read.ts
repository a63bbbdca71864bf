import path from "node:path";
import { getOrCreate, required, unique } from "../base/collections.js";
import { decodeText } from "../base/text.js";
import { findFixable, partialResultOf } from "../engine/fix.js";
import { withTarget } from "../engine/input/make-request.js";
import { recoverBeforeReading } from "../engine/recovery/recover.js";
import type { Context } from "../engine/repo/context.js";
import { argumentPath, invalidPath, pathProblem, repositoryPath, throughLinkProblem } from "../engine/repo/paths.js";
import { currentHashes, readRepoState, type RepoState } from "../engine/repo/state.js";
import { PathConflicts } from "../engine/tree/path-conflicts.js";
import { SourceFiles } from "../engine/tree/source-files.js";
import { DiskView, isDiskFile } from "../git/checkout/disk.js";
import { ignoredAmong } from "../git/checkout/path-status.js";
import { readTarget, type TargetState } from "../git/refs/target.js";
import { MODE } from "../model/entry.js";
import { refusal, type ErrorReport, type Problem } from "../model/errors/errors.js";
import { LIMITS } from "../model/limits.js";
import type { ReadOptions } from "../model/options.js";
import { sha256 } from "../system/files.js";

/** `path` is relative to the repository's root, and `hash` is the hash of the same bytes that `text` or `target` came from. */
export type FileReading = { path: string } & (
  | { kind: "text"; hash: string; text: string }
  | { kind: "link"; hash: string; target: string }
  | { kind: "binary" | "large"; hash: string }
  | { kind: "refused"; error: ErrorReport }
);

async function versionToRead(context: Context, { branch, planId }: ReadOptions): Promise<TargetState> {
  const failed = planId === undefined ? undefined : await findFixable(context, planId);
  const request = await withTarget(context, { branch: branch ?? failed?.requestedBranch, allowPlaceholders: true });
  if (!failed) return readTarget(context.repository, context.session.settings, request.target);
  return { target: request.target, head: (await partialResultOf(request, failed)).commit, checkout: null };
}

/** Reads files as a plan would find them. No link is followed, and an ignored file is refused unless it is tracked. */
export async function readFiles(context: Context, given: string[], options: ReadOptions): Promise<FileReading[]> {
  const paths = given.map((name) => argumentPath(context, name));
  await recoverBeforeReading(context);
  const current = await versionToRead(context, options);
  const conflicts = new PathConflicts(context.session.objects.at(current.head), []);
  const problems = new Map<string, Problem | undefined>();
  for (const file of paths) {
    problems.set(
      file,
      pathProblem(context, file) ?? (await conflicts.routeProblem({ path: file, operation: "modify" })),
    );
  }
  const readable = (): string[] => unique(paths).filter((file) => !problems.get(file));
  const state = await readRepoState(context, current, readable());
  for (const file of readable()) problems.set(file, await whyNotAFile(context, state, file));
  const untracked = readable().filter((file) => isUntracked(state, file));
  const ignored = current.checkout ? await ignoredAmong(current.checkout, untracked) : new Set<string>();
  for (const file of untracked) if (ignored.has(file)) problems.set(file, ignoredFile(file));

  const readings = new Map<string, Promise<FileReading>>();
  const read = async (file: string): Promise<FileReading> => {
    const problem = problems.get(file);
    return problem ? refused(file, problem) : readOne(context, state, file, options.maxBytes ?? LIMITS.fileBytes);
  };
  return Promise.all(paths.map((file) => getOrCreate(readings, file, () => read(file))));
}

function isUntracked({ statuses }: RepoState, file: string): boolean {
  const state = statuses.get(file);
  return state !== undefined && !state.head && !state.index;
}

function refused(file: string, problem: Problem): FileReading {
  return { path: file, kind: "refused", error: refusal([problem]).report() };
}

function ignoredFile(file: string): Problem {
  const hint = "Ignored files often hold secrets, so mfc does not hand them out.";
  return { code: "PROTECTED_PATH", file, message: `${file} is ignored by git.`, hint };
}

/** Returns a problem if the path is not a file of this repository. */
async function whyNotAFile({ session }: Context, state: RepoState, file: string): Promise<Problem | undefined> {
  const missing: Problem = { code: "FILE_MISSING", file, message: `There is no file ${file}.` };
  const other: Problem = { code: "NOT_A_FILE", file, message: `${file} is a folder, or otherwise not a file.` };
  const status = state.statuses.get(file);
  if (!status || status.sparse) {
    const entry = await state.head.entry(file);
    if (!entry) return (await state.head.treeId(file)) === null ? missing : other;
    return entry.mode === MODE.submodule ? other : undefined;
  }
  const { disk, separateRepository } = status;
  if (disk.kind === "blocked" && disk.isLink) {
    return throughLinkProblem(file, disk.by);
  }
  if (separateRepository !== undefined) return invalidPath(file, `is inside the repository ${separateRepository}`);
  if (!isDiskFile(disk)) return disk.kind === "absent" || disk.kind === "blocked" ? missing : other;
  // Where the file system ignores case, refuse a name in the wrong case. A hash recorded under it would guard nothing.
  const view = new DiskView(required(state.checkout?.root), session.repository.objectFormat);
  const isAlias = session.settings.isOn("core.ignorecase") && isUntracked(state, file) && !view.isSpelledExactly(file);
  return isAlias ? missing : undefined;
}

async function readOne(context: Context, state: RepoState, file: string, maxBytes: number): Promise<FileReading> {
  const large = async (): Promise<FileReading> => {
    return { path: file, kind: "large", hash: required((await currentHashes(state, [file])).get(file) ?? undefined) };
  };
  const sources = new SourceFiles(context, state);
  const disk = state.statuses.get(file)?.disk;
  const isOnDisk = disk !== undefined && isDiskFile(disk);
  if (!isOnDisk) await sources.prepare([file]);
  if (sources.isTooLarge(file) || (isOnDisk && disk.kind === "file" && disk.size > maxBytes)) return large();
  const { bytes, mode } = isOnDisk
    ? required(sources.onDisk(file))
    : sources.committed(file, required((await state.head.entry(file)) ?? undefined));

  const hash = sha256(bytes);
  if (mode === MODE.link) {
    const target = bytes.toString();
    const place = repositoryPath(context.root, path.resolve(context.root, path.dirname(file), target));
    const leaves = place !== "." && pathProblem(context, place) !== undefined;
    if (leaves) return refused(file, invalidPath(file, "is a link that leads out of the repository's files"));
    return { path: file, kind: "link", hash, target };
  }
  if (bytes.length > maxBytes) return large();
  const { text } = decodeText(bytes);
  return text.includes("\0") ? { path: file, kind: "binary", hash } : { path: file, kind: "text", hash, text };
}
