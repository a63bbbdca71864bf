// Judges a case once mfc has ended, recovery has run and the user has stopped.
import assert from "node:assert/strict";
import { readRecords } from "../../lib/crash-scene.mjs";
import { blobId, readHistory } from "./history.mjs";
import { SOURCE } from "./operations.mjs";
import { readRefs, viewOf } from "./scene.mjs";
import { ACTIVITIES } from "./user.mjs";
import { fileOf, textOf } from "./work.mjs";

const BRANCHES = ["main", "other"];

/** "landed" or "absent"; throws for anything else. `ownBranches` are those that mfc may have found checked out. */
export async function judge({ scene, main, repo, user, ownBranches, operation }) {
  assert.deepEqual(
    main.leftovers().filter((name) => !name.includes("mfc/sources/")),
    [],
    "Something is left behind.",
  );
  assert.ok(await user.finish(), "The user cannot finish the command that broke off.");
  const view = viewOf(repo);
  const refs = readRefs(repo);
  checkRefs(refs, scene.refs, user);
  checkUncommitted(repo, user, scene.refs.stash);

  assert.ok(await ACTIVITIES.commit(user), "The user's next commit fails.");
  repo.git("fsck", "--strict", "--no-dangling");
  const histories = Object.fromEntries(BRANCHES.map((branch) => [branch, readHistory(repo, branch)]));
  checkCommitted(histories, user);

  const landed = findPlan(histories, scene.change);
  assert.ok(!landed || ownBranches.includes(landed.branch), `The plan is on ${landed?.branch}, not on its own branch.`);
  assert.deepEqual(view, scene.endings[landed?.branch === user.branch ? "landed" : "absent"]);
  checkRecords(readRecords(main.path(".git")), landed, repo, user);
  const plansOn = (branch) => readHistory(repo, branch).filter(({ planId }) => planId);
  operation.afterwards?.(repo, { branch: landed?.branch ?? user.branch, change: scene.change, plansOn });
  return landed ? "landed" : "absent";
}

function checkRefs(refs, before, user) {
  const moving = {
    main: refs.main,
    other: refs.other,
    ...(SOURCE in refs && { [SOURCE]: refs[SOURCE] }),
    ...(user.mayHaveStashed && { stash: refs.stash }),
  };
  assert.deepEqual(refs, { ...before, ...moving, HEAD: user.branch });
}

function checkUncommitted(repo, user, firstStash) {
  // Without its optional lock, `status` cannot fix the index before the commit has read it.
  const status = repo.git("--no-optional-locks", "status", "--porcelain", "--ignored", "-uall").split("\n");
  if (user.mayHaveStashed) followStashes(repo, user, status, firstStash);
  const pieces = Object.entries(user.uncommitted);
  const expected = pieces.map(([name, code]) => `${code} ${fileOf(name)}`);
  assert.deepEqual(status.toSorted(), expected.toSorted());
  for (const [name, code] of pieces) {
    // A `stash pop --index` that broke off may have filled the index and not yet the checkout.
    assert.equal(code === "AD" ? repo.blob(`:${fileOf(name)}`) : repo.read(fileOf(name)), textOf(name));
  }
}

/** Brings the user's account up to date with how far a broken-off stash or pop had come. */
function followStashes(repo, user, status, firstStash) {
  const stashes = repo.git("stash", "list", "--format=%H").split("\n");
  assert.equal(stashes.at(-1), firstStash, "The user's earlier stash is lost.");
  for (const [name, code] of Object.entries(user.uncommitted)) {
    if (code === "??" || code === "!!") continue;
    const now = status.find((line) => line.slice(3) === fileOf(name));
    if (now) {
      user.uncommitted[name] = now.slice(0, 2);
    } else {
      assert.equal(repo.blob(`${stashes[0]}:${fileOf(name)}`), textOf(name));
      delete user.uncommitted[name];
    }
  }
}

/** A change in a commit of the user's that is not a piece of their work came from a wrong index. */
function checkCommitted(histories, user) {
  const changesOn = (branch) => histories[branch].filter(({ planId }) => !planId).flatMap(({ changes }) => changes);
  const commits = (name, line) => line.includes(` ${blobId(textOf(name))} `) && line.endsWith(`\t${fileOf(name)}`);
  const strays = BRANCHES.flatMap(changesOn).filter(
    (line) => !commits("on-upstream", line) && !Object.keys(user.committed).some((name) => commits(name, line)),
  );
  assert.deepEqual(strays, [], `A commit of the user's has changes that they did not make:\n${strays.join("\n")}`);
  for (const [name, branch] of Object.entries(user.committed)) {
    assert.ok(
      changesOn(branch).some((line) => commits(name, line)),
      `${fileOf(name)} is no longer on ${branch}.`,
    );
  }
}

function findPlan(histories, change) {
  const found = BRANCHES.flatMap((branch) =>
    histories[branch].filter(({ planId }) => planId).map((commit) => ({ ...commit, branch })),
  );
  assert.ok(found.length <= 1, "The plan is in more than one place.");
  if (found[0]) assert.deepEqual(found[0].changes, change);
  return found[0];
}

function checkRecords(records, landed, repo, user) {
  const claimed = records
    .filter(({ status, commit }) => commit || status === "executing" || status === "completed")
    .map(({ status, planId, branch, commit }) => ({ status, planId, branch, commit }));
  if (!landed) return assert.deepEqual(claimed, [], "The record claims a plan that git does not have.");
  // A rebase gives the plan a new commit, and the record keeps the one that landed.
  const earlier = user.hasRebased ? repo.git("log", "-g", "--format=%H", landed.branch, "--").split("\n") : [];
  const recorded = claimed[0]?.commit;
  const isRewritten = earlier.includes(recorded) && readHistory(repo, recorded)[0].planId === landed.planId;
  const { planId, branch, id } = landed;
  return assert.deepEqual(claimed, [{ status: "completed", planId, branch, commit: isRewritten ? recorded : id }]);
}
