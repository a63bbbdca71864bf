// `land` changes two checkouts, so a kill is tried at the steps of both landings and at those between them.
import assert from "node:assert/strict";
import { crash, listSteps, recover, sample, sweep } from "../support/crash.js";
import { makeRepo, NINE_LINES, Repo, test } from "../support/repo.js";
import { land } from "../support/worktrees.js";

const ARGS = ["land", "w"];
const withLines = (...words) => words.reduce((text, word) => text.replace(word[0], word), NINE_LINES);

function scene() {
  const repo = makeRepo({ n: NINE_LINES, old: "old\n" });
  repo.git("config", "mfc.objectWriter", "git");
  repo.git("worktree", "add", "-q", "-b", "w", "../w");
  const work = new Repo(repo.beside("w"));
  work.commit({ committed: "committed\n" });
  work.write({ n: withLines("1st"), old: null, untracked: "untracked\n" });
  repo.commit({ n: withLines("9th"), theirs: "theirs\n" });
  return { repo, work };
}

test.sweep(
  "after a kill at any step, neither side has lost work, and the next land brings only what is missing",
  async () => {
    const steps = await listSteps(scene().repo, ARGS);
    const isVital = ({ name }) => /^tell git to commit|^git commit$/.test(name);
    const outcomes = await sweep(sample(steps, 30, isVital), async ({ at }) => {
      const { repo, work } = scene();
      const [tip, sourceTip, files] = [repo.head(), work.head(), work.files()];
      await crash(repo, { at, args: ARGS });
      for (const warning of (await recover(repo)).warnings) assert.match(warning, /^A copy of your uncommitted n,/);
      const outcome = repo.head() === tip ? "absent" : work.head() === sourceTip ? "landed" : "moved";
      assert.deepEqual([repo.status(), work.files()], ["", outcome === "moved" ? repo.files() : files]);

      // The same line again: a merge from the old base would conflict with the work that has landed.
      work.write({ n: work.read("n").replace("1st", "1st again") });
      const { error, warnings } = await land(work);
      assert.deepEqual(
        [error, warnings, repo.status(), work.status(), work.head()],
        [undefined, [], "", "", repo.head()],
      );
      assert.deepEqual(
        [repo.read("n"), repo.git("ls-files")],
        [withLines("9th", "1st again"), "committed\nn\ntheirs\nuntracked"],
      );
      assert.deepEqual(
        [repo.git("rev-list", "--count", `${tip}..`), repo.leftovers()],
        [outcome === "absent" ? "1" : "2", []],
      );
      return outcome;
    });
    assert.deepEqual(outcomes, ["absent", "landed", "moved"]);
  },
);

test.run();
