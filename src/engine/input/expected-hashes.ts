// The option `expectedHashes`: what the caller last saw of each file, whichever of them the plan turns out to touch.
import { bareHash, type FileChange, type PlanInput } from "../../model/plan.js";
import { repositoryPath } from "../repo/paths.js";

export function hashesByPath(root: string, given: Record<string, string> = {}): Map<string, string> {
  return new Map(Object.entries(given).map(([file, hash]) => [repositoryPath(root, file), bareHash(hash)]));
}

/** Puts the caller's hash on each file that has none of its own. */
export function withExpectedHashes(root: string, input: PlanInput, given?: Record<string, string>): PlanInput {
  if (given === undefined) return input;
  const known = hashesByPath(root, given);
  const pin = (file: FileChange): FileChange => {
    const hash = file.expectedHash === undefined ? known.get(repositoryPath(root, file.from ?? file.path)) : undefined;
    // That the caller has read the file does not prove that this text takes in the user's uncommitted edits.
    return hash === undefined ? file : { ...file, expectedHash: hash, hashRecorded: true };
  };
  const phases = input.phases?.map((phase) => ({ ...phase, files: phase.files.map(pin) }));
  return { ...input, files: input.files?.map(pin), phases };
}
