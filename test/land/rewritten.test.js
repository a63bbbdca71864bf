// Work that has landed, or is being checked, and that its owner or the target's then rewrites.
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { startUntil, stepsTaken } from "../support/crash.js";
import { makeRepo, setVariable, test } from "../support/repo.js";
import {
  filesOn,
  followHint,
  land,
  landsFrom,
  landWhile,
  refusesFrom,
  startIn,
  startOn,
} from "../support/worktrees.js";

const PAUSE = "/snapshots/.*tmp_obj";
const FIRST = { feature: "good\nDEBUG\n", debug: "d\n" };
const CORRECTION = { feature: "good\n", debug: null };
const state = (repo) => [repo.read("feature"), repo.read("debug")];
const amend = (place, files) => (
  place.write(files),
  place.git("add", "-A"),
  place.git("commit", "-q", "--amend", "--no-edit")
);

async function scene() {
  const repo = makeRepo({ base: "" });
  return { repo, worktree: await startIn(repo, "w", FIRST) };
}

test("an amend of a landed commit lands as a correction", async () => {
  const { repo, worktree } = await scene();
  await landsFrom(worktree);
  amend(worktree, CORRECTION);
  await landsFrom(worktree);
  assert.deepEqual(
    [state(repo), state(worktree)],
    [
      ["good\n", null],
      ["good\n", null],
    ],
  );
});

test.slow(
  "so does a fixup, an amend during the check, an amend after a squash by hand, and a second land",
  async () => {
    const ways = {
      async fixup({ worktree }) {
        await landsFrom(worktree);
        worktree.commit(CORRECTION, `fixup! ${worktree.head()}`);
        worktree.git("-c", "sequence.editor=true", "rebase", "-q", "-i", "--autosquash", "HEAD~2");
      },
      async during({ worktree }) {
        worktree.commit();
        await landWhile(worktree, () => amend(worktree, CORRECTION));
      },
      squashed({ repo, worktree }) {
        worktree.commit();
        repo.git("merge", "-q", "--squash", "w");
        repo.commit({}, "Squashed");
        amend(worktree, CORRECTION);
      },
      async twice({ worktree }) {
        const later = [];
        await landWhile(worktree, () => (worktree.write(CORRECTION), later.push(land(worktree))));
        assert.equal((await later[0]).error, undefined);
      },
    };
    for (const [name, rewrite] of Object.entries(ways)) {
      const { repo, worktree } = await scene();
      await rewrite({ repo, worktree });
      assert.equal((await land(worktree)).error, undefined, name);
      assert.deepEqual([state(repo), worktree.head(), worktree.status()], [["good\n", null], repo.head(), ""], name);
    }
  },
);

test.slow("an amend that only takes out a file is work, also to `status` and `remove`", async () => {
  const ways = {
    landed: ({ worktree }) => landsFrom(worktree),
    squashed({ repo, worktree }) {
      worktree.commit();
      repo.git("merge", "-q", "--squash", "w");
      repo.commit({}, "Squashed");
    },
  };
  for (const [name, arrive] of Object.entries(ways)) {
    const { repo, worktree } = await scene();
    await arrive({ repo, worktree });
    const stateNow = () => repo.mfc(["status", "--json"]).json.worktrees.find(({ branch }) => branch === "w").state;
    worktree.git("commit", "-q", "--amend", "-m", "In other words");
    assert.equal(stateNow(), "landed", name);
    amend(worktree, { debug: null });
    assert.equal(stateNow(), "working", name);
    assert.equal(repo.mfc(["remove", "w", "--json"]).json.error.code, "UNCOMMITTED_CHANGES", name);
    await landsFrom(worktree);
    assert.deepEqual(state(repo), [FIRST.feature, null], name);
  }
});

test.slow("such an amend survives a removal of the worktree, also on its second branch", async () => {
  const { repo, worktree } = await scene();
  worktree.git("switch", "-qc", "second");
  await landsFrom(worktree);
  amend(worktree, { debug: null });
  const mfc = await repo.open();
  await mfc.restore((await mfc.remove(["second"], { force: true })).removed[0].snapshot);
  await landsFrom(worktree);
  assert.deepEqual(state(repo), [FIRST.feature, null]);
});

