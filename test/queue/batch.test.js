import assert from "node:assert/strict";
import { sample, startUntil, sweep } from "../support/crash.js";
import {
  adding,
  applying,
  CHECK,
  endsOf,
  join,
  joinAll,
  joinAsProcess,
  queueOf,
  queueRepo,
  release,
  tipsOf,
  untilRuns,
} from "../support/queue.js";
import { create, edit, plan, sha256, test, until } from "../support/repo.js";
import { launcherFor } from "../support/workers.js";

/** A repository whose first plan is being checked by itself, so that the next ones wait together. */
async function behindOne(check) {
  const repo = queueRepo(undefined, check);
  const first = await join(repo, adding("a"), { checks: ["true"] });
  await untilRuns(repo, 1);
  return { repo, first };
}

const untilAllWait = (repo) =>
  until(async () => (await queueOf(repo)).slice(1).every(({ state }) => state === "waiting"));

test("plans that wait together are checked once, keep their commits, and move the branch once", async () => {
  const { repo } = await behindOne();
  const joined = [await join(repo, adding("b"), { expectedHashes: {} }), ...(await joinAll(repo, ["c", "d"]))];
  release(repo);
  const results = await endsOf(joined);
  assert.deepEqual(
    [repo.noted("runs"), tipsOf(repo), repo.status(), repo.leftovers()],
    [["a", "a b c d"], ["a", "a b c d"], "", []],
  );
  assert.deepEqual(results.map(({ commit }) => commit).toReversed(), repo.git("rev-list", "-3", "HEAD").split("\n"));
  for (const { queue, checks } of results) {
    assert.deepEqual(
      [queue.batch, checks.map(({ status }) => status)],
      [joined.map(({ planId }) => planId), ["passed"]],
    );
  }
  assert.deepEqual(results[0].hashes, { "new/b": sha256("b") });
});

test("a failure is narrowed down to the plan at fault, and every tip has passed", async () => {
  const { repo } = await behindOne();
  const joined = await joinAll(repo, ["b", "bad", "c", "d"]);
  release(repo);
  assert.deepEqual(
    (await endsOf(joined)).map(({ error }) => error?.code),
    [undefined, "CHECK_FAILED", undefined, undefined],
  );
  assert.equal(tipsOf(repo).at(-1), "a b c d");
  for (const tip of tipsOf(repo)) assert.ok(repo.noted("runs").includes(tip), `${tip} was checked`);
});

test("the plan whose file a failure names is tried last, and the others land in one run", async () => {
  const { repo } = await behindOne(`${CHECK} || { echo new/bad:1: error; false; }`);
  const joined = await joinAll(repo, ["b", "bad", "c", "d"]);
  await untilAllWait(repo);
  release(repo);
  assert.deepEqual(
    [(await endsOf(joined)).map(({ error }) => error?.code), repo.noted("runs"), repo.leftovers()],
    [[undefined, "CHECK_FAILED", undefined, undefined], ["a", "a b bad c d", "a b c d", "a b bad c d"], []],
  );
});

test("a plan that a failure names wrongly still lands", async () => {
  const { repo } = await behindOne(`${CHECK} || { echo new/b:1: error; false; }`);
  const joined = await joinAll(repo, ["b", "bad", "c"]);
  await untilAllWait(repo);
  release(repo);
  assert.deepEqual(
    [(await endsOf(joined)).map(({ error }) => error?.code), tipsOf(repo)],
    [
      [undefined, "CHECK_FAILED", undefined],
      ["a", "a c", "a b c"],
    ],
  );
});

test("a plan that collides with one ahead fails by itself, and the batch closes around it", async () => {
  const { repo } = await behindOne();
  const joined = [
    await join(repo, adding("b")),
    await join(repo, plan(create("new/b", "other"))),
    await join(repo, adding("c")),
  ];
  await untilAllWait(repo);
  release(repo);
  assert.deepEqual(
    [(await endsOf(joined)).map(({ error }) => error?.code), repo.noted("runs")],
    [
      [undefined, "FILE_EXISTS", undefined],
      ["a", "a b c"],
    ],
  );
});

test.slow(
  "agents share a batch across terminals and sessions, but not if a variable could change the verdict",
  async () => {
    const { repo } = await behindOne();
    const terminal = (name) => ({ TERM_SESSION_ID: name, CLAUDE_PROJECT_DIR: name, TMUX_PANE: name });
    const joined = [];
    for (const [name, more] of [["b"], ["c"], ["d", { SKIP_SLOW: "1" }]]) {
      const env = { ...terminal(name), ...more };
      joined.push(await joinAsProcess(repo, () => repo.start(["apply", "-"], { input: adding(name), env })));
    }
    release(repo);
    await endsOf(joined);
    assert.deepEqual(repo.noted("runs"), ["a", "a b c", "a b c d"]);
  },
);

