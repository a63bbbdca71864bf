import { killTree } from "../../scripts/lib/kill-tree.mjs";
import { create, makeRepo, plan, START, until, WAIT_FOR_GO } from "./repo.js";
import { afterTest } from "./suite.js";

/** Notes the new files that it sees, waits for `release`, and fails if one is called `bad`. */
export const CHECK = `echo $(ls new) >> "$BOX/runs"; ${WAIT_FOR_GO}; test ! -e new/bad`;

export function queueRepo(queue, check = CHECK) {
  const repo = makeRepo({ ...START, ".mfcrc": JSON.stringify({ checks: [check], queue }) });
  repo.git("config", "mfc.objectWriter", "git");
  return repo;
}

export const adding = (name) => plan(create(`new/${name}`, name));
export const release = (repo) => repo.write({ "../go": "" });
export const queueOf = async (repo) => (await (await repo.open()).status()).queue;
export const untilRuns = (repo, count) => until(() => repo.noted("runs").length >= count);

/** Starts a plan in this process, and resolves once it has its place. */
export async function join(repo, source, options) {
  const before = (await queueOf(repo)).length;
  const ended = repo.apply(source, options).catch((error) => ({ error }));
  afterTest(() => (release(repo), ended));
  await until(async () => (await queueOf(repo)).length > before);
  return { ended, planId: (await queueOf(repo)).at(-1).planId };
}

/** The same for a process that `start` starts. */
export async function joinAsProcess(repo, start) {
  const before = (await queueOf(repo)).length;
  const running = start();
  let hasEnded = false;
  void running.ended.then(() => (hasEnded = true));
  afterTest(() => hasEnded || (killTree(running.pid), running.ended));
  await until(async () => (await queueOf(repo)).length > before);
  return { ...running, planId: (await queueOf(repo)).at(-1).planId };
}

export async function joinAll(repo, names) {
  const joined = [];
  for (const name of names) joined.push(await join(repo, adding(name)));
  return joined;
}

export const endsOf = (joined) => Promise.all(joined.map(({ ended }) => ended));
export const applying = (repo, name) => () => repo.start(["apply", "-", "--json"], { input: adding(name) });

/** The new files at each tip that the branch has had. */
export const tipsOf = (repo) =>
  repo
    .git("log", "-g", "--format=%H", "main")
    .split("\n")
    .toReversed()
    .slice(1)
    .map((commit) => repo.git("ls-tree", "--name-only", `${commit}:new`).replaceAll("\n", " "));