test.slow("a commit that takes back part of a landing lands after the target was amended to the same end", async () => {
  const repo = makeRepo({ base: "" });
  const worktree = await startIn(repo, "w", { ...FIRST, extra: "e\n" });
  await landsFrom(worktree);
  amend(repo, { extra: null });
  worktree.commit({ extra: null, debug: null });
  await landsFrom(worktree);
  assert.deepEqual(state(repo), [FIRST.feature, null]);
});

test.slow("a file that the second of two overlapping landings brought can be deleted", async () => {
  const { repo, worktree } = await scene();
  worktree.commit();
  worktree.write({ uncommitted: "u\n" });
  // Each stops after it has landed, at the snapshot that it takes before it moves the worktree.
  const landAndPause = async (from, args) => {
    const started = startUntil(from, { at: PAUSE, how: "pause", args, input: "" });
    while (!stepsTaken(from).some((step) => step.match(PAUSE))) await sleep(20);
    return () => (from.write({ "../resume": "" }), started.ended);
  };
  const first = await landAndPause(repo, ["land", "w"]);
  worktree.write({ late: "l\n" });
  const second = await landAndPause(worktree, ["land"]);
  assert.equal(repo.read("late"), "l\n");
  await first();
  assert.match((await second()).stdout, /was not moved/);
  worktree.write({ late: null });
  await landsFrom(worktree);
  assert.deepEqual(
    [filesOn(repo, "main"), worktree.head()],
    [["base", "debug", "feature", "uncommitted"], repo.head()],
  );
});

test.slow("a stash, a reset or a deleted worktree during the check takes nothing back", async () => {
  const ways = {
    stash: ({ worktree }) => worktree.git("stash", "-qu"),
    "stash of one file": ({ worktree }) => worktree.git("stash", "push", "-qu", "debug"),
    reset: ({ worktree }) => (worktree.git("add", "-A"), worktree.git("reset", "-q", "--hard")),
    deleted({ repo, worktree }) {
      repo.git("worktree", "remove", "--force", worktree.root);
      repo.git("worktree", "add", "-q", worktree.root, "w");
    },
  };
  for (const [name, act] of Object.entries(ways)) {
    const { repo, worktree } = await scene();
    assert.ok((await landWhile(worktree, () => act({ repo, worktree }))).commit, name);
    worktree.write({ more: "" });
    await landsFrom(worktree);
    assert.deepEqual(filesOn(repo, "main"), ["base", "debug", "feature", "more"], name);
    assert.equal(worktree.status(), "", name);
  }
});

test.slow("a stash from just before the landing does not explain an edit during the check", async () => {
  const repo = makeRepo({ base: "" });
  const worktree = await startIn(repo, "w", { base: "draft\n" });
  // The stash's time is no earlier than the landing's, as when both fall in one second.
  setVariable("GIT_COMMITTER_DATE", `@${Math.floor(Date.now() / 1000) + 600} +0000`);
  worktree.git("stash", "-q");
  worktree.write({ base: "kept\ndebug\n" });
  await landWhile(worktree, () => worktree.write({ base: "kept\n" }));
  await land(worktree);
  assert.deepEqual([repo.read("base"), worktree.read("base")], ["kept\n", "kept\n"]);
});

test.slow("a commit that an amend replaced before the landing takes nothing off the target afterwards", async () => {
  const repo = makeRepo({ base: "" });
  const worktree = await startIn(repo, "w");
  worktree.commit({ early: "line\n" });
  worktree.git("commit", "-q", "--amend", "-m", "Reworded");
  worktree.commit({ early: null, feature: "" });
  worktree.write({ draft: "" });
  await landWhile(worktree, () => worktree.git("stash", "-qu"));
  repo.commit({ early: "line\n" });
  worktree.write({ more: "" });
  assert.deepEqual((await land(worktree)).filesChanged, ["more"]);
});

test.slow("the target's own edits do not land once they have been stashed", async () => {
  const repo = makeRepo({ base: "" });
  repo.write(FIRST);
  const { error } = await landWhile(repo, () => repo.git("stash", "-qu"));
  assert.deepEqual([error?.code, filesOn(repo, "main"), repo.status()], ["UNCOMMITTED_CHANGES", ["base"], ""]);
});

