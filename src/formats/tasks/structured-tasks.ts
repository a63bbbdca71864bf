import { addDescription, seriesOf, warn, type Dialect, type TaskDraft } from "./draft.js";
import { hasTaskFields, readHeadingTasks } from "./heading-tasks.js";
import type { MarkdownDocument } from "./markdown.js";
import { readTableTasks } from "./table-tasks.js";
import { readYamlTasks } from "./yaml-tasks.js";

/** Merges a second mention of a task into the first. The first wins where they differ. */
export function merge(into: TaskDraft, from: TaskDraft): void {
  const { task } = into;
  task.title ||= from.task.title;
  task.action ??= from.task.action;
  task.file ??= from.task.file;
  task.phase ??= from.task.phase;
  task.codeTemplate ??= from.task.codeTemplate;
  if (task.validations.length === 0) task.validations = from.task.validations;
  task.requirements.push(...from.task.requirements);
  task.gotchas.push(...from.task.gotchas);
  addDescription(into, from.task.description);
  if (into.declared.length === 0) into.declared = from.declared;
  into.marks.push(...from.marks);
  into.problems.push(...from.problems);
  into.warnings.push(...from.warnings);
}

/**
 * Reads the tasks in YAML blocks, headings and tables. One list often uses several of these, for example a table of all
 * tasks and then a section for each.
 */
export function readStructuredTasks(markdown: MarkdownDocument): { dialect: Dialect; drafts: TaskDraft[] } {
  const blocks = readYamlTasks(markdown);
  const blockLines = new Set(blocks.map(({ task }) => task.line - 1));
  const sections = readHeadingTasks(markdown).flatMap(({ draft, end }) => {
    for (let line = draft.task.line; line < end; line += 1) if (blockLines.has(line)) return [];
    return [draft];
  });
  const rows = readTableTasks(markdown);
  const mentions = [
    ...blocks.map((draft) => ({ draft, source: "yaml", isSure: true })),
    ...sections.map((draft) => ({ draft, source: "headings", isSure: hasTaskFields(draft) })),
    ...rows.map(({ draft, columns }) => ({ draft, source: columns, isSure: hasTaskFields(draft) })),
  ];
  const sure = mentions.filter(
    ({ isSure, source, draft }) => isSure && (blocks.length === 0 || source === "yaml" || draft.task.action),
  );
  const series = new Set(sure.map(({ draft }) => seriesOf(draft.task.id)));
  const sureSources = new Set(sure.map(({ source }) => source));
  const isTask = ({ draft, source }: (typeof mentions)[number]): boolean => {
    const own = seriesOf(draft.task.id);
    if (sure.length === 0)
      return own !== "" || source !== "headings" || /task/i.test(markdown.lines[draft.task.line - 1] ?? "");
    return sureSources.has(source) && source !== "headings"
      ? true
      : series.has(own) && (own !== "" || hasTaskFields(draft) || sureSources.has(source));
  };

  const drafts: TaskDraft[] = [];
  const known = new Map<string, { draft: TaskDraft; sources: Set<string> }>();
  for (const mention of mentions) {
    const { draft, source, isSure } = mention;
    const first = known.get(draft.task.id);
    const isRepeat = first?.sources.has(source) && (isSure || sure.length === 0 || source !== "headings");
    if (first && !isRepeat) {
      first.sources.add(source);
      if (first.sources.has("yaml")) first.draft.marks.push(...draft.marks);
      else merge(first.draft, draft);
    } else if (isTask(mention)) {
      if (blocks.length > 0 && source !== "yaml") warn(draft, draft.task.line - 1, "has no YAML block of its own");
      known.set(draft.task.id, { draft, sources: new Set([source]) });
      drafts.push(draft);
    }
  }

  // If a table lists every task, the tasks take its order.
  const places = new Map(rows.toReversed().map(({ draft }) => [draft.task.id, draft.task.line]));
  const isTable = blocks.length === 0 && drafts.every(({ task }) => places.has(task.id));
  const placeOf = ({ task }: TaskDraft): number => (isTable ? (places.get(task.id) ?? 0) : task.line);
  const dialect = blocks.length > 0 ? "yaml" : isTable ? "table" : "headings";
  return { dialect, drafts: drafts.toSorted((a, b) => placeOf(a) - placeOf(b)) };
}
