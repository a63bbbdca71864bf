import assert from "node:assert/strict";
import { adding, endsOf, join, joinAll, queueOf, release } from "../support/queue.js";
import { test, until, WAIT_FOR_GO } from "../support/repo.js";
import { workerRepo } from "../support/workers.js";

/** Four plans that form one batch behind a plan whose check is running. `first` is run by every later launcher. */
async function batchOnWorkers(first, check = "true", runner = {}) {
  const later = `test ! -e "$BOX/go" || { ${first}; }`;
  const repo = workerRepo(`${WAIT_FOR_GO}; ${check}`, { first: later, runner });
  const ahead = await join(repo, adding("a"), { checks: ["true"] });
  await until(() => repo.noted("waiting").length > 0);
  const joined = await joinAll(repo, ["b", "bad", "c", "d"]);
  await until(async () => (await queueOf(repo)).slice(1).every(({ state }) => state === "waiting"));
  release(repo);
  const [landed, ...results] = await endsOf([ahead, ...joined]);
  assert.equal(landed.status, "completed");
  return { repo, results, codes: results.map(({ error }) => error?.code) };
}

test.slow("a whole batch fails after one wait for a worker that never starts", async () => {
  const { repo, results, codes } = await batchOnWorkers("echo job 7 queued; exec sleep 600", "true", {
    startSeconds: 8,
  });
  assert.deepEqual([codes, repo.noted("launches").length], [Array(4).fill("RUNNER_FAILED"), 2]);
  for (const { error } of results) assert.match(`${error.message} ${error.problems[0].detail}`, /within 8 s.*job 7/);
  assert.deepEqual([repo.git("ls-files", "new"), await queueOf(repo), repo.leftovers()], ["new/a", [], []]);
});

test.slow(
  "a launcher that fails for one plan of a batch fails only that plan, and the rest stay together",
  async () => {
    const { repo, codes } = await batchOnWorkers('test $(wc -l < "$BOX/launches") -gt 4 || exit 255');
    assert.deepEqual([codes, repo.noted("launches").length], [[undefined, undefined, undefined, "RUNNER_FAILED"], 5]);
  },
);

test.slow("a change that kills its workers takes no other plan of its batch with it", async () => {
  const { codes } = await batchOnWorkers(
    ":",
    'test ! -e new/bad || { kill -9 $(tail -n 1 "$BOX/launches"); sleep 600; }',
  );
  assert.deepEqual(codes, [undefined, "RUNNER_FAILED", undefined, undefined]);
});

test.run();
