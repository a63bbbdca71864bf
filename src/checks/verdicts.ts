// Remembers the verdicts of the last hour, and which checks have both passed and failed under the same key.
import type { GitRepository } from "../git/repository.js";
import { Cache, pruneCaches } from "../store/cache.js";
import { sha256 } from "../system/plain-files.js";
import type { VerdictKey } from "./verdict-key.js";

/**
 * This is short, because a verdict also depends on things that are not in its key, such as the installed tools and the
 * network.
 */
const REMEMBERED_MS = 60 * 60_000;
const FLAKY_MS = 7 * 24 * REMEMBERED_MS;
const FOLDER = "verdicts";

interface Verdict extends Pick<VerdictKey, "change" | "surroundings" | "environment"> {
  passed: boolean;
  at: number;
}

type Repository = Pick<GitRepository, "stateDir">;

/** One file for each check on each set of files, so that runs side by side do not write over each other. */
function cacheOf({ stateDir }: Repository, { check, files }: VerdictKey): Cache<Verdict[]> {
  return new Cache(stateDir, `${FOLDER}/${sha256(check + files)}`, 1);
}

function flakyCache({ stateDir }: Repository): Cache<{ name: string; at: number }[]> {
  return new Cache(stateDir, "flaky", 1);
}

function recent<Entry extends { at: number }>(cache: Cache<Entry[]>, ms: number): Entry[] {
  const now = Date.now();
  return (cache.read() ?? []).filter(({ at }) => at <= now && now - at < ms);
}

function passesOf(repository: Repository, key: VerdictKey): Verdict[] {
  const verdicts = recent(cacheOf(repository, key), REMEMBERED_MS);
  return verdicts.filter(({ passed, surroundings }) => passed && surroundings === key.surroundings);
}

/** If none of the check's files has changed, any pass on these files counts, whichever change led to them. */
export function hasPassed(repository: Repository, key: VerdictKey): boolean {
  return passesOf(repository, key).some(
    ({ change, environment }) => environment === key.environment && (key.change === "" || change === key.change),
  );
}

/**
 * Ignores the environment and the change. That is enough to tell that the target is not at fault, but not to let
 * anything land.
 */
export function hasPassedForAnyone(repository: Repository, key: VerdictKey): boolean {
  return passesOf(repository, key).length > 0;
}

/**
 * A failure erases every pass on the same files. Returns whether the check has also had the opposite verdict on them.
 */
export function noteVerdict(repository: Repository, name: string, key: VerdictKey, passed: boolean): boolean {
  const { change, surroundings, environment } = key;
  const cache = cacheOf(repository, key);
  const earlier = recent(cache, REMEMBERED_MS);
  // The change is not compared, because the plan that is left over from a failed batch runs on exactly that batch's
  // files.
  const isAlike = (one: Verdict): boolean => one.surroundings === surroundings && one.environment === environment;
  const isFlaky = earlier.some((one) => isAlike(one) && one.passed !== passed);
  const isReplaced = (one: Verdict): boolean =>
    one.passed ? !passed || (isAlike(one) && one.change === change) : isAlike(one);
  const kept = earlier.filter((one) => !isReplaced(one));
  // The passes must be removed even if the write fails.
  if (!passed) cache.remove();
  cache.write([...kept, { change, surroundings, environment, passed, at: Date.now() }]);
  pruneCaches(repository.stateDir, FOLDER, REMEMBERED_MS);

  if (isFlaky) {
    const others = recent(flakyCache(repository), FLAKY_MS).filter((one) => one.name !== name);
    flakyCache(repository).write([...others, { name, at: Date.now() }]);
  }
  return isFlaky;
}

/** The checks that have both passed and failed on the same files in the last week. */
export function flakyChecks(repository: Repository): string[] {
  return recent(flakyCache(repository), FLAKY_MS).map(({ name }) => name);
}
