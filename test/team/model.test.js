// A stack of two, a reviewer and a moving main, in a random order. Each person has files of their own, so what a
// branch must hold is known at every step.
import assert from "node:assert/strict";
import fc from "fast-check";
import { outerEnvironment, test } from "../support/repo.js";
import { land, startOn } from "../support/worktrees.js";
import { pushTo, settings, squashMerge, stateOf, sync, team } from "./scene.js";

const SEED = Number(outerEnvironment.MFC_TEST_SEED ?? 1);
const CASES = Number(outerEnvironment.MFC_TEST_CASES ?? 1);
const ACTS = ["edit", "edit", "delete", "commit", "amend", "review", "main", "sync", "land", "land", "land", "merge"];
const steps = fc.array(fc.tuple(fc.constantFrom(...ACTS), fc.nat(1), fc.nat(1)), { minLength: 20, maxLength: 20 });

const ownedBy = (names, owner, read) =>
  Object.fromEntries(names.filter((name) => name.startsWith(owner)).map((name) => [name, read(name)]));
const onBranch = (repo, branch, owner) =>
  ownedBy(repo.git("ls-tree", "--name-only", branch).split("\n"), owner, (name) => repo.blob(`${branch}:${name}`));

async function play(sequence) {
  const { remote, mine, theirs } = team(settings({ land: { via: "pr" } }));
  const sides = [];
  for (const [name, target] of Object.entries({ api: "main", ui: "api" })) {
    const files = { [`${name}-first`]: `${name}\n` };
    sides.push({ name, files, reviews: {}, repo: await startOn(mine, name, target, files) });
  }
  const log = [];
  for (const [at, [act, which, slot]] of [...sequence, ["land", 0], ["land", 1]].entries()) {
    const side = sides[which];
    const { name, repo, files, reviews } = side;
    const [file, text] = [`${name}-${slot}`, `${name} at step ${at}\n`];
    log.push(`${act} ${name} ${slot}`);
    const check = (actual, expected) => assert.deepEqual(actual, expected, log.join(", "));
    if (act === "edit") repo.write({ [file]: (files[file] = text) });
    if (act === "delete" && files[file] && delete files[file]) repo.write({ [file]: null });
    if (act === "commit" && repo.status() !== "") repo.commit({}, `Step ${at}`);
    if (
      act === "amend" &&
      side.base &&
      side.pushed === repo.head() &&
      repo.git("log", "-1", "--format=%s%p").startsWith("Land")
    ) {
      repo.write({ [file]: (files[file] = text) });
      repo.git("add", "-A");
      repo.git("commit", "-q", "--amend", "--no-edit", "--allow-empty");
    }
    if (act === "main") pushTo(theirs, "main", { [`main-${slot}`]: text });
    if (act === "review" && side.base) pushTo(theirs, name, { [`review-${name}`]: (reviews[`review-${name}`] = text) });
    if (act === "sync") check((await sync(repo)).error, undefined);
    if (act === "merge" && side.base === "main" && remote.git("diff", `main...${name}`) !== "") {
      squashMerge(theirs, name);
      side.base = undefined;
    }
    if (act === "land") {
      const { error, pullRequest, commit } = await land(repo, { defaultMessage: `Land ${at}` }).catch((thrown) => ({
        error: thrown,
      }));
      // A child must wait for what its parent has not proposed yet.
      if (which === 1 && ["UNKNOWN_BRANCH", "UNPUSHED_COMMITS"].includes(error?.code)) continue;
      check(error?.message, undefined);
      const [branch, base] = pullRequest ? [name, pullRequest.base] : ["main", "main"];
      Object.assign(side, { base: pullRequest?.base, pushed: commit });
      check([onBranch(remote, branch, `${name}-`), onBranch(remote, branch, `review-${name}`)], [files, reviews]);
      const changed = remote.git("diff", "--name-only", `${base}...${branch}`).split("\n");
      check(
        changed.filter((one) => one !== "" && !one.includes(name)),
        [],
      );
      check([repo.status(), await stateOf(mine, name)], ["", pullRequest ? "proposed" : "landed"]);
    }
    const present = repo.files().map((line) => line.split(" ")[0]);
    check(
      ownedBy(present, `${name}-`, (one) => repo.read(one)),
      files,
    );
  }
}

test.slow("whatever the order, a request has its own work and its reviewer's, and nothing else", async () => {
  for (const sequence of fc.sample(steps, { seed: SEED, numRuns: CASES })) await play(sequence);
});

test.run();
