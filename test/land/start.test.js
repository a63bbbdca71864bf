import assert from "node:assert/strict";
import fs from "node:fs";
import { makeRepo, START, test } from "../support/repo.js";
import { landsFrom, startIn } from "../support/worktrees.js";

test("start prints only the path of a worktree that has the dependencies, none of which land", async () => {
  const repo = makeRepo({ ...START, ".mfcrc": JSON.stringify({ worktree: { copy: [".env"] } }) });
  repo.write({ "node_modules/p/index.js": "p", ".env": "SECRET=1" });
  assert.equal(repo.mfc(["start", "fix/tax"]).stdout, `${repo.beside("repo.worktrees/fix-tax")}\n`);
  const work = await startIn(repo, "w", { c: "" });
  assert.deepEqual([work.read("node_modules/p/index.js"), work.read(".env")], ["p", "SECRET=1"]);
  assert.deepEqual((await landsFrom(work)).filesChanged, ["c"]);
});

test("a name that is taken or malformed, and a folder in the way, change nothing", async () => {
  const repo = makeRepo();
  repo.write({ "../repo.worktrees/full/mine": "" });
  const cases = {
    main: "BRANCH_EXISTS",
    "main/x": "BRANCH_EXISTS",
    "a b": "USAGE",
    "-x": "USAGE",
    full: "FILE_IN_THE_WAY",
  };
  for (const [name, code] of Object.entries(cases)) await repo.staysPut(code, () => startIn(repo, name));
});

test("an operand may follow --, even one that looks like an option", () => {
  const repo = makeRepo();
  assert.equal(repo.mfc(["start", "--json", "--", "help"]).json.branch, "help");
  assert.match(repo.mfc(["land", "--json", "--", "--remove"]).json.error.message, /^--remove is not a branch/);
});

test("status says what each worktree would land, and writes only its cache", async () => {
  const repo = makeRepo();
  const one = await startIn(repo, "one", { "a.txt": "mine\n" });
  const two = await startIn(repo, "two");
  two.commit({ c: "" });
  repo.commit({ "a.txt": "theirs\n" });
  const listing = () =>
    new Set(fs.readdirSync(repo.path(".git"), { recursive: true }).filter((name) => !name.startsWith("mfc/cache")));
  const before = listing();
  const { queue, worktrees } = repo.mfc(["status", "--json"]).json;
  assert.deepEqual([queue, listing()], [[], before]);
  const facts = worktrees.map(({ state: _state, reason: _reason, next: _next, lastActive: _time, ...rest }) => rest);
  assert.deepEqual(facts, [
    {
      path: one.root,
      branch: "one",
      target: "main",
      ahead: 0,
      behind: 1,
      uncommitted: ["a.txt"],
      conflicts: ["a.txt"],
    },
    { path: two.root, branch: "two", target: "main", ahead: 1, behind: 1, uncommitted: [], conflicts: [] },
  ]);
  assert.match(two.mfc(["status"]).stdout, /one.*a\.txt/s);
});

test.run();
