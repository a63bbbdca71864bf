/** Uses the tab's storage. A browser can forbid that, and what was to be stored then lasts until the next reload. */
export function withStorage<Result>(use: (storage: Storage) => Result): Result | undefined {
  try {
    return use(sessionStorage);
  } catch {
    return undefined;
  }
}
