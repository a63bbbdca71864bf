import { isDeepStrictEqual } from "node:util";
import type { ts as Ts } from "ts-morph";
import { getOrCreate } from "../../base/collections.js";
import type { TypeScript } from "../compiler.js";
import { importersOf } from "../import-graph.js";
import type { ProjectProgram } from "./program.js";
import { privateNames, signatureOf, type Signature } from "./signature.js";
import { WHOLE, type Use } from "./uses.js";

interface Reach {
  /** The files of the new program whose errors may differ from before. */
  files: readonly Ts.SourceFile[];
  /** Files that were examined and whose exports are the same as before, so their importers are not affected. */
  contained: string[];
}

/** A file that the change has reached. */
interface Reached {
  /** Absent if the file's signatures before and after the change cannot be compared. */
  signature?: Signature;
  /** The names whose meaning may differ from before. */
  altered: Set<string>;
}

function affectsGlobals(ts: TypeScript, file: Ts.SourceFile | undefined): boolean {
  if (!file || file.fileName.endsWith(".json")) return false;
  if (!ts.isExternalModule(file)) return true;
  return file.statements.some(
    (node) =>
      ts.isNamespaceExportDeclaration(node) ||
      (ts.isModuleDeclaration(node) &&
        (ts.isStringLiteral(node.name) || (node.flags & ts.NodeFlags.GlobalAugmentation) !== 0)),
  );
}

/**
 * Finds the files that a change can affect. It follows imports for as long as a declaration differs, or depends on one
 * that does.
 */
export function reachOf(before: ProjectProgram, after: ProjectProgram): Reach {
  return new ReachFinder(before, after).follow() ?? { files: after.program.getSourceFiles(), contained: [] };
}

class ReachFinder {
  private readonly ts: TypeScript;
  private readonly importers: Map<string, string[]>;
  private readonly changed: Set<string>;
  private readonly reached = new Map<string, Reached>();
  /** For each file, the files whose signatures name it. A signature can name a file that its source does not import. */
  private readonly mentioners = new Map<string, Set<string>>();
  private readonly due: Set<string>;
  private indexers: Map<string, string[]> | undefined;

  constructor(
    private readonly before: ProjectProgram,
    private readonly after: ProjectProgram,
  ) {
    this.ts = after.codebase.compiler.ts;
    this.importers = importersOf([...after.imports].map(([name, uses]) => [name, uses.map(({ file }) => file)]));
    this.changed = new Set(
      after.program.getSourceFiles().flatMap((file) => (this.isChanged(file) ? file.fileName : [])),
    );
    this.due = new Set(this.changed);
  }

  /** Returns `undefined` if the change may affect every file. */
  follow(): Reach | undefined {
    const { ts, before, after, due, reached } = this;
    const removed = before.program.getSourceFiles().filter((file) => !after.program.getSourceFile(file.fileName));
    if (removed.some((file) => affectsGlobals(ts, file))) return undefined;

    const examined = new Set(due);
    for (const name of due) {
      due.delete(name);
      const [old, file] = [before, after].map(({ program }) => program.getSourceFile(name));
      if (!file) continue;
      const known = reached.get(name)?.altered.size ?? 0;
      const state = getOrCreate(reached, name, () => this.compare(old, file));
      this.addDependentNames(state);
      if (state.altered.size === known) continue;
      if (affectsGlobals(ts, file) || affectsGlobals(ts, old)) return undefined;
      for (const importer of new Set(this.importers.get(name))) {
        examined.add(importer);
        if (after.imports.get(importer)?.some((use) => this.isAltered(use))) due.add(importer);
      }
      for (const mentioner of this.mentioners.get(name) ?? []) due.add(mentioner);
    }
    return {
      files: after.program.getSourceFiles().filter((file) => reached.has(file.fileName)),
      contained: [...examined].filter((name) => !reached.get(name)?.altered.size),
    };
  }

  private compare(old: Ts.SourceFile | undefined, file: Ts.SourceFile): Reached {
    const { ts } = this;
    const name = file.fileName;
    for (const member of privateNames(ts, file)) for (const other of this.indexersOf(member)) this.due.add(other);

    const needsSignature = this.importers.has(name) || this.changed.has(name) || affectsGlobals(ts, file);
    const isComparable = old !== undefined && needsSignature && old.impliedNodeFormat === file.impliedNodeFormat;
    const signature = isComparable ? signatureOf(this.after, file) : undefined;
    const earlier = signature && old && signatureOf(this.before, old);
    if (!signature || !earlier) return { altered: new Set([WHOLE]) };

    const mentioned = [...signature.declared.values()].flatMap(({ uses }) => uses.map((use) => use.file));
    for (const other of mentioned) getOrCreate(this.mentioners, other, () => new Set()).add(name);
    const names = [...earlier.declared.keys(), ...signature.declared.keys()];
    const differs = (one: string): boolean => earlier.declared.get(one)?.text !== signature.declared.get(one)?.text;
    return { signature, altered: new Set(names.filter(differs)) };
  }

  /** Adds the names that depend on an altered one, here or in another file. */
  private addDependentNames({ signature, altered }: Reached): void {
    if (!signature) return;
    const dependants = new Map<string, string[]>();
    for (const [name, { words, uses }] of signature.declared) {
      if (uses.some((use) => this.isAltered(use))) altered.add(name);
      for (const word of words) getOrCreate(dependants, word, () => []).push(name);
    }
    for (const file of signature.reexportedFiles)
      for (const name of this.reached.get(file)?.altered ?? []) altered.add(name);
    for (const name of altered) for (const dependant of dependants.get(name) ?? []) altered.add(dependant);
  }

  private isAltered({ file, name }: Use): boolean {
    const altered = this.reached.get(file)?.altered;
    return altered !== undefined && (name === WHOLE ? altered.size > 0 : altered.has(name) || altered.has(WHOLE));
  }

  /** The files that contain `["member"]`, which can reach a private member. */
  private indexersOf(member: string): string[] {
    const sources = (): Ts.SourceFile[] => this.after.program.getSourceFiles().filter((one) => !one.isDeclarationFile);
    this.indexers ??= importersOf(
      sources().map(({ fileName, text }) => [
        fileName,
        [...text.matchAll(/\[\s*["'`]([\w$]+)["'`]\s*\]/g)].map(([, name = ""]) => name),
      ]),
    );
    return this.indexers.get(member) ?? [];
  }

  private isChanged({ fileName, text, impliedNodeFormat }: Ts.SourceFile): boolean {
    const old = this.before.program.getSourceFile(fileName);
    if (old?.text !== text || old.impliedNodeFormat !== impliedNodeFormat) return true;
    return !isDeepStrictEqual(this.before.imports.get(fileName), this.after.imports.get(fileName));
  }
}
