import path from "node:path";
import { refusal } from "../../model/errors/errors.js";
import { isWithin } from "../../base/paths.js";
import { lineAt } from "../../base/text.js";
import type { FileView } from "../file-view.js";
import { ImportGraph, type Import } from "../import-graph.js";
import { isRelative } from "../resolver.js";
import { counterpartOf, type Specifier } from "../specifiers.js";
import { viewAfter, type Effect } from "./effect.js";
import { leftoverPaths } from "./leftovers.js";
import { relativeTo, restyled } from "./specifier-style.js";
import { withChanges, type TextChange } from "./text-changes.js";
import { pathAfter, writtenPathChanges, type NewPathOf } from "./written-paths.js";

/** Moves a file, or each file of a folder, and rewrites every import that the move would break. */
export function moveFile(view: FileView, from: string, to: string): Effect {
  const [source, destination] = [view.absolute(from), view.absolute(to)];
  const moved = view.ownFiles().filter((file) => file === source || file.startsWith(`${source}/`));
  if (moved.length === 0) {
    const hint = "Give the path from the repository's root, and commit the file first if it is new.";
    throw refusal([{ code: "FILE_MISSING", file: from, message: `${from} does not exist, or is a link.`, hint }]);
  }
  const moves = new Map(moved.map((file) => [file, destination + file.slice(source.length)]));
  const taken = [...moves.values()].find(
    (file) => !moves.has(file) && (view.fileExists(file) || view.directoryExists(file)),
  );
  if (taken !== undefined) {
    const file = view.relative(taken);
    const hint = "Give the file's whole new path, where no file or folder exists yet.";
    throw refusal([{ code: "FILE_EXISTS", file, message: `${file} already exists.`, hint }]);
  }

  const newPathOf: NewPathOf = (file) => (isWithin(file, source) ? destination + file.slice(source.length) : file);
  const written = new Map(view.ownFiles().map((file) => [file, writtenPathChanges(view, file, newPathOf)]));
  const effect: Effect = { moves, texts: new Map(), warnings: [] };
  const change = (file: string, changes: TextChange[]): void => {
    if (changes.length > 0) effect.texts.set(file, withChanges(view.readFile(file) ?? "", changes));
  };
  // The settings come first, since they decide how an import resolves afterwards.
  for (const [file, changes] of written) change(file, changes);
  const before = new ImportGraph(view);
  const after = new ImportGraph(viewAfter(view, effect));
  const textFor = (found: Specifier, file: string): string => {
    if (found.isPattern) return patternAfter(found, file, { view, source, newPathOf }, effect);
    const target = runtimeTargetOf(before, found, file);
    return target === undefined
      ? rebased(found, file, newPathOf)
      : rewritten({ ...found, target }, file, after, effect);
  };
  for (const [file, others] of written) {
    const changes = before.specifiersOf(file).flatMap((found) => {
      const text = textFor(found, file);
      return text === found.text ? [] : { start: found.start, end: found.end, text };
    });
    if (changes.length > 0) change(file, [...others, ...changes]);
  }
  effect.warnings.push(...leftoverPaths(view, new ImportGraph(viewAfter(view, effect)), { from, to, moves }));
  return effect;
}

/**
 * Rewrites a glob or a template so that it still points at its folder. If a file has moved from inside that folder, mfc
 * cannot tell whether the pattern still finds it, and warns.
 */
function patternAfter(
  { text, start }: Specifier,
  file: string,
  { view, source, newPathOf }: { view: FileView; source: string; newPathOf: NewPathOf },
  { warnings }: Effect,
): string {
  const folder = path.resolve(path.dirname(file), text.replace(/^!/, "").replace(/[^/]*[*{$].*/s, ""));
  const ending = /\.\w+$/.exec(text)?.[0] ?? "";
  if (source !== file && source.startsWith(`${folder}/`) && (source.endsWith(ending) || view.directoryExists(source))) {
    const place = `${view.relative(newPathOf(file))}:${lineAt(view.readFile(file) ?? "", start)}`;
    warnings.push(`${place} loads files by a pattern, which may no longer find ${view.relative(source)}.`);
  }
  const next = pathAfter(text, file, newPathOf);
  return /["'`\\]/.test(next) ? text : next;
}

/**
 * The file that an import loads at run time. A declaration file beside a JavaScript file only describes it, so the
 * import follows the JavaScript file.
 */
function runtimeTargetOf(graph: ImportGraph, found: Specifier, importer: string): string | undefined {
  const target = graph.targetOf(found, importer);
  const counterpart =
    target !== undefined && !found.isPath && target.endsWith("ts") ? counterpartOf(target) : undefined;
  return counterpart !== undefined && graph.view.isOwn(counterpart) && graph.view.fileExists(counterpart)
    ? counterpart
    : target;
}

/** Rewrites a moved file's relative import of an untracked file, such as generated code, so that it still resolves. */
function rebased({ text }: Pick<Specifier, "text">, file: string, newPathOf: NewPathOf): string {
  if (!isRelative(text) || newPathOf(file) === file) return text;
  const named = newPathOf(path.resolve(path.dirname(file), text));
  if (path.resolve(path.dirname(newPathOf(file)), text) === named) return text;
  return escaped(relativeTo(newPathOf(file), named));
}

/** A file name may contain a quote or a backslash, which must not end the string literal. */
function escaped(text: string): string {
  return text.replace(/["'`\\]|\$(?=\{)/g, "\\$&");
}

function rewritten(found: Import, file: string, after: ImportGraph, { moves, warnings }: Effect): string {
  const [importer, target] = [moves.get(file) ?? file, moves.get(found.target) ?? found.target];
  const leadsThere = (text: string): boolean => runtimeTargetOf(after, { ...found, text }, importer) === target;
  if (leadsThere(found.text)) return found.text;
  if (found.isPath)
    return (found.text.startsWith("./") ? "./" : "")
      .concat(path.relative(path.dirname(importer), target))
      .replace(/^\.\/\.\./, "..");

  const [, name = "", query = ""] = /^([^?]*)(.*)$/s.exec(found.text) ?? [];
  const options = after.resolver.projectFor(importer)?.options;
  const text = restyled(name, { old: found.target, target, oldImporter: file, importer }, options).find(leadsThere);
  const shown = after.view.relative(importer);
  if (text === undefined) {
    const message = `${shown} imports "${found.text}", and mfc finds no import that would lead to ${after.view.relative(target)}.`;
    const hint =
      "Choose another path, especially if a file there differs only in its extension. Or move the file with a rename, and edit its imports yourself.";
    throw refusal([{ code: "INVALID_PLAN", file: shown, message, hint }]);
  }
  if (isRelative(text) && !isRelative(name))
    warnings.push(`${shown}: no alias leads to "${text}", so that import is now relative.`);
  return escaped(text + query);
}
