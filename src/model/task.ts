import * as z from "zod";
import { unique } from "../base/collections.js";

/** The last three change no file. */
export const taskActionSchema = z.enum(["CREATE", "UPDATE", "DELETE", "VERIFY", "EXECUTE", "READ"]);
export type TaskAction = z.infer<typeof taskActionSchema>;

export const taskSchema = z.object({
  id: z.string(),
  title: z.string(),
  /** Its line in the task list, from 1. */
  line: z.number().optional(),
  /** A missing action or file is for the generator to decide. */
  action: taskActionSchema.optional(),
  file: z.string().optional(),
  /** Further files that the task says it touches. */
  otherFiles: z.array(z.string()),
  phase: z.string().optional(),
  /** Whatever else the list says about it. */
  description: z.string(),
  requirements: z.array(z.string()),
  gotchas: z.array(z.string()),
  /** The whole file for CREATE, and only a fragment for UPDATE. */
  codeTemplate: z.string().optional(),
  validations: z.array(z.object({ command: z.string(), expected: z.string().optional() })),
  /** The tasks that must be finished first: those it names, and those that its place in the list implies. */
  dependsOn: z.array(z.string()),
  isDone: z.boolean(),
  isOptional: z.boolean(),
});
export type Task = z.infer<typeof taskSchema>;

export interface TaskList {
  id: string | undefined;
  title: string | undefined;
  /** In the order of the document. */
  tasks: Task[];
  warnings: string[];
}

export function changesNoFile({ action }: Task): boolean {
  return action === "VERIFY" || action === "EXECUTE" || action === "READ";
}

export function newTask(fields: Pick<Task, "id" | "title" | "description"> & Partial<Task>): Task {
  const lists = { otherFiles: [], requirements: [], gotchas: [], validations: [], dependsOn: [] };
  return { ...lists, isDone: false, isOptional: false, ...fields };
}

/** Its own file first. */
export function filesOfTask({ file, otherFiles }: Task): string[] {
  return unique([file ?? [], otherFiles].flat());
}

/** A warning if the task is to create a file that exists, or to change one that does not. */
export function mismatchOf({ id, action, file }: Task, exists: boolean): string[] {
  if (action === "CREATE" && exists) return [`${id} is to create ${file}, which already exists.`];
  return (action === "UPDATE" || action === "DELETE") && !exists
    ? [`${id} is to ${action.toLowerCase()} ${file}, which does not exist.`]
    : [];
}
