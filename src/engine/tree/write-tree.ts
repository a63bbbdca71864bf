import { Converter, isAttributesFile } from "../../git/objects/filters.js";
import { emptyTree } from "../../git/objects/diff.js";
import { buildTree } from "../../git/objects/build-tree.js";
import type { Snapshot } from "../../git/objects/snapshot.js";
import { required } from "../../base/collections.js";
import { MODE, sameEntry, type Entry } from "../../model/entry.js";
import { refusal } from "../../model/errors/errors.js";
import type { FileChange } from "../../model/plan.js";
import { sha256 } from "../../system/files.js";
import { isDiskFile } from "../../git/checkout/disk.js";
import type { Context } from "../repo/context.js";
import { isVersion, type ResolvedFiles } from "./resolved-files.js";
import type { RepoState } from "../repo/state.js";
import type { Preflight } from "./preflight.js";

/** The plan's result as git objects. */
export interface Written {
  state: RepoState;
  resolved: ResolvedFiles;
  entries: Map<string, Entry | null>;
  tree: string;
}

export async function treeOf(context: Context, commit: Snapshot): Promise<string> {
  return (await commit.treeId("")) ?? emptyTree(context.repository);
}

/** Stores the draft's files and trees. Gives `undefined` if the plan changes nothing. */
export async function write(context: Context, state: Preflight, resolved: ResolvedFiles): Promise<Written | undefined> {
  const { session } = context;
  const planned = new Map<string, Buffer | null>();
  for (const [path, { result }] of resolved) {
    if (!isAttributesFile(path)) continue;
    planned.set(path, isVersion(result) ? result.bytes : result && (await session.objects.reader.read(result.id)));
  }
  const converter = new Converter(session, { planned, checkout: state.site.checkout, snapshot: state.base });
  const texts = new Map(state.steps.map(({ change }) => [change.path, textsOf(change)]));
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
  return { state, resolved, entries, tree: await buildTree(await session.objects.writer(), state.base, changed) };
}

function textsOf({ content, edits = [], patch = [] }: FileChange): string[] {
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
