import { MODE, type Mode } from "../../model/entry.js";
import { refusal, refuseIfAny, type MfcError } from "../../model/errors/errors.js";
import { fileTooLarge, LIMITS } from "../../model/limits.js";
import type { Patch } from "../../model/patch.js";
import type { Edit, FileChange } from "../../model/plan.js";
import { decodeText, encodeText } from "../../base/text.js";
import { applyEdits } from "./edits.js";
import { isEncodable, refuseEncoding, withContent, withoutSecondBom } from "./encoding.js";
import { applyPatches, modeOfPatches, type BlobId } from "./patches.js";
import { editsWithPlainSpaces, patchesWithPlainSpaces } from "./no-break-spaces.js";
import { findPlaceholders } from "./placeholders.js";
import { EditReport } from "./edit-report.js";

/** A file as the user sees it. A link's bytes are its target. */
export interface Version {
  bytes: Buffer;
  mode: Mode;
}

interface Transformed extends Version {
  /** Warnings for the author about a change that did apply. */
  notes: string[];
}

export interface Means {
  /** The change's `patch`, parsed. */
  patches: Patch[];
  blobId: BlobId;
  allowPlaceholders: boolean;
}

const MOST_NOTES = 5;

/** The file after `change`. Throws with every reason why the change does not fit. */
export function transform(change: FileChange, old: Version | null, options: Means): Transformed {
  const { path: file } = change;
  const mode = modeAfter(change, old?.mode, options.patches);
  const before = old && (old.mode !== MODE.link || change.content === undefined) ? old.bytes : Buffer.of();
  const report = new EditReport();
  const bytes = bytesAfter(change, before, options, report);
  if (bytes.length > LIMITS.fileBytes) throw refusal([fileTooLarge(file)]);
  if (!options.allowPlaceholders && before.length > 0 && isText(change, options.patches)) {
    for (const { line, text } of findPlaceholders(file, decodeText(before).text, decodeText(bytes).text)) {
      const hint = "Write out the code that it stands for. If the comment is meant, use --allow-placeholders.";
      report.refuse(`new line ${line} looks like a placeholder for left-out code: ${text}`, {
        code: "PLACEHOLDER",
        line,
        hint,
      });
    }
  }
  refuseIfAny(report.problems.map((problem) => ({ ...problem, file, message: `${file}: ${problem.message}` })));
  return { bytes, mode, notes: report.notes.slice(0, MOST_NOTES).map((note) => `${file}: ${note}`) };
}

function isText({ content, edits }: FileChange, patches: Patch[]): boolean {
  return (
    content !== undefined || edits !== undefined || patches.some((patch) => patch.kind !== "diff" || !patch.binary)
  );
}

function notAFile({ path: file }: FileChange, what: string, hint: string): MfcError {
  return refusal([{ code: "NOT_A_FILE", file, message: `${file} is ${what}.`, hint }]);
}

export function modeAfter(change: FileChange, old: Mode | undefined, patches: Patch[] = []): Mode {
  const { symlink, executable } = change;
  const writesText = change.content !== undefined || change.contentBase64 !== undefined;
  const patched = modeOfPatches(patches);
  if (symlink !== undefined) return MODE.link;
  if (patches.length > 0 && [old, patched].includes(MODE.submodule)) {
    throw notAFile(
      change,
      "a submodule before or after this change",
      "Add or remove the submodule in a diff of its own.",
    );
  }
  if (patched !== undefined && executable === undefined) return patched;
  if (old !== MODE.link && old !== MODE.submodule) {
    return (executable ?? old === MODE.executable) ? MODE.executable : MODE.file;
  }
  if (writesText && executable !== undefined) return executable ? MODE.executable : MODE.file;
  // A diff of a link is a diff of its target's name.
  if (!writesText && !change.edits && !executable && patches.every((patch) => patch.kind === "diff")) return old;
  if (old === MODE.submodule) throw notAFile(change, "a submodule", "Run mfc inside it.");
  const hint =
    'Change the file it points to, or give "symlink". To replace it with a file, give "content" and "executable".';
  throw notAFile(change, "a symbolic link", hint);
}

function bytesAfter(change: FileChange, before: Buffer, { patches, blobId }: Means, report: EditReport): Buffer {
  if (change.symlink !== undefined) return Buffer.from(change.symlink);
  if (change.contentBase64 !== undefined) return Buffer.from(change.contentBase64, "base64");
  if (change.content !== undefined) return withContent(before, change.content, report);
  if (change.edits) return withEdits(before, change.edits, report);
  return applyPatches(before, patchesWithPlainSpaces(before, patches, report), blobId, report);
}

function withEdits(before: Buffer, given: Edit[], report: EditReport): Buffer {
  const file = decodeText(before);
  const fit = (text: string): string => withoutSecondBom(file, text);
  const edits = editsWithPlainSpaces(file.text, given, report).map((edit) => ({
    ...edit,
    search: fit(edit.search),
    replace: fit(edit.replace),
  }));
  if (
    isEncodable(
      file,
      edits.flatMap((edit) => [edit.search, edit.replace]),
    )
  ) {
    return encodeText({ ...file, text: applyEdits(file.text, edits, report) });
  }
  refuseEncoding(report);
  return before;
}
