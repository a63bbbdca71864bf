import assert from "node:assert/strict";
import { makeRepo, SIMPLE, test } from "../support/repo.js";

const NAMES = ["GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL", "GIT_EDITOR", "GIT_EXEC_PATH", "GIT_PREFIX"];
const REPORT = `. git-sh-setup
{
  ${NAMES.map((name) => `echo "${name}=\${${name}-unset}"`).join("\n")}
  echo "$GIT_AUTHOR_DATE" | sed 's/[0-9][0-9]*/N/g'
  test -f "$GIT_INDEX_FILE" && git diff --cached --name-only
} >> "$BOX/seen"`;

test("commit hooks get what git commit gives them", async () => {
  const repo = makeRepo();
  for (const hook of ["pre-commit", "prepare-commit-msg", "commit-msg"]) repo.script(`.git/hooks/${hook}`, REPORT);
  await repo.lands(SIMPLE);
  const fromMfc = repo.noted("seen");
  repo.write({ "../seen": null, "a.txt": "mine\n" });
  repo.git("commit", "-qam", "mine");
  assert.deepEqual(fromMfc, repo.noted("seen"));
  assert.ok(fromMfc.includes("GIT_AUTHOR_NAME=Test") && fromMfc.includes("a.txt"));
});

test("pre-push and post-merge find git's helpers, and a check gets no hook's index", async () => {
  const origin = makeRepo();
  origin.git("config", "receive.denyCurrentBranch", "ignore");
  const repo = origin.clone("clone");
  repo.script(".git/hooks/pre-commit", "true");
  for (const hook of ["pre-push", "post-merge"]) {
    repo.script(`.git/hooks/${hook}`, `. git-sh-setup; test -d "$GIT_EXEC_PATH" && echo ${hook} >> "$BOX/ran"`);
  }
  await repo.lands(SIMPLE, { push: "origin", checks: ['test -z "$GIT_INDEX_FILE"'] });
  assert.deepEqual(repo.noted("ran"), ["pre-push", "post-merge"]);
});

test.run();
