import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { openRepository } from "git-mfc";
import { AT, copyOf, crash, crashedAt, currentWriter, listSteps, PLAN, recover } from "../support/crash.js";
import { recoverQuietly, sample, sweep, testEachSetup } from "../support/crash.js";
import { create, home, isAlive, plan, test, until, WAIT_FOR_GO } from "../support/repo.js";

const BOTH = ["absent", "landed"];
const CHECKED = ["apply", "-", "--check", "true"];
const isQuery = ({ name }) => /^git (rev-parse|config|cat-file|merge-base|ls-files|symbolic-ref)/.test(name);
const listLandingSteps = async () => (await listSteps(copyOf())).filter((step) => step.isLanding);

/** The same crash must be settled as well by a command that only reads. */
async function settle(repo) {
  const read = copyOf(repo);
  const verdict = await recoverQuietly(repo);
  await (await openRepository(read.root)).log();
  assert.equal(read.verdict(), verdict);
  return verdict;
}

testEachSetup("a kill of every process, at each step of the landing, is settled by recover and by log", async () => {
  const steps = await listLandingSteps();
  assert.ok(steps.length > 50, "the steps are seen");
  assert.deepEqual(await sweep(sample(steps, 1), async ({ at }) => settle(await crash(copyOf(), { at }))), BOTH);
});

testEachSetup("a kill of mfc alone is settled while its children still run", async () => {
  const steps = sample(await listLandingSteps(), 60, ({ name }) =>
    /^git (prepare|checkout-index|add|commit)$/.test(name),
  );
  const verdicts = await sweep(steps, async ({ at }) => {
    const repo = await crash(copyOf(), { at, how: "process" });
    return recoverQuietly(repo);
  });
  assert.deepEqual(verdicts, BOTH);
});

testEachSetup("a kill before or after the landing leaves no ref, claim or unfinished worktree", async () => {
  const steps = (await listSteps(copyOf(), CHECKED)).filter((step) => !step.isLanding);
  assert.equal(
    steps.some(({ name }) => name.startsWith("nodegit")),
    currentWriter() === "nodegit",
  );
  const isVital = ({ name }) => /^git update-ref|refs\/mfc|^git read-tree/.test(name);
  const verdicts = await sweep(sample(steps, 20, isVital), async ({ at }) => {
    const repo = await crash(copyOf(), { at, args: CHECKED });
    await recover(repo);
    const state = repo.read(".git/mfc/worktrees/0/state.json");
    assert.ok(state === null || JSON.parse(state).warm, "a worktree that was in use is discarded");
    return repo.verdict();
  });
  assert.deepEqual(verdicts, BOTH);
});

for (const [moment, verdict, every] of [
  ["indexInstalled", "absent", 1],
  ["halfSwapped", "absent", 20],
  ["unrecorded", "landed", 5],
]) {
  testEachSetup(`recovery from "${moment}" can itself be killed, and run again`, async () => {
    const crashed = await crashedAt(AT[moment]);
    const steps = (await listSteps(copyOf(crashed), ["recover"])).filter((step) => !isQuery(step));
    const verdicts = await sweep(sample(steps, every), async ({ at }) => {
      const repo = await crash(copyOf(crashed), { at, args: ["recover"] });
      return recoverQuietly(repo);
    });
    assert.deepEqual(verdicts, [verdict]);
  });
}

/** Holds git inside its ref transaction, where no step of mfc's own can reach. */
async function holdTransaction(repo, state) {
  repo.script(".git/hooks/reference-transaction", `cat >/dev/null; [ "$1" != ${state} ] || { ${WAIT_FOR_GO}; }`);
  const running = repo.start(["apply", "-"], { input: PLAN });
  await until(() => repo.read("../waiting"));
  return running;
}

for (const [state, verdict] of [
  ["prepared", "absent"],
  ["committed", "landed"],
]) {
  test(`recovery waits for a git that outlives mfc with its transaction ${state}, and log does not`, async () => {
    const repo = copyOf();
    const { pid, ended } = await holdTransaction(repo, state);
    process.kill(-pid, "SIGKILL");
    await ended;
    const repository = await openRepository(repo.root);
    assert.equal((await repository.log())[0].status, "executing");
    repository.on("plan:waiting", () => repo.write({ "../go": "" }));
    await repository.recover();
    assert.deepEqual([repo.read("../go"), repo.verdict()], ["", verdict]);
  });
}

test("the next apply settles a crash first, and a killed plan can be applied again by its id", async () => {
  const crashed = await crashedAt(AT.halfSwapped);
  const [{ planId }] = crashed.records();

  const again = copyOf(crashed);
  assert.equal((await (await openRepository(again.root)).applyById(planId)).status, "completed");
  assert.equal(again.verdict(), "landed");

  await (await openRepository(crashed.root)).apply(plan(create("other.txt", "other\n")));
  assert.equal(crashed.git("show", "--name-only", "--format="), "other.txt");
  const files = crashed.files().filter((file) => !file.startsWith("other.txt"));
  assert.deepEqual([files, crashed.leftovers()], [crashed.endings.absent.files, []]);
  assert.deepEqual(
    crashed.records().map((record) => record.status),
    ["rolled_back", "completed"],
  );
});

test("a plan that waits for the lock settles the crash of its holder", async () => {
  const repo = copyOf();
  const { pid } = await holdTransaction(repo, "prepared");
  const repository = await openRepository(repo.root);
  const stopListening = repository.on("plan:waiting", () => {
    stopListening();
    process.kill(pid, "SIGKILL");
    repo.write({ "../go": "" });
  });
  assert.equal((await repository.apply(PLAN)).status, "completed");
  assert.equal(repo.verdict(), "landed");
});

test("a kill during a check takes the check and its children too, and the worktree is discarded", async () => {
  const repo = copyOf();
  const check = `pwd > "$BOX/place"; (trap '' TERM HUP; exec sleep 600) & echo $! >> "$BOX/waiting"; ${WAIT_FOR_GO}`;
  const { pid, ended } = repo.start(["apply", "-", "--check", check], { input: PLAN });
  const children = () => repo.read("../waiting")?.trimEnd().split("\n") ?? [];
  await until(() => children().length === 2);
  const worktree = repo.read("../place").trimEnd();
  assert.ok(worktree.startsWith(home + path.sep) && children().every(isAlive));
  process.kill(pid, "SIGKILL");
  await ended;
  await until(() => !children().some(isAlive));
  await recover(repo);
  assert.deepEqual([repo.verdict(), fs.existsSync(worktree)], ["absent", false]);
  assert.equal(repo.records()[0].status, "rolled_back");
});

test.run();
