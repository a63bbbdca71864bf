import path from "node:path";
import { findCompanions } from "../../analysis/impact/companions.js";
import {
  buildCorpus,
  openCorpus,
  withoutGenerated,
  type Corpus,
  type StoredCorpus,
} from "../../analysis/impact/corpus.js";
import { NO_FACTS } from "../../analysis/impact/facts.js";
import { isSkippedPath } from "../../analysis/impact/file-kinds.js";
import { timelineOf, type PastCommit } from "../../analysis/impact/past-commits.js";
import { rankFiles } from "../../analysis/impact/rank.js";
import type { Git } from "../../git/exec/git.js";
import { listFiles } from "../../git/objects/bulk-read.js";
import { resolveCommit } from "../../git/refs/refs.js";
import { unique } from "../../base/collections.js";
import { MfcError, refuseIfAny, type Problem } from "../../model/errors/errors.js";
import type { ImpactResult } from "../../model/impact.js";
import { isWithin } from "../../base/paths.js";
import { nearestWord } from "../../model/errors/validate.js";
import { pathFault } from "../../plan/path-rules.js";
import { Cache } from "../../store/cache.js";
import { lstat, readText } from "../../system/files.js";
import type { Context } from "../repo/context.js";
import { loadFacts, loadHistory } from "./load.js";
import { argumentPath, invalidPath } from "../repo/paths.js";

interface ImpactRequest {
  text: string;
  /** Files known to change, relative to the current folder. They are left out of the answer. */
  touch?: string[];
  limit?: number;
  /** Default: HEAD. `null` is a branch with no commit yet. */
  commit?: string | null;
}

const DEFAULT_LIMIT = 20;
const MOST_WARNINGS = 3;
/** Raise it with any change to what `FileFacts`, `PastCommit` or `StoredCorpus` hold, or to how terms are made. */
const CACHE_FORMAT = 3;

function cacheOf<Value>(context: Context, name: string): Cache<Value> {
  return new Cache(context.repository.stateDir, name, CACHE_FORMAT);
}

function gitOf({ repository, signal }: Context): Git {
  return repository.git.with({ signal });
}

function historyOf(context: Context, commit: string): Promise<PastCommit[]> {
  return loadHistory(gitOf(context), commit, cacheOf(context, "impact-history"));
}

/** A file that is only on disk so far is accepted: its name and folder still tell something. */
function touchProblems(context: Context, file: string, committed: string[]): Problem[] {
  if (committed.includes(file)) return [];
  const fault = pathFault(file);
  if (fault !== undefined) return [invalidPath(file, fault, "Name a file inside the checkout.")];
  const onDisk = context.repository.checkout ? lstat(path.join(context.root, file)) : undefined;
  if (onDisk?.isDirectory() || committed.some((other) => isWithin(other, file))) {
    return [{ code: "NOT_A_FILE", file, message: `${file} is a folder.`, hint: "Name the files in it that change." }];
  }
  if (onDisk) return [];
  const near = nearestWord(file, committed);
  const hint = near === undefined ? "Name a file that exists and will change." : `Did you mean ${near}?`;
  return [{ code: "FILE_MISSING", file, message: `There is no file ${file}.`, hint }];
}

async function chooseCommit(git: Git, given: string | null | undefined): Promise<string | null> {
  const commit = given === null ? null : await resolveCommit(git, given ?? "HEAD");
  if (commit !== null || typeof given !== "string") return commit;
  throw new MfcError("UNKNOWN_COMMIT", `There is no commit ${given}.`, { hint: "Fetch it, or name another." });
}

