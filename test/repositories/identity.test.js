import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { create, makeRepo, plan, SIMPLE, test } from "../support/repo.js";

const people = (repo) => repo.git("log", "-1", "--format=%an <%ae>, %cn <%ce>");

test("the identity comes from the configuration, and the plan may name another author", async () => {
  const repo = makeRepo();
  repo.git("config", "user.name", "Zoë Local");
  repo.git("config", "committer.email", "commits@example.com");
  await repo.lands(SIMPLE);
  assert.equal(people(repo), "Zoë Local <test@example.com>, Zoë Local <commits@example.com>");
  const author = { name: "Guest", email: "guest@example.com" };
  await repo.lands({ ...plan(create("n", "")), author });
  assert.equal(people(repo), "Guest <guest@example.com>, Zoë Local <commits@example.com>");
  await repo.refuses("INVALID_PLAN", { ...plan(create("m", "")), author: { ...author, date: "no date" } });
});

test("with the same environment and `git -c`, the commit is the very one that git makes", () => {
  const repo = makeRepo();
  const date = "2020-01-02T03:04:05+05:30";
  const env = { ...process.env, GIT_AUTHOR_NAME: "Env", GIT_AUTHOR_DATE: date, GIT_COMMITTER_DATE: date };
  const git = (args, input) =>
    execFileSync("git", ["-c", "user.email=c@example.com", ...args], { cwd: repo.root, env, input });
  git(["mfc", "apply", "-"], JSON.stringify(SIMPLE));
  const landed = repo.head();
  assert.equal(people(repo), "Env <c@example.com>, Test <c@example.com>");
  repo.git("reset", "--soft", "HEAD^");
  git(["commit", "-F", "-"], repo.git("log", "-1", "--format=%B", landed));
  assert.equal(repo.head(), landed);
});

test("with no identity, or only a committer's, nothing changes and the cure is named", async () => {
  const repo = makeRepo();
  repo.git("config", "user.name", "");
  assert.match((await repo.refuses("NO_IDENTITY", SIMPLE)).error.hint, /user\.name/);
  repo.git("config", "committer.name", "Committer");
  await repo.refuses("NO_IDENTITY", SIMPLE);
  await repo.lands({ ...SIMPLE, author: { name: "Guest", email: "guest@example.com" } });
});

test.run();
