import assert from "node:assert/strict";
import { copyOf, listSteps, PLAN, sample, startUntil, stepsTaken, sweep } from "../support/crash.js";
import { isAlive, makeRepo, SIMPLE, test, until, WAIT_FOR_GO } from "../support/repo.js";

/** Notes its own id and that of a child which ignores every polite signal. */
const STUBBORN = `(trap '' INT TERM HUP; exec sleep 600) & echo $! >> "$BOX/waiting"; ${WAIT_FOR_GO}`;

/** Ctrl-C reaches the whole process group; `kill` reaches one process. */
const SIGNALS = [
  { signal: "SIGINT", expected: 130, send: (pid) => process.kill(-pid, "SIGINT") },
  { signal: "SIGTERM", expected: 143, send: (pid) => process.kill(pid, "SIGTERM") },
];

const PLACES = {
  "a check": (repo) => repo.write({ ".mfcrc": JSON.stringify({ checks: [STUBBORN] }) }),
  "a hook": (repo) => repo.script(".git/hooks/pre-commit", STUBBORN),
};

async function assertInterrupted(running, expected) {
  const { status, json } = await running.ended;
  assert.deepEqual([status, json.error?.code], [expected, "INTERRUPTED"]);
  return json;
}

for (const { signal, expected, send } of SIGNALS) {
  for (const [place, arrange] of Object.entries(PLACES)) {
    test(`${signal} during ${place} ends its children and changes nothing`, async () => {
      const repo = makeRepo();
      arrange(repo);
      const before = repo.snapshot();
      const running = repo.start(["apply", "-", "--json"], { input: SIMPLE });
      await until(() => repo.noted("waiting").length === 2);
      send(running.pid);
      const { planId } = await assertInterrupted(running, expected);
      assert.deepEqual([repo.snapshot(), repo.leftovers()], [before, []]);
      await until(() => !repo.noted("waiting").some(isAlive));
      assert.equal(JSON.parse(repo.read(`.git/mfc/plans/${planId}.json`)).status, "rolled_back");
    });
  }

  test(`${signal} while waiting for another plan ends the wait, and spares that plan`, async () => {
    const repo = copyOf();
    repo.script(".git/hooks/reference-transaction", `cat >/dev/null; ${WAIT_FOR_GO}`);
    const holder = repo.start(["apply", "-"], { input: PLAN });
    await until(() => repo.read("../waiting"));
    const input = { files: [{ path: "other.txt", operation: "create", content: "" }] };
    const waiter = startUntil(repo, { args: ["apply", "-", "--json"], input });
    await until(() => stepsTaken(repo).some((step) => /^open .*queue.*0002-/.test(step)));
    send(waiter.pid);
    await assertInterrupted(waiter, expected);
    repo.write({ "../go": "" });
    assert.deepEqual([(await holder.ended).status, repo.verdict()], [0, "landed"]);
  });

  test(`${signal} while waiting for git's index.lock leaves that lock`, async () => {
    const repo = copyOf();
    repo.write({ ".git/index.lock": "DIRC" });
    const running = startUntil(repo, { at: "^link .* .git/index.lock", how: signal, args: ["apply", "-", "--json"] });
    await assertInterrupted(running, expected);
    assert.equal(repo.read(".git/index.lock"), "DIRC");
    repo.write({ ".git/index.lock": null });
    assert.equal(repo.verdict(), "absent");
  });
}

test("a check that ignores the signal is killed", async () => {
  const repo = makeRepo();
  const running = repo.start(["apply", "-", "--json", "--check", `trap '' INT TERM; ${WAIT_FOR_GO}`], {
    input: SIMPLE,
  });
  await until(() => repo.noted("waiting").length === 1);
  process.kill(running.pid, "SIGINT");
  await assertInterrupted(running, 130);
  assert.deepEqual([repo.noted("waiting").some(isAlive), repo.status(), repo.leftovers()], [false, "", []]);
});

test("Ctrl-C at any step needs no recovery, and the exit status says whether the plan landed", async () => {
  const steps = sample(await listSteps(copyOf()), 32, ({ name }) => /^git (checkout-index|add|commit)$/.test(name));
  const endings = await sweep(steps, async ({ at }) => {
    const repo = copyOf();
    const { status } = await startUntil(repo, { at, how: "SIGINT" }).ended;
    return `${status} ${repo.verdict()}`;
  });
  assert.deepEqual(endings, ["0 landed", "130 absent"]);
});

test.run();
