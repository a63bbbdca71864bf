import { required } from "../../base/collections.js";
import { isDiskFile } from "../../git/checkout/disk.js";
import type { PathStatuses } from "../../git/checkout/path-status.js";
import { buildTree } from "../../git/objects/build-tree.js";
import { Converter, isAttributesFile } from "../../git/objects/filters.js";
import { MODE, sameEntry, type Entry } from "../../model/entry.js";
import { refusal } from "../../model/errors/errors.js";
import type { FileChange } from "../../model/plan.js";
import type { ResolvedConflict } from "../../model/results.js";
import { sha256 } from "../../system/files.js";
import type { Base } from "../repo/base.js";
import type { Context } from "../repo/context.js";
import type { RepoState } from "../repo/state.js";
import type { Preflight } from "./preflight.js";
import { isVersion, type ResolvedFiles } from "./resolved-files.js";

/** A plan's result as git objects, with what it was made from. */
export interface PlannedTree {
  base: Base;
  /** What the checkout held at the plan's paths. */
  statuses: PathStatuses;
  resolved: ResolvedFiles;
  resolvedConflicts?: ResolvedConflict[];
  entries: Map<string, Entry | null>;
  tree: string;
}

/** Stores the files and their trees. Returns `undefined` if the plan changes nothing. */
export async function writeTree(
  context: Context,
  state: Preflight,
  resolved: ResolvedFiles,
): Promise<Pick<PlannedTree, "entries" | "tree"> | undefined> {
  const { session } = context;
  const planned = new Map<string, Buffer | null>();
  for (const [path, { result }] of resolved) {
    if (!isAttributesFile(path)) continue;
    planned.set(path, isVersion(result) ? result.bytes : result && (await session.objects.reader.read(result.id)));
  }
  const converter = new Converter(session, { planned, checkout: state.checkout, snapshot: state.base });
  const texts = new Map(state.steps.map(({ change }) => [change.path, writtenTexts(change)]));
  const files = [...resolved].flatMap(([path, { result, previous, isStored = false }]) => {
    if (!isVersion(result)) return [];
    const isLiteral = isStored || result.mode === MODE.link;
    return { path, bytes: result.bytes, isLiteral, previous, texts: texts.get(path) ?? [] };
  });
  const ids = await converter.toBlobs(files);
  const idOf = new Map(files.map((file, index) => [file.path, required(ids[index])]));

  const entries = new Map<string, Entry | null>();
  const changed: [string, Entry | null][] = [];
  for (const [path, { result }] of resolved) {
    const entry = isVersion(result) ? { mode: result.mode, id: required(idOf.get(path)) } : result;
    entries.set(path, entry);
    if (!sameEntry(entry, await state.base.entry(path))) changed.push([path, entry]);
  }
  if (changed.length === 0) return refuseUncommittable(state, resolved);
  return { entries, tree: await buildTree(await session.objects.writer(), state.base, changed) };
}

function writtenTexts({ content, edits = [], patch = [] }: FileChange): string[] {
  return [content, ...edits.map((edit) => edit.replace), ...[patch].flat()].filter((text) => typeof text === "string");
}

/** A plan that only changes uncommitted text has no commit to land with, and must not claim to be done. */
function refuseUncommittable(state: RepoState, resolved: ResolvedFiles): undefined {
  for (const [file, { local }] of resolved) {
    const status = state.statuses.get(file);
    if (!local || !status?.edited || !isDiskFile(status.disk) || status.disk.hash === sha256(local.version.bytes))
      continue;
    const message = `The plan changes only your uncommitted edits to ${file}, so there is nothing to commit.`;
    throw refusal([{ code: "DIRTY_CONFLICT", file, message, hint: "Edit the file directly, or use `git restore`." }]);
  }
  return undefined;
}
