import fs from "node:fs";
import path from "node:path";
import { unique } from "../base/collections.js";
import { ancestorsOf, joinPath } from "../base/paths.js";
import { decodeText } from "../base/text.js";
import { importsOfFiles, rankNear, readCommitted, tipOf, type ConfiguredContext } from "../engine/index.js";
import type { ContextFile, GenerationContext, GenerationRequest, TargetFile } from "../model/generation.js";
import { changesNoFile, filesOfTask, mismatchOf, type Task } from "../model/task.js";
import { pathFault } from "../plan/path-rules.js";
import { lstat } from "../system/files.js";
import { hiddenAmong } from "./hidden-files.js";

const DEFAULT_TOKENS = 50_000;
/** A token of code has fewer characters than a token of prose. */
const CHARACTERS_PER_TOKEN = 3.5;
const INSTRUCTIONS = ["CLAUDE.md", "AGENTS.md"];
const MOST_RANKED = 8;
const SMALLEST_EXCERPT = 2000;

export interface PromptSources {
  task: Task;
  /** The commit that the task starts from. */
  commit: string | null;
  /**
   * The commit that the whole build or plan began on. Files are ranked there, because ranking them after each task
   * would be slow and add little.
   */
  base: string | null;
  earlierTasks: GenerationContext["earlierTasks"];
  /** Files that a failure names. */
  blamed: string[];
}

/**
 * Chooses the files that a generator sees, the most needed first, until the budget is spent. Ignored files and secrets
 * are never included.
 */
export async function promptContext(
  context: ConfiguredContext,
  sources: PromptSources,
): Promise<Pick<GenerationRequest, "files" | "context">> {
  const { task, commit, earlierTasks, blamed } = sources;
  const targets = changesNoFile(task) ? [] : filesOfTask(task).filter(isUsable);
  const folders = ["", ...unique(targets.flatMap(ancestorsOf))];
  const instructionFiles = folders.flatMap((folder) => INSTRUCTIONS.map((name) => joinPath(folder, name)));
  const related = await relatedFiles(context, sources, targets);
  const hidden = await hiddenAmong(context, commit, [...targets, ...instructionFiles, ...related.keys()]);
  const read = async (file: string): Promise<string | undefined> => {
    const bytes = hidden.has(file)
      ? undefined
      : ((await readCommitted(context, commit, file)) ?? (await uncommittedInstructions(context, file)));
    const text = bytes && decodeText(bytes).text;
    return text?.includes("\0") ? undefined : text;
  };

  const budget = new Budget(
    (context.config.generator?.contextTokens ?? DEFAULT_TOKENS) * CHARACTERS_PER_TOKEN - JSON.stringify(task).length,
  );
  const instructions: ContextFile[] = [];
  for (const file of instructionFiles) {
    const text = await read(file);
    const shown =
      text && !instructions.some(({ content }) => content === text) ? budget.take(file, text, 1 / 4) : undefined;
    if (shown) instructions.push(shown);
  }
  const { protect = [] } = context.config;
  const warnings = protect.length > 0 ? [`A change to any of these paths is refused: ${protect.join(", ")}`] : [];
  const files: TargetFile[] = [];
  for (const file of targets) {
    const [exists, text] = [await context.session.objects.at(commit).exists(file), await read(file)];
    const operation = !exists ? "create" : task.action === "DELETE" && file === task.file ? "delete" : "modify";
    const shown = exists && text !== undefined ? budget.take(file, text, 1) : undefined;
    files.push({ path: file, operation, content: null, ...shown });
    if (exists && !shown) warnings.push(`${file} exists, but cannot be shown. Do not replace it whole.`);
    if (file === task.file) warnings.push(...mismatchOf(task, exists));
  }
  const shownRelated: ContextFile[] = [];
  for (const [file, reason] of related) {
    const text = targets.includes(file) || instructionFiles.includes(file) ? undefined : await read(file);
    const shown = text ? budget.take(file, text, blamed.includes(file) ? 1 : 1 / 3) : undefined;
    if (shown) shownRelated.push({ ...shown, reason });
  }
  return { files, context: { instructions, related: shownRelated, earlierTasks, warnings } };
}

function isUsable(file: string): boolean {
  return pathFault(file) === undefined;
}

/** People write CLAUDE.md and AGENTS.md just before a build, and often have not committed them yet. */
async function uncommittedInstructions(context: ConfiguredContext, file: string): Promise<Buffer | undefined> {
  const { repository } = context;
  const onDisk =
    repository.checkout && INSTRUCTIONS.includes(file) ? path.join(repository.checkout.root, file) : undefined;
  if (onDisk === undefined || !lstat(onDisk)?.isFile()) return undefined;
  // If the file is committed in HEAD but not in the task's commit, it belongs to another branch.
  const head = await tipOf(context, { ref: "HEAD", name: "HEAD" });
  return (await context.session.objects.at(head).exists(file)) ? undefined : fs.readFileSync(onDisk);
}

/** The files that may help with the task, each with the reason. The most needed comes first. */
async function relatedFiles(
  context: ConfiguredContext,
  sources: PromptSources,
  targets: string[],
): Promise<Map<string, string>> {
  const { task, commit, earlierTasks, blamed } = sources;
  const found = new Map<string, string>();
  const add = (files: string[], reason: string): void => {
    for (const file of files.filter(isUsable)) if (!found.has(file)) found.set(file, reason);
  };
  const written = earlierTasks.flatMap((earlier) => earlier.files);
  add(blamed, "The failure names it.");
  if (changesNoFile(task) && task.file !== undefined) add([task.file], "The task names it.");
  for (const { id, files } of earlierTasks)
    if (task.dependsOn.includes(id)) add(files, `${id} wrote it, and this task depends on that.`);
  add(await importsOfFiles(context, commit, targets, written), "The task's file imports it.");
  const text = [task.title, ...task.requirements, task.description, ...targets].join("\n");
  for (const { path: file, reason } of await rankNear(context, sources.base, text, targets, MOST_RANKED))
    add([file], `It may bear on the task: ${reason}.`);
  for (const { id, files } of earlierTasks.toReversed()) add(files, `${id} wrote it.`);
  return found;
}

class Budget {
  constructor(private left: number) {}

  /** The file, or its start if it would take more than `share` of what is left. */
  take(file: string, text: string, share: number): ContextFile | undefined {
    const room = Math.floor(this.left * share);
    const fits = text.length <= Math.max(room, 0);
    if (!fits && room < SMALLEST_EXCERPT) return undefined;
    const content = fits ? text : text.slice(0, text.lastIndexOf("\n", room - 1) + 1 || room).toWellFormed();
    this.left -= content.length;
    return { path: file, content, ...(!fits && { truncated: true }) };
  }
}
