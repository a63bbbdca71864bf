import path from "node:path";
import * as z from "zod";
import { parseStored } from "../model/errors/stored.js";
import { listFolder, readText } from "../system/plain-files.js";

export function readStoredFile<Value>(file: string, format: number, schema: z.ZodType<Value>): Value | undefined {
  const text = readText(file);
  return text === undefined ? undefined : parseStored(text, { file, format, schema });
}

/** The JSON files of a folder, in the order of their names. */
export function readStoredFolder<Value>(folder: string, format: number, schema: z.ZodType<Value>): Value[] {
  const names = listFolder(folder).filter((name) => name.endsWith(".json"));
  return names.toSorted().flatMap((name) => readStoredFile(path.join(folder, name), format, schema) ?? []);
}
