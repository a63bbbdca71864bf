import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { sampleApp } from "../../scripts/lib/sample-app.mjs";
import { scratchFolder, test } from "../support/repo.js";

test("a task list builds a working application, with real tsc and tests as its validations", () => {
  const { repo, env } = sampleApp(scratchFolder(), 7);
  const { status, json } = repo.mfc(["build", "tasks.md", "--json"], { env });
  assert.deepEqual(
    [status, json.progress.completed, repo.git("rev-list", "--count", "HEAD")],
    [0, 7, "2"],
    json.errorMessage,
  );
  const options = { cwd: repo.root, env: { ...process.env, ...env }, encoding: "utf8" };
  assert.match(spawnSync("sh", ["-c", "tsc && node --test dist/"], options).stdout, /pass 2\n/);
});

test.run();
