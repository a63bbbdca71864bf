import type { FileChange } from "../../../model/plan.js";
import { hunkLines, linesOf, type CodeLine } from "../parts/code-lines.js";
import { plannedLines } from "../plans/planned-lines.js";

/** A generator's reply, which may be in any format or in none. If it is not a plan, it is shown unchanged. */
export function generatedLines(reply: string): CodeLine[] {
  try {
    const { files } = JSON.parse(reply) as { files: FileChange[] };
    return files.flatMap((file) => [
      { kind: "note", text: `${file.operation.trim()} ${file.path.trim()}` },
      ...plannedLines(file),
    ]);
  } catch {
    return /^(diff --git |--- |\*\*\* Begin Patch)/.test(reply) ? hunkLines(reply) : linesOf(reply, "same");
  }
}
