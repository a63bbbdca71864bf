import { getOrCreate, unique } from "../../base/collections.js";
import type { FileChange } from "../../model/plan.js";
import type { Area, Requirement } from "../../model/requirement.js";
import { areasIn } from "./areas.js";
import { existing, type PathLayout } from "./layout.js";
import { mentions, type Name } from "./names.js";
import type { PlannedFile } from "./planned-file.js";

interface Entry {
  plannedFiles: PlannedFile[];
  /** The areas and entities that the file is planned for. */
  purposes: [Area, Name][];
  after: string[];
}

/** Gathers the planned files. A file that several entities need becomes one change. */
export class ChangeSet {
  private readonly entries = new Map<string, Entry>();

  constructor(private readonly layout: PathLayout) {}

  /** Adds files, each depending on the one before it and on `after`. Returns their paths. */
  addChain(plannedFiles: PlannedFile[], purpose: [Area, Name], after: string[]): string[] {
    const paths = plannedFiles.map(({ path }) => existing(this.layout, path) ?? path);
    for (const [index, plannedFile] of plannedFiles.entries()) {
      const path = paths[index] ?? plannedFile.path;
      const entry = getOrCreate(this.entries, path, () => ({ plannedFiles: [], purposes: [], after: [] }));
      entry.plannedFiles.push(plannedFile);
      entry.purposes.push(purpose);
      entry.after.push(...[...after, ...paths.slice(0, index).slice(-1)].filter((other) => !this.leadsTo(other, path)));
    }
    return paths;
  }

  /** Adds a file that belongs to no entity. If the file is already planned, it keeps its reason. */
  addIfAbsent(file: PlannedFile): void {
    getOrCreate(this.entries, existing(this.layout, file.path) ?? file.path, () => ({
      plannedFiles: [file],
      purposes: [],
      after: [],
    }));
  }

  /** The files for which there was no convention to follow. */
  defaults(): string[] {
    return [...this.entries].flatMap(([path, { plannedFiles }]) => (plannedFiles[0]?.isDefault ? path : []));
  }

  toChanges(requirement: Requirement): FileChange[] {
    const affected = requirement.criteria.map((criterion) => this.entriesFor(criterion));
    return [...this.entries].map(([path, entry]): FileChange => {
      const isNew = !existing(this.layout, path);
      const model = isNew ? entry.plannedFiles[0]?.model : undefined;
      const task =
        unique(entry.plannedFiles.map((one) => one.task)).join(". ") + (model ? `, in the style of ${model}` : "");
      const criteria = requirement.criteria.filter((_, index) => affected[index]?.includes(entry));
      const reason = reasonFor(task, { ...requirement, criteria });
      return { path, operation: isNew ? "create" : "modify", reason, dependencies: unique(entry.after) };
    });
  }

  /** A criterion applies to the files of the entities and areas that it names, or to all files if it names none. */
  private entriesFor(criterion: string): Entry[] {
    const areas = areasIn(criterion);
    const narrow = (entries: Entry[], fits: (purpose: [Area, Name]) => boolean): Entry[] => {
      const fitting = entries.filter(({ purposes }) => purposes.some(fits));
      return fitting.length > 0 ? entries.filter((one) => fitting.includes(one) || one.purposes.length === 0) : entries;
    };
    const ofEntity = narrow([...this.entries.values()], ([, entity]) => mentions(criterion, entity));
    return narrow(ofEntity, ([area]) => areas.includes(area));
  }

  private leadsTo(from: string, to: string): boolean {
    const reached = new Set([from]);
    for (const path of reached) for (const next of this.entries.get(path)?.after ?? []) reached.add(next);
    return reached.has(to);
  }
}

/** A planned file's `reason`. It is all that a generator is told about the file. */
export function reasonFor(task: string, { description, criteria }: Requirement): string {
  const sentence = (text: string): string => text.trim().replace(/(?<![.!?])$/, ".");
  const passes = criteria.length > 0 ? ["Pass criteria:", ...criteria.map(sentence)] : [];
  return [sentence(task), "Requirement:", sentence(description), ...passes].join(" ");
}