test.slow("after a reset, work that has only a part of what landed is refused, with a way out", async () => {
  const { repo, worktree } = await scene();
  await landsFrom(worktree);
  worktree.git("reset", "-q", "HEAD~");
  worktree.write(CORRECTION);
  followHint(worktree, await refusesFrom(repo, worktree, "LANDED_BEFORE"), "git reset");
  await landsFrom(worktree);
  assert.deepEqual(state(repo), ["good\n", null]);
});

test.slow("what was amended off the target does not come back, also through a rebase", async () => {
  const repo = makeRepo({ base: "" });
  repo.commit({ key: "secret\n", other: "o\n" }, "Add");
  const started = await startOn(repo, "started", "main", { one: "" });
  const rebased = await startOn(repo, "rebased", "main", { three: "" });
  repo.git("branch", "plain");
  amend(repo, { key: null });
  await landsFrom(started);
  await landsFrom(await startIn(repo, "plain", { two: "" }));
  rebased.git("rebase", "-q", "main");
  followHint(rebased, await refusesFrom(repo, rebased, "INHERITED_COMMITS"), "git rebase");
  await landsFrom(rebased);
  assert.deepEqual(filesOn(repo, "main"), ["base", "one", "other", "three", "two"]);
});

test.slow("work still counts as landed after both sides have amended it", async () => {
  const ways = {
    squashed({ repo, worktree }) {
      repo.git("merge", "-q", "--squash", "w");
      repo.commit({}, "Squashed");
      amend(worktree, { debug: null });
    },
    landed: ({ worktree }) => landWhile(worktree, () => amend(worktree, { debug: null })),
  };
  for (const [name, arrive] of Object.entries(ways)) {
    const { repo, worktree } = await scene();
    worktree.commit();
    await arrive({ repo, worktree });
    repo.write({ feature: "good\n" });
    repo.git("commit", "-qa", "--amend", "-m", "In other words");
    amend(repo, { extra: "" });
    await landsFrom(worktree);
    assert.deepEqual(state(repo), ["good\n", null], name);
    assert.deepEqual([worktree.head(), worktree.status()], [repo.head(), ""], name);
  }
});

test.slow("a branch that was squashed or rebased on a forge brings only what is newer", async () => {
  for (const merge of [
    ["merge", "-q", "--squash", "w"],
    ["cherry-pick", "main..w"],
  ]) {
    const repo = makeRepo({ base: "" });
    const worktree = await startOn(repo, "w", "main", { f: "f\n" });
    worktree.commit({ g: "g\n", h: "h\n" });
    repo.commit({ moved: "" });
    repo.git(...merge);
    repo.commit({ alongside: "" });
    repo.commit({ f: null, alongside: null });
    repo.git("branch", "copy", "w");
    assert.equal((await land(repo, {}, "copy")).commit, undefined);
    worktree.commit({ g: null }, "Drop g");
    await landsFrom(worktree);
    assert.deepEqual([filesOn(repo, "main"), repo.git("log", "-1", "--format=%s")], [["base", "h", "moved"], "Drop g"]);
  }
});

test.slow("a file that landed can be deleted after a `git switch -c` during its checks", async () => {
  const { repo, worktree } = await scene();
  await landWhile(worktree, () => worktree.git("switch", "-q", "-c", "next"));
  worktree.write({ debug: null });
  await landsFrom(worktree);
  assert.deepEqual(state(repo), [FIRST.feature, null]);
});

const numbered = (word, count) => Array.from({ length: count }, (_, at) => `${word} ${at}\n`).join("");

test.slow("after a second squash of one branch, all that the branch has taken back since lands", async () => {
  const repo = makeRepo({ base: "" });
  const worktree = await startOn(repo, "w", "main", { first: "first\n" });
  for (const files of [{ first: null, second: numbered("second", 6) }, { third: "third\n" }, { second: null }]) {
    repo.git("merge", "-q", "--squash", "w");
    repo.commit({}, "Squashed");
    worktree.commit(files);
  }
  assert.deepEqual(filesOn(repo, "main"), ["base", "first", "second", "third"]);
  await landsFrom(worktree);
  assert.deepEqual([filesOn(repo, "main"), worktree.status()], [["base", "third"], ""]);
});

