// Separate from stale.ts because the guard loads this file, and must not load zod.
export type StaleFile = {
  error_type: "STALE_FILE";
  file_path: string;
  expected_hash: string;
  actual_hash: string;
  resolution: "RE_READ_REQUIRED";
};

/** A hash of `null` stands for no file. */
export function staleFile(absolutePath: string, expected: string | null, actual: string | null): StaleFile {
  return {
    error_type: "STALE_FILE",
    file_path: absolutePath,
    expected_hash: expected ?? "ABSENT",
    actual_hash: actual ?? "DELETED",
    resolution: "RE_READ_REQUIRED",
  };
}