test.slow("a check that reads the list of changed files judges each change by itself", async () => {
  const { repo } = await behindOne(`${CHECK} && grep -qa 'new/[ac]' "$MFC_CHANGED_FILES"`);
  const joined = await joinAll(repo, ["b", "c"]);
  release(repo);
  assert.deepEqual(
    (await endsOf(joined)).map(({ error }) => error?.code),
    ["CHECK_FAILED", undefined],
  );
});

for (const place of ["here", "on a worker"]) {
  test.slow(`so does one whose script reads it, the first time too, ${place}`, async () => {
    const repo = queueRepo(undefined, `${CHECK} && sh rule.sh`);
    repo.commit({ "rule.sh": `test ! -e new/b || grep -qa 'new/[ac]' "$MFC_CHANGED_FILES"` });
    if (place !== "here") repo.git("config", "mfc.runner", launcherFor(repo));
    const first = await join(repo, adding("a"), { checks: ["true"] });
    await untilRuns(repo, 1);
    const joined = await joinAll(repo, ["b", "c"]);
    await untilAllWait(repo);
    release(repo);
    const ends = await endsOf([first, ...joined]);
    assert.deepEqual(
      ends.map(({ error }) => [error?.code, error?.failsOnTarget].join("")),
      ["", "CHECK_FAILED", ""],
    );
    assert.match(ends[1].error.message, /failed with exit status 1/);
  });
}

test.slow("a pass on the files of a batch that failed is reported", async () => {
  const { repo } = await behindOne(`${CHECK} && test $(wc -l < "$BOX/runs") != 2`);
  const joined = await joinAll(repo, ["b", "c"]);
  release(repo);
  assert.match((await endsOf(joined))[1].warnings.join(), /failed and then passed/);
});

test("a plan with a check of its own shares no batch", async () => {
  const { repo } = await behindOne();
  const joined = [await join(repo, adding("b"), { checks: ["false"] }), await join(repo, adding("c"))];
  release(repo);
  assert.deepEqual(
    (await endsOf(joined)).map(({ error }) => error?.code),
    ["CHECK_FAILED", undefined],
  );
});

test("the user's edit to one member's file fails that member alone, and stays", async () => {
  const { repo } = await behindOne();
  const joined = [await join(repo, plan(edit("a.txt", "alpha", "A"))), await join(repo, adding("c"))];
  await untilAllWait(repo);
  repo.write({ "a.txt": "alpha\nmine\n" });
  release(repo);
  assert.deepEqual(
    (await endsOf(joined)).map(({ error }) => error?.code),
    ["UNCOMMITTED_CHANGES", undefined],
  );
  assert.deepEqual(
    [repo.read("a.txt"), repo.blob("HEAD:a.txt"), tipsOf(repo)],
    ["alpha\nmine\n", "alpha\n", ["a", "a c"]],
  );
});

for (const [moment, at, tip, status] of [
  ["before the point of no return", "^link .*token", "a c", "rolled_back"],
  ["after it", "^tell git to commit", "a b c", "completed"],
]) {
  for (const signal of ["SIGKILL", "SIGINT"]) {
    test(`a member that gets ${signal} ${moment} ends with a true record`, async () => {
      const { repo } = await behindOne();
      const member = await joinAsProcess(repo, applying(repo, "b"));
      const leader = await joinAsProcess(repo, () => startUntil(repo, { at, how: "pause", input: adding("c") }));
      release(repo);
      await until(() => new RegExp(at, "m").test(repo.read("../steps") ?? ""));
      process.kill(member.pid, signal);
      const repository = await repo.open();
      if (signal === "SIGKILL") await member.ended.then(() => repository.log());
      else await until(async () => (await queueOf(repo))[0].state !== "waiting");
      repo.write({ "../resume": "" });
      await Promise.all([member.ended, leader.ended]);
      assert.deepEqual(
        [tipsOf(repo).at(-1), (await repository.show(member.planId)).status, repo.leftovers()],
        [tip, status, []],
      );
    });
  }
}

test.sweep("if the plan that publishes a batch is killed, the others land once, on a checked tip", async () => {
  const names = ["git prepare", "git checkout-index", "tell git to commit", "unlink .git/index.lock"];
  const steps = sample(
    names.map((name, at) => ({ name, at })),
    3,
    ({ name }) => name.startsWith("tell"),
  );
  const tips = await sweep(steps, async ({ name }) => {
    const { repo } = await behindOne();
    const member = await join(repo, adding("b"));
    const leader = await joinAsProcess(repo, () => startUntil(repo, { at: `^${name}$`, input: adding("c") }));
    release(repo);
    assert.deepEqual([(await leader.ended).signal, (await member.ended).status], ["SIGKILL", "completed"]);
    const tip = tipsOf(repo).at(-1);
    const { status } = await (await repo.open()).show(leader.planId);
    assert.deepEqual(
      [status === "completed", repo.noted("runs").includes(tip), repo.status(), repo.leftovers()],
      [tip === "a b c", true, "", []],
    );
    return tip;
  });
  assert.deepEqual(tips, ["a b", "a b c"]);
});

test.run();