/** `w` has two commits, and main gets a squash of them to which a reviewer has made `edits`. */
async function squashedWith(edits) {
  const repo = makeRepo({ base: "" });
  const worktree = await startOn(repo, "w", "main", { f: numbered("f", 6) });
  worktree.commit({ g: numbered("g", 3), debug: "print\n" });
  repo.git("merge", "-q", "--squash", "w");
  repo.commit(edits, "Squashed");
  worktree.commit({ newer: numbered("newer", 20) });
  return { repo, worktree };
}

test.slow("what a squash left out or rewrote lands only when a person asks for it", async () => {
  for (const edits of [{ debug: null }, { f: numbered("f", 6).replace("f 3", "better") }]) {
    const { repo, worktree } = await squashedWith(edits);
    const refusal = await refusesFrom(repo, worktree, "LANDED_BEFORE");
    assert.match(refusal.error.message, /main has most of the work of w/);
    followHint(worktree, refusal, "git rebase");
    assert.deepEqual((await landsFrom(worktree)).filesChanged, ["newer"]);
  }
  const asked = await squashedWith({ debug: null });
  assert.deepEqual((await landsFrom(asked.worktree, { again: true })).filesChanged, ["debug", "newer"]);
  const merged = await squashedWith({ debug: null });
  merged.worktree.git("merge", "-q", "--no-edit", "main");
  await landsFrom(merged.worktree);
  const conflicting = await squashedWith({ f: numbered("f", 6).replace("f 3", "better") });
  const conflict = await refusesFrom(conflicting.repo, conflicting.worktree, "MERGE_CONFLICT", { again: true });
  assert.match(conflict.error.hint, /git merge main/);
});

test.slow("an edited squash is noticed after an exact squash of the earlier commits too", async () => {
  const repo = makeRepo({ base: "" });
  const worktree = await startOn(repo, "w", "main", { earlier: numbered("earlier", 20) });
  repo.git("merge", "-q", "--squash", "w");
  repo.commit({}, "First squash");
  worktree.commit({ f: numbered("f", 8), debug: "print\n" });
  repo.commit({ f: numbered("f", 8) }, "Second squash");
  await refusesFrom(repo, worktree, "LANDED_BEFORE");
});

test.slow("a cherry-pick, a like change to a lockfile and an amend are not taken for such a squash", async () => {
  const repo = makeRepo({ base: "" });
  const picked = await startOn(repo, "picked", "main", { small: "one\n" });
  picked.commit({ large: numbered("large", 9) });
  repo.git("cherry-pick", "picked");
  assert.deepEqual((await landsFrom(picked)).filesChanged, ["small"]);

  const lockfile = { "Cargo.lock": numbered("crate", 30), "flake.lock": numbered("input", 30) };
  const locked = await startOn(repo, "locked", "main", { ...lockfile, own: "own\n" });
  repo.commit(lockfile);
  assert.deepEqual((await landsFrom(locked)).filesChanged, ["own"]);

  const amended = await startOn(repo, "amended", "main", { f: numbered("f", 9) });
  repo.git("merge", "-q", "--squash", "amended");
  repo.commit({}, "Squashed");
  amended.write({ f: numbered("f", 10) });
  amended.git("commit", "-qa", "--amend", "--no-edit");
  assert.deepEqual((await landsFrom(amended)).filesChanged, ["f"]);
});

test.slow("work that was reverted, or reset off the target, lands again only when asked", async () => {
  const ways = {
    reverted({ repo, worktree }) {
      worktree.commit();
      repo.git("merge", "-q", "--squash", "w");
      repo.commit({}, "Squashed");
      repo.git("revert", "--no-edit", "HEAD");
    },
    async reset({ repo, worktree }) {
      await landsFrom(worktree);
      repo.git("reset", "-q", "--hard", "HEAD~");
    },
  };
  for (const takeBack of Object.values(ways)) {
    const { repo, worktree } = await scene();
    await takeBack({ repo, worktree });
    assert.match((await refusesFrom(repo, worktree, "LANDED_BEFORE")).error.hint, /--again/);
    await landsFrom(worktree, { again: true });
    assert.deepEqual(state(repo), Object.values(FIRST));
  }
});

test.run();
