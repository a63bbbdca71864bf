import type { FileView } from "../file-view.js";

/** What one refactor does, by absolute path. */
export interface Effect {
  /** The new path of each moved file, by its old path. */
  moves: Map<string, string>;
  /** New texts, by the path that each file had before the move. */
  texts: Map<string, string>;
  warnings: string[];
}

export function viewAfter(view: FileView, { moves, texts }: Effect): FileView {
  const name = (file: string): string => view.relative(file) ?? file;
  const textOf = (file: string): string => texts.get(file) ?? view.readFile(file) ?? "";
  return view.with([
    ...[...moves.keys()].map((file): [string, null] => [name(file), null]),
    ...[...moves.keys(), ...texts.keys()].map((file): [string, string] => [
      name(moves.get(file) ?? file),
      textOf(file),
    ]),
  ]);
}
