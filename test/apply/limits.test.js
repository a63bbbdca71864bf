import assert from "node:assert/strict";
import fs from "node:fs";
import { create, edit, makeRepo, move, plan, remove, SIMPLE, test } from "../support/repo.js";

const MIB = 2 ** 20;

/** Runs `apply` with a heap far smaller than the input. Gives the result, and the peak memory in MiB. */
function applyInSmallHeap(repo, args, input) {
  repo.write({ "../peak.cjs": 'process.on("exit", () => console.error(process.resourceUsage().maxRSS));' });
  const node = ["--max-old-space-size=64", "--require", repo.beside("peak.cjs")];
  const outcome = repo.mfc(["apply", "--json", ...args], { input, node });
  assert.equal(outcome.signal, null, outcome.stderr);
  return { ...outcome.json, peak: Number(outcome.stderr) / 1024 };
}

test("an oversized plan file is refused unread, and endless input once it passes the limit", () => {
  const repo = makeRepo();
  repo.write({ "../huge.json": "" });
  fs.truncateSync(repo.beside("huge.json"), 1024 * MIB);
  for (const [input, most] of [
    [repo.beside("huge.json"), 200],
    ["/dev/zero", 500],
  ]) {
    const { error, peak } = applyInSmallHeap(repo, [input]);
    assert.deepEqual([error.code, peak < most], ["LIMIT_EXCEEDED", true], `${peak} MiB`);
  }
});

test("files count against the limit in phases too, and sizes add up", async () => {
  const repo = makeRepo();
  const files = Array.from({ length: 50_001 }, (_, index) => remove(`f${index}`));
  assert.match((await repo.refuses("LIMIT_EXCEEDED", { phases: [{ files }, { files }] })).error.message, /100,000/);
  const text = "x".repeat(MIB);
  const many = Array.from({ length: 257 }, (_, index) => create(`f${index}`, text));
  assert.match((await repo.refuses("LIMIT_EXCEEDED", plan(...many))).error.message, /256 MiB/);
});

test("a committed file past the limit cannot be edited, but can be moved and deleted, all without being held", () => {
  const repo = makeRepo();
  repo.write({ big: "" });
  fs.truncateSync(repo.path("big"), 100 * MIB + 1);
  repo.git("-c", "core.compression=1", "add", "big");
  repo.git("commit", "-qm", "big");
  const usual = applyInSmallHeap(repo, ["-"], SIMPLE).peak;
  const results = [edit("big", "a", "b"), move("big", "moved"), remove("moved")].map((change) =>
    applyInSmallHeap(repo, ["-"], plan(change)),
  );
  assert.match(results[0].error.message, /big .*100 MiB/);
  assert.deepEqual(
    results.map(({ status }) => status),
    ["rolled_back", "completed", "completed"],
  );
  for (const { peak } of results) assert.ok(peak < usual + 50, `${peak} MiB, against ${usual} for a small file`);
});

test("a check that prints far more than the heap holds still passes", () => {
  const check = "dd if=/dev/zero bs=1048576 count=200 2> /dev/null | tr '\\0' x; echo end";
  const { status, checks } = applyInSmallHeap(makeRepo(), ["-", "--check", check], SIMPLE);
  assert.deepEqual([status, checks[0].output.slice(-6)], ["completed", "xxend\n"]);
});

test.run();
