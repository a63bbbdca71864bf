import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { inProject } from "../../scripts/lib/project.mjs";
import { scratchFolder, test } from "../support/repo.js";

/** Gives the runner's status and the lines of its output. */
function runFiles(files, ...args) {
  const folder = scratchFolder();
  fs.writeFileSync(path.join(folder, "package.json"), '{"type": "module"}');
  const header = `import { isFullRun, test } from ${JSON.stringify(inProject("test/support/suite.js"))};\n`;
  for (const [name, body] of Object.entries(files)) {
    fs.mkdirSync(path.dirname(path.join(folder, name)), { recursive: true });
    fs.writeFileSync(path.join(folder, name), header + body);
  }
  const { status, stdout } = spawnSync(process.execPath, [inProject("scripts/test.mjs"), "--dir", folder, ...args], {
    encoding: "utf8",
  });
  return { status, lines: stdout.trimEnd().split("\n") };
}

const runSuite = (body, ...args) => runFiles(body === undefined ? {} : { "sample.test.js": body }, ...args);

const cases = {
  "a sound file passes": ['test("a", () => {}); test.run();', 0, "1 passed, 0 failed"],
  "a failing test fails": ['test("a", () => { throw new Error("no"); }); test.run();', 1, "0 passed, 1 failed"],
  "a before() that throws fails": [
    'test.before(() => { throw new Error("no"); }); test("a", () => {}); test.run();',
    1,
    "0 passed, 1 failed",
  ],
  "a forgotten run() fails": ['test("a", () => {});', 1, "0 passed, 1 failed"],
  "a leftover only() fails": ['test.only("a", () => {}); test("b", () => {}); test.run();', 1, "1 passed, 1 failed"],
  "a promise that never settles fails": [
    'test("a", () => new Promise(() => {})); test.run();',
    1,
    "0 passed, 1 failed",
  ],
  "an open handle fails": ['test("a", () => void setInterval(() => {}, 100)); test.run();', 1, "1 passed, 1 failed"],
  "a file with no test fails": ["test.run();", 1, "0 passed, 1 failed"],
  "no file at all fails": [undefined, 1, "0 passed, 1 failed"],
};
for (const [title, [body, ...expected]] of Object.entries(cases)) {
  test(title, () => {
    const { status, lines } = runSuite(body);
    assert.deepEqual([status, lines.at(-1)], expected);
  });
}

const EACH_KIND = `
  test("quick", () => {});
  test.slow("slow", () => { throw new Error("no"); });
  test.given(false, "magic").slow("slow too", () => {});
  test.sweep("sweep", () => { if (isFullRun) throw new Error("no"); });
  test.run();`;

for (const [title, args, ...expected] of [
  [
    "slow tests are left out and counted, and sweeps take a sample",
    [],
    0,
    "Left out: 2 slow in other files. `npm test -- --all` runs every test.",
    "2 passed, 0 failed",
  ],
  ["--all runs every test, and sweeps in full", ["--all"], 1, "1 skipped", "1 passed, 2 failed"],
  ["--slow leaves out the quick tests", ["--slow"], 1, "1 skipped", "0 passed, 2 failed"],
]) {
  test(title, () => {
    const { status, lines } = runSuite(EACH_KIND, ...args);
    assert.deepEqual([status, ...lines.slice(-2)], expected);
  });
}

test("a slow file runs whole with --slow, --all or its name, and is otherwise left out and named", () => {
  const body = 'test("a", () => {}); test.run();';
  const files = { "faults/crash.test.js": body, "faults/other.test.js": body };
  assert.deepEqual(runFiles(files).lines.slice(-2), [
    "Left out: faults/crash. `npm test -- --all` runs every test.",
    "1 passed, 0 failed",
  ]);
  for (const [argument, count] of [
    ["--slow", 1],
    ["--all", 2],
    ["crash", 1],
  ]) {
    const { lines } = runFiles(files, argument);
    assert.ok(
      lines.some((line) => line.startsWith("ok   faults/crash.test.js")),
      argument,
    );
    assert.equal(lines.at(-1), `${count} passed, 0 failed`);
  }
});

test.run();
