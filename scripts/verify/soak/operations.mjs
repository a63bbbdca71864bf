// What the soak kills. Each operation is to bring one commit to the branch that the checkout is on when it starts.
//   byHand(repo)   makes that commit without mfc
//   prepare(repo)  sets up whatever else the operation needs, in the scene that every case is copied from (optional)
//   afterwards(repo, facts)  judges what only this operation leaves, once the rest is judged (optional)
//   start(repo)    starts the program, as Sandbox.start does
import assert from "node:assert/strict";
import { Sandbox } from "../../lib/sandbox.mjs";
import { commitByHand, PLAN } from "../../lib/crash-scene.mjs";

/** In a sparse repository its folder is collapsed, and is the last entry of the index. */
export const LAST_PATH = "zone/last.txt";

export const SOURCE = "source";

const input = { ...PLAN, files: [...PLAN.files, { path: LAST_PATH, operation: "modify", content: "new\n" }] };

function byHand(repo) {
  repo.write({ [LAST_PATH]: "new\n" });
  commitByHand(repo);
}

/** The same change, as uncommitted work in a worktree of its own, on the first commit. */
const land = {
  byHand,
  prepare(repo) {
    repo.git("worktree", "add", "-q", "-b", SOURCE, `../${SOURCE}`, "main~1");
    const source = new Sandbox(repo.path(`../${SOURCE}`));
    if (source.read(LAST_PATH) === null) source.git("sparse-checkout", "disable");
    byHand(source);
    source.git("reset", "-q", "HEAD~1");
  },
  start: (repo) => repo.start(["land", SOURCE, "--check", "true"]),
  /** Whatever the kill left, one more `land` ends with the change on the branch once, and with a clean source. */
  afterwards(repo, { branch, change, plansOn }) {
    const { status, stdout, stderr } = repo.mfc(["land", SOURCE, "--branch", branch]);
    assert.equal(status, 0, stdout + stderr);
    assert.deepEqual(
      plansOn(branch).map(({ changes }) => changes),
      [change],
    );
    const source = new Sandbox(repo.path(`../${SOURCE}`));
    assert.deepEqual([source.status(), source.read(LAST_PATH), repo.leftovers()], ["", "new\n", []]);
  },
};

export const OPERATIONS = {
  land,
  apply: { byHand, start: (repo) => repo.start(["apply", "-"], { input }) },
  "checked apply": { byHand, start: (repo) => repo.start(["apply", "-", "--check", "true"], { input }) },
};
