import assert from "node:assert/strict";
import { crash, listSteps, recover, sample, sweep } from "../support/crash.js";
import { makeRepo, START, test } from "../support/repo.js";

async function scene() {
  const repo = makeRepo({ ...START, gone: "" });
  repo.write({ "a.txt": "earlier\n", "new/file": "", gone: null });
  const { snapshot } = await (await repo.open()).diff();
  const wanted = repo.files();
  repo.git("stash", "-qu");
  repo.write({ "a.txt": "later\n", "b.txt": "staged\n", since: "" });
  repo.git("add", "b.txt");
  return { repo, wanted, args: ["restore", snapshot] };
}

test.slow("after a kill at any step of a restore, the files are all old or all restored", async () => {
  const first = await scene();
  const steps = await listSteps(first.repo, first.args);
  const outcomes = await sweep(
    sample(steps, 30, () => false),
    async ({ at }) => {
      const { repo, wanted, args } = await scene();
      const before = repo.snapshot();
      await crash(repo, { at, args });
      await recover(repo);
      const outcome = repo.read("since") === null ? "restored" : "absent";
      assert.deepEqual(
        [repo.snapshot(), repo.leftovers()],
        [outcome === "absent" ? before : { ...before, files: wanted }, []],
      );
      await (await repo.open()).restore(args[1]);
      assert.deepEqual(repo.files(), wanted);
      return outcome;
    },
  );
  assert.deepEqual(outcomes, ["absent", "restored"]);
});

test.run();
