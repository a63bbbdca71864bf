// scripts/verify/work-model.mjs runs the same model at length.
import assert from "node:assert/strict";
import { openRepository } from "git-mfc";
import { runSequence } from "../../scripts/lib/work-model/sequence.mjs";
import { isFullRun, test } from "../support/repo.js";

test.sweep("in random sequences, only a source's own lines land, and none is lost or put back", async () => {
  const tally = {};
  const count = isFullRun ? 30 : 5;
  for (let seed = 1; seed <= count; seed += 1) await runSequence(seed, openRepository, tally);
  assert.ok(tally.landed >= count, JSON.stringify(tally));
});

test.run();
