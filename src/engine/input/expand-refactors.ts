import fs from "node:fs";
import path from "node:path";
import { analyse } from "../../analysis/analyse.js";
import type { RefactoredFile } from "../../analysis/refactor/refactor.js";
import { decodeText, encodeText, toLf } from "../../base/text.js";
import { viewOfWorkspace } from "../../checks/types/compiler-files.js";
import { DiskView } from "../../git/checkout/disk.js";
import { readTarget, type Target } from "../../git/refs/target.js";
import { MODE } from "../../model/entry.js";
import { refusal, refuseIfAny } from "../../model/errors/errors.js";
import { filesOfInput, lacksContent, type FileChange, type PlanInput, type Refactor } from "../../model/plan.js";
import { lineEndingsOf } from "../../plan/edit/line-endings.js";
import type { Version } from "../../plan/edit/transform.js";
import { pathFault } from "../../plan/path-rules.js";
import { lstat } from "../../system/files.js";
import { blobIdIn } from "../repo/blob-patch.js";
import { preview } from "../repo/compiler-view.js";
import type { ConfiguredContext } from "../repo/context.js";
import { invalidPath, repositoryPath, withRepositoryPaths } from "../repo/paths.js";
import { withWorkspace } from "../repo/with-workspace.js";

/** Turns a plan's refactors into ordinary changes. They see the target's commit with the plan's own files applied. */
export async function expandRefactors(
  context: ConfiguredContext,
  target: Target,
  { refactors: given = [], phases, ...input }: PlanInput,
): Promise<{ input: PlanInput; warnings: string[] }> {
  const { repository, session, root } = context;
  const refactors = given.map((step) => withCheckedPaths(root, step));
  const planned = filesOfInput({ ...input, phases }).map((file) =>
    atOldPath(withRepositoryPaths(root, file), refactors),
  );
  for (const file of planned) [file.path, file.from ?? file.path].forEach((name) => checkedPath(root, name));
  const current = await readTarget(repository, session.settings, target);
  const source = current.checkout ?? repository.checkout;
  return withWorkspace(context, { head: current.head, source, copiesDependencies: false }, async (worktree) => {
    const disk = new DiskView(worktree.root, repository.objectFormat);
    const read = (file: string): Version | undefined => {
      const place = path.join(worktree.root, file);
      return !disk.approach(file) && lstat(place)?.isFile()
        ? { bytes: fs.readFileSync(place), mode: MODE.file }
        : undefined;
    };
    const { texts, misfits } = preview(planned, read, blobIdIn(context), () => true);
    refuseIfAny(misfits.flatMap((misfit) => misfit.problems));
    const spec = { ...(await viewOfWorkspace(worktree, source)), overrides: texts };
    const { files, warnings } = await analyse("refactor", { spec, refactors }, context);

    const changes = new Map(planned.map((file) => [file.path, file]));
    const merged = files.map((file) => {
      const own = changes.get(file.from);
      changes.delete(file.from);
      return toChange(file, own, read(own?.from ?? file.from));
    });
    const untouched = planned.filter((file) => changes.has(file.path));
    // The new texts were worked out from this commit, so a file that changes after it is stale.
    return {
      input: { ...input, base: input.base ?? current.head ?? undefined, files: [...untouched, ...merged] },
      warnings,
    };
  });
}

function checkedPath(root: string, given: string): string {
  const file = repositoryPath(root, given);
  const fault = pathFault(file);
  if (fault !== undefined) throw refusal([invalidPath(file, fault)]);
  return file;
}

function withCheckedPaths(root: string, step: Refactor): Refactor {
  const checked = (given: string): string => checkedPath(root, given.replaceAll("\\", "/").replace(/(?<=.)\/$/, ""));
  return step.kind === "move-file"
    ? { ...step, from: checked(step.from), to: checked(step.to) }
    : { ...step, file: checked(step.file) };
}

/** A plan may edit a file under the path that one of its refactors will move it to. */
function atOldPath(file: FileChange, refactors: Refactor[]): FileChange {
  const moves = refactors.filter((step) => step.kind === "move-file");
  const move = moves.some(({ from }) => from === file.path) ? undefined : moves.find(({ to }) => to === file.path);
  return move && file.operation === "modify" ? { ...file, path: move.from } : file;
}

function toChange(file: RefactoredFile, own: FileChange | undefined, old: Version | undefined): FileChange {
  const start = own ?? { path: file.from, operation: "modify", reason: file.reason };
  const moves = start.operation === "modify" && file.path !== file.from;
  const placed: FileChange = { ...start, path: file.path, ...(moves && { operation: "rename", from: file.from }) };
  if (own && lacksContent(own) && (moves || file.text !== undefined)) {
    const message = `${own.path} has no content yet, and a refactor changes it too.`;
    throw refusal([
      { code: "INVALID_PLAN", file: own.path, message, hint: "Land the refactor first, as a plan of its own." },
    ]);
  }
  if (file.text === undefined) return placed;

  const { content: _content, contentBase64: _base64, edits: _edits, patch: _patch, ...rest } = placed;
  // The hash still guards the file, but this text was not written from the user's uncommitted edits.
  const change = { ...rest, ...(rest.expectedHash !== undefined && { hashRecorded: true }) };
  const decoded = old && decodeText(old.bytes);
  if (decoded?.encoding === "bytes")
    return { ...change, contentBase64: encodeText({ ...decoded, text: file.text }).toString("base64") };
  // If the file has CRLF throughout, the text is given with LF. Applying it then restores the line endings of the
  // user's copy.
  const isUniform =
    decoded !== undefined && lineEndingsOf(decoded.text).usual === "\r\n" && !lineEndingsOf(decoded.text).mixed;
  return { ...change, content: isUniform ? toLf(file.text) : file.text };
}
