// `land` in .mfcrc, on each surface.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { connect } from "../support/mcp.js";
import { create, home, plan, setVariable, test } from "../support/repo.js";
import { serve } from "../support/server.js";
import { land, landsFrom, startIn, startOn } from "../support/worktrees.js";
import { filesIn, isRefused, proposes, pushTo, settings, stateOf, sync, team } from "./scene.js";

test.slow("with via: push, start and sync fetch, and all that lands on a shared branch is pushed", async () => {
  const { remote, mine, theirs } = team(settings({ land: { via: "push", remote: "shared" } }));
  await assert.rejects(startIn(mine, "tax"), { code: "UNKNOWN_REMOTE" });
  mine.git("remote", "rename", "origin", "shared");
  pushTo(theirs, "main", { "first.txt": "1\n" });
  const tax = await startIn(mine, "tax", { "tax.txt": "20\n" });
  pushTo(theirs, "main", { "second.txt": "2\n" });
  assert.deepEqual([tax.read("first.txt"), (await sync(tax)).files], ["1\n", ["second.txt"]]);

  await landsFrom(await startOn(mine, "child", "tax", { "child.txt": "c\n" }));
  assert.equal(remote.git("branch", "--format=%(refname:short)"), "main");
  const { commit } = await landsFrom(tax);
  assert.deepEqual([remote.head(), mine.head(), await stateOf(mine, "tax")], [commit, commit, "landed"]);
  assert.equal((await mine.lands(plan(create("n", "")))).commit, remote.head());
  assert.match((await mine.lands(plan(create("o", "")), { local: true })).warnings.join(), /shared does not have it/);
});

test.slow("with no network, start, sync, status and a dry run go on, and a landing changes nothing", async () => {
  const { remote, mine } = team(settings({ land: { via: "pr" } }));
  mine.git("remote", "set-url", "origin", mine.beside("gone"));
  const started = mine.mfc(["start", "tax"]);
  assert.deepEqual([started.status, /goes on with what it last fetched/.test(started.stderr)], [0, true]);
  const tax = await startIn(mine, "tax", { "tax.txt": "20\n" });
  assert.equal((await sync(tax)).status, "current");
  assert.match((await land(tax, { dryRun: true })).diff, /tax\.txt/);
  assert.equal(await stateOf(mine, "tax"), "passed");
  await isRefused(remote, tax, "REMOTE_UNREACHABLE", {});
  assert.equal((await landsFrom(tax, { local: true })).commit, mine.head());
});

test.slow(
  "MCP and HTTP follow via: pr, an agent's change to the rules is held, and no request's plan lands here",
  async () => {
    const { remote, mine } = team(settings({ land: { via: "pr" } }));
    const tax = await startIn(mine, "tax", { "tax.txt": "20\n" });
    const agent = await connect(tax);
    await agent.refuses("COMMANDS_REFUSED", "land_changes", { autoMerge: true });
    const { outcome, pullRequest } = await agent.succeeds("land_changes", { message: "Add tax" });
    assert.deepEqual([/has not landed/.test(outcome), pullRequest.branch], [true, "tax"]);
    tax.write({ ".mfcrc": "{}" });
    await isRefused(remote, tax, "HELD_FOR_REVIEW", { unattended: true });
    const { planId } = await land(tax, { checks: ["false"] });
    await assert.rejects((await mine.open()).applyById(planId), /made for a pull request/);

    const server = await serve(mine);
    assert.equal((await server.expect(200, "POST", "/api/land", { source: "tax" })).pullRequest.branch, "tax");
    assert.deepEqual([filesIn(remote, "tax"), mine.head()], [[".mfcrc", "tax.txt"], remote.head()]);
  },
);

test.slow("with no tool, it says where to open the request, for each way to write an address", async () => {
  const { remote, mine } = team();
  const tax = await startIn(mine, "fix/#1", { "tax.txt": "20\n" });
  const folder = mine.beside("bin");
  fs.mkdirSync(folder);
  const git = process.env.PATH.split(path.delimiter).find((one) => fs.existsSync(path.join(one, "git")));
  fs.symlinkSync(path.join(git, "git"), path.join(folder, "git"));
  mine.script("../bin/ssh", 'case "$2" in work) echo hostname ssh.github.com ;; *) echo "hostname $2" ;; esac');
  setVariable("PATH", [folder, path.join(home, "bin")].join(path.delimiter));
  const github = "https://github.com/team/shop/compare/main...fix/%231?expand=1";
  for (const [address, page] of Object.entries({
    "git@github.com:team/shop.git": github,
    "work:team/shop": github,
    "https://me:secret@github.com/team/shop.git/": github,
    "ssh://git@gitlab.example.com:2222/a/b/shop.git":
      "https://gitlab.example.com/a/b/shop/-/merge_requests/new?merge_request%5Bsource_branch%5D=fix%2F%231&merge_request%5Btarget_branch%5D=main",
    "https://codeberg.org/team/shop": "https://codeberg.org/team/shop/compare/main...fix/%231",
    "http://git.example.com:3000/team/shop": "http://git.example.com:3000/team/shop",
  })) {
    mine.git("remote", "set-url", "origin", address);
    mine.git("config", `url.${remote.root}.insteadOf`, address);
    assert.equal((await proposes(tax)).pullRequest.url, page);
  }
});

test.run();
