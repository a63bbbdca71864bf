import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { inProject } from "../../scripts/lib/project.mjs";
import { makeRepo, test } from "../support/repo.js";

const bench = (...args) =>
  spawnSync(process.execPath, [inProject("scripts/bench/main.mjs"), "--smoke", "--runs", "1", ...args], {
    encoding: "utf8",
  });

test("the benchmark's scenarios run, and report both sides", () => {
  const only = "checked,land,queue,arrivals,worker,mcp,incremental,hook,turn";
  const { status, stdout, stderr } = bench("--sizes", "40", "--only", only, "--json");
  assert.equal(status, 0, stderr);
  const { rows } = JSON.parse(stdout);
  assert.equal([...new Set(rows.map((row) => row.scenario))].join(), only);
  for (const { mfc, other, ratio } of rows) assert.equal(ratio, mfc.median / other.median);
});

test("the benchmark's WebSocket clients hear every plan", () => {
  const { status, stdout, stderr } = bench("--sizes", "1", "--only", "events");
  assert.equal(status, 0, stderr);
  assert.match(stdout, /while 2 plans land \(\d+ events each/);
});

test("the simulated queue lands a burst in one run, and tells each failure a run after the last", () => {
  const args = [
    "--agents",
    "8",
    "--hours",
    "0",
    "--check",
    "60",
    "--prepare",
    "0",
    "--workers",
    "1",
    "--failing",
    "0,100",
  ];
  const { stdout, stderr } = spawnSync(
    process.execPath,
    [inProject("scripts/bench/simulation/simulate-queue.mjs"), ...args],
    {
      encoding: "utf8",
    },
  );
  assert.match(stdout, /^\| 0% \| 1 \| 1\.0 \/ 1\.0 \| +\| 8 \| 1 \|/m, stderr);
  assert.ok(Number(/^\| 100% \| 1 \| +\| \S+ \/ (\S+)/m.exec(stdout)[1]) >= 8, stdout);
});

test("the benchmark prints a table for a given repository, and leaves it untouched", () => {
  const repo = makeRepo();
  const before = repo.snapshot();
  const { status, stdout, stderr } = bench(repo.root, "--only", "unchecked");
  assert.equal(status, 0, stderr);
  assert.match(stdout, /^\| `apply --skip-checks` \| 2 \| .* \| [\d.]+× \|.*\n\n.*\n.* cores, .* Node \d/m);
  assert.deepEqual(repo.snapshot(), before);
  assert.equal(bench("--only", "nothing").status, 2);
});

test.run();
