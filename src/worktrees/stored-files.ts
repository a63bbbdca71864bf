import path from "node:path";
import * as z from "zod";
import type { GitRepository } from "../git/repository.js";
import { parseStored } from "../model/errors/stored.js";
import { newId } from "../store/ids.js";
import { writeDurably } from "../system/files.js";
import { listFolder, readText, removeOlder } from "../system/plain-files.js";
import { makeSharedFolder } from "../system/shared-files.js";

export function readStoredFile<Value>(file: string, format: number, schema: z.ZodType<Value>): Value | undefined {
  const text = readText(file);
  return text === undefined ? undefined : parseStored(text, { file, format, schema });
}

/** The JSON files of a folder, in the order of their names. */
export function readStoredFolder<Value>(folder: string, format: number, schema: z.ZodType<Value>): Value[] {
  const names = listFolder(folder).filter((name) => name.endsWith(".json"));
  return names.toSorted().flatMap((name) => readStoredFile(path.join(folder, name), format, schema) ?? []);
}

const DRAFTS = "drafts";

/** Several processes may write one file at once. The last of them wins. */
export function writeStoredFile({ stateDir }: GitRepository, file: string, value: { format: number }): Promise<void> {
  makeSharedFolder(path.join(stateDir, DRAFTS));
  return writeDurably(file, JSON.stringify(value), path.join(stateDir, DRAFTS, newId()));
}

/** Removes the temporary files that killed processes have left. */
export function sweepDrafts({ stateDir }: GitRepository): void {
  removeOlder(path.join(stateDir, DRAFTS), 86_400_000);
}