async function corpusOf(context: Context, commit: string | null, touch: string[]): Promise<StoredCorpus> {
  const cache = cacheOf<{ key: string; corpus: StoredCorpus }>(context, "impact-corpus");
  // Deepening a shallow clone gives the same commit a longer past.
  const key = `${commit} ${readText(path.join(context.repository.commonDir, "shallow")) ?? ""}`;
  const holdsTouched = ({ files }: StoredCorpus): boolean => {
    const held = new Set(files.map((file) => file.path));
    return touch.every((file) => held.has(file));
  };
  const cached = cache.read();
  if (cached?.key === key && holdsTouched(cached.corpus)) return cached.corpus;

  const git = gitOf(context);
  const listed = commit === null ? [] : await listFiles(git, commit);
  const committed = listed.map((file) => file.path);
  refuseIfAny(touch.flatMap((file) => touchProblems(context, file, committed)));
  if (commit === null) return buildCorpus([], []);
  const [history, known] = await Promise.all([
    historyOf(context, commit),
    loadFacts(git, commit, listed, cacheOf(context, "impact-files")),
  ]);
  context.signal?.throwIfAborted();
  const files = withoutGenerated(known);
  const ranked = new Set(files.map((file) => file.path));
  // A touched file that is new, binary or generated is added for this call only, so the result is not cached.
  const added = touch.filter((file) => !ranked.has(file)).map((file) => ({ path: file, facts: NO_FACTS }));
  const corpus = buildCorpus([...files, ...added], history);
  if (added.length === 0) cache.write({ key, corpus });
  return corpus;
}

/** The files of a commit that a change is most likely to touch, best first. */
export async function rankImpact(context: Context, request: ImpactRequest): Promise<ImpactResult> {
  const { text, limit = DEFAULT_LIMIT } = request;
  const touch = unique((request.touch ?? []).map((name) => argumentPath(context, name)));
  if (typeof text !== "string" || (text.trim() === "" && touch.length === 0)) {
    const hint = 'Describe the change, as in "add an expiry date to sessions", or name a file that it touches.';
    throw new MfcError("USAGE", "There is no text to rank files by.", { hint });
  }
  const commit = await chooseCommit(gitOf(context), request.commit);
  const corpus = await corpusOf(context, commit, touch);
  return { files: rankFiles(openCorpus(corpus), { text, touch }, limit) };
}

/**
 * The ranker's data for a commit, and those of `touched` that the commit has. These are included even if they are
 * binary or generated.
 */
export async function readCorpus(
  context: Context,
  commit: string | null,
  touched: string[],
): Promise<[Corpus, string[]]> {
  const entries = await Promise.all(touched.map((file) => context.session.objects.at(commit).entry(file)));
  const touch = touched.filter((_, index) => entries[index]);
  return [openCorpus(await corpusOf(context, commit, touch)), touch];
}

/** As `rankImpact`, for the files of a plan or a task: `planned` are repository paths, and may not exist yet. */
export async function rankNear(
  context: Context,
  commit: string | null,
  text: string,
  planned: string[],
  limit: number,
): Promise<ImpactResult["files"]> {
  const [corpus, touch] = await readCorpus(context, commit, planned);
  return rankFiles(corpus, { text, touch }, limit);
}

/** Warnings about files that nearly always change with the planned ones. Reads history only, never a file's text. */
export async function forgottenFiles(
  context: Context,
  commit: string | null,
  plannedPaths: string[],
): Promise<string[]> {
  if (commit === null || plannedPaths.length === 0) return [];
  const [history, listed] = await Promise.all([historyOf(context, commit), listFiles(gitOf(context), commit)]);
  const paths = listed.map((file) => file.path).filter((file) => !isSkippedPath(file));
  const isPlanned = new Set(plannedPaths);
  const planned = paths.flatMap((file, index) => (isPlanned.has(file) ? index : []));
  return findCompanions(timelineOf(history, paths), planned)
    .slice(0, MOST_WARNINGS)
    .map(({ file, planned: source, together, outOf }) => {
      const habit = `changed together with ${paths[source]} in ${together} of ${outOf} commits`;
      return `${paths[file]} is not in the plan, but ${habit}`;
    });
}
