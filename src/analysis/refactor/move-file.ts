import path from "node:path";
import { refusal } from "../../model/errors/errors.js";
import { isWithin } from "../../base/paths.js";
import type { FileView } from "../file-view.js";
import { ImportGraph, type Import } from "../import-graph.js";
import { isRelative } from "../resolver.js";
import { counterpartOf, type Specifier } from "../specifiers.js";
import { viewAfter, type Effect } from "./effect.js";
import { relativeTo, restyled } from "./specifier-style.js";
import { withChanges } from "./text-changes.js";

const SETTINGS = /\/(?:package|[jt]sconfig(?:\.[\w.-]+)?)\.json$/;

/** Where a path is after the move, whether or not a tracked file is there. */
type PlaceOf = (file: string) => string;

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
    throw refusal([
      {
        code: "FILE_EXISTS",
        file,
        message: `${file} already exists.`,
        hint: "Give the whole new path, and one that is free.",
      },
    ]);
  }

  const placeOf: PlaceOf = (file) => (isWithin(file, source) ? destination + file.slice(source.length) : file);
  const effect: Effect = { moves, texts: settingsAfter(view, moves, placeOf), warnings: [] };
  const before = new ImportGraph(view);
  const after = new ImportGraph(viewAfter(view, effect));
  for (const file of view.ownFiles()) {
    const changes = before.specifiersOf(file).flatMap((found) => {
      const target = runTargetOf(before, found, file);
      const text =
        target === undefined ? rebased(found, file, placeOf) : rewritten({ ...found, target }, file, after, effect);
      return text === found.text ? [] : { start: found.start, end: found.end, text };
    });
    if (changes.length > 0) effect.texts.set(file, withChanges(view.readFile(file) ?? "", changes));
  }
  return effect;
}

/** A declaration file beside a JavaScript file only describes it, so an import follows the code. */
function runTargetOf(graph: ImportGraph, found: Specifier, importer: string): string | undefined {
  const target = graph.targetOf(found, importer);
  const counterpart =
    target !== undefined && !found.isPath && target.endsWith("ts") ? counterpartOf(target) : undefined;
  return counterpart !== undefined && graph.view.isOwn(counterpart) && graph.view.fileExists(counterpart)
    ? counterpart
    : target;
}

/** Adjusts a moved file's relative path to something untracked, such as generated code, so that it still resolves. */
function rebased({ text }: Pick<Specifier, "text">, file: string, placeOf: PlaceOf): string {
  if (!isRelative(text) || placeOf(file) === file) return text;
  const named = placeOf(path.resolve(path.dirname(file), text));
  if (path.resolve(path.dirname(placeOf(file)), text) === named) return text;
  return escaped(relativeTo(placeOf(file), named));
}

/** A file name may contain a quote or a backslash, which must not end the string literal. */
function escaped(text: string): string {
  return text.replace(/["'`\\]|\$(?=\{)/g, "\\$&");
}

function rewritten(found: Import, file: string, after: ImportGraph, { moves, warnings }: Effect): string {
  const [importer, target] = [moves.get(file) ?? file, moves.get(found.target) ?? found.target];
  const leadsThere = (text: string): boolean => runTargetOf(after, { ...found, text }, importer) === target;
  if (leadsThere(found.text)) return found.text;
  if (found.isPath)
    return (found.text.startsWith("./") ? "./" : "")
      .concat(path.relative(path.dirname(importer), target))
      .replace(/^\.\/\.\./, "..");

  const [, name = "", query = ""] = /^([^?]*)(.*)$/s.exec(found.text) ?? [];
  const options = after.resolver.projectFor(importer)?.options;
  const text = restyled(name, { old: found.target, target, oldImporter: file, importer }, options).find(leadsThere);
  const place = after.view.relative(importer);
  if (text === undefined) warnings.push(`${place}: the import of "${found.text}" could not be rewritten.`);
  else if (isRelative(text) && !isRelative(name))
    warnings.push(`${place}: no alias leads to "${text}", so that import is now relative.`);
  return text === undefined ? found.text : escaped(text + query);
}

/** Updates the strings in each package.json and tsconfig that name a moved file or are clearly relative paths. */
function settingsAfter(view: FileView, moves: Map<string, string>, placeOf: PlaceOf): Map<string, string> {
  const texts = new Map<string, string>();
  for (const file of view.ownFiles().filter((one) => SETTINGS.test(one))) {
    const [oldFolder, folder] = [path.dirname(file), path.dirname(placeOf(file))];
    const text = view.readFile(file) ?? "";
    const next = text.replace(/"((?:[^"\\\n]|\\.)*)"(\s*:)?/g, (whole, value: string, colon?: string) => {
      const named = path.resolve(oldFolder, value);
      const isPath = !colon && (moves.has(named) || (isRelative(value) && !/\s/.test(value)));
      if (!isPath || path.resolve(folder, value) === placeOf(named)) return whole;
      const relative = path.relative(folder, placeOf(named)) || ".";
      return JSON.stringify((isRelative(value) && !isRelative(relative) ? "./" : "") + relative);
    });
    if (next !== text) texts.set(file, next);
  }
  return texts;
}
