import fs from "node:fs";
import path from "node:path";
import { makeRepo, START } from "./repo.js";

/**
 * Writes a launcher beside the repository, and gives its path. Its "other machine" has a home of its own and none of the
 * user's variables but `$BOX`. `first` is shell that runs before the worker. Each start and all that is sent are noted.
 */
export function launcherFor(repo, first = ":") {
  fs.mkdirSync(repo.beside("far"), { recursive: true });
  const far = 'env -i PATH="$PATH" HOME="$BOX/far" BOX="$BOX" GIT_CONFIG_NOSYSTEM=1';
  const noting = 'mkfifo "$BOX/in.$$"; exec 3<&0; tee "$BOX/sent.$$" <&3 >"$BOX/in.$$" 2>/dev/null &';
  const last = `cd "$BOX/far" && exec ${far} "$@" <"$BOX/in.$$" 3<&-`;
  repo.script("../launch", ['echo $$ >> "$BOX/launches"', first, noting, last].join("\n"));
  return repo.beside("launch");
}

/** Fails unless it runs on the worker. */
export const onWorker = (check) => `case "$HOME" in */far) ;; *) echo ran here; exit 9;; esac; ${check}`;

/** A repository whose checks run on a worker. */
export function workerRepo(checks, { files, first, runner, init, ...config } = {}) {
  const repo = makeRepo({ ...START, ...files }, init);
  repo.git("config", "mfc.objectWriter", "git");
  const rules = {
    checks: [checks].flat().map((check) => (typeof check === "string" ? onWorker(check) : check)),
    runner: { command: [launcherFor(repo, first)], ...runner },
    ...config,
  };
  repo.commit({ ".mfcrc": JSON.stringify(rules) });
  return repo;
}

/** To the latest worker. */
export const sentBy = (repo) => repo.read(`../sent.${repo.noted("launches").at(-1)}`);

/** The worker's copy of the repository. */
export function storeOf(repo) {
  const home = repo.beside(process.platform === "darwin" ? "far/Library/Caches/mfc/worker" : "far/.cache/mfc/worker");
  return path.join(home, fs.readdirSync(home)[0], `${path.basename(repo.root)}.git`);
}
