// The real gh and glab, against stand-ins for their forges.
import assert from "node:assert/strict";
import { killTree } from "../../scripts/lib/kill-tree.mjs";
import { has, test, until } from "../support/repo.js";
import { land, startIn, startOn } from "../support/worktrees.js";
import { filesIn, isRefused, PR, proposes, pushTo, removeLanded, stateOf, statusOf, withLine } from "./scene.js";
import { KINDS, standIn } from "./stand-in.js";

const opens = ({ method, url }) => method === "POST" && url.pathname !== "/graphql";

for (const program of Object.keys(KINDS)) {
  const withTool = test.given(has(program), program).slow;

  withTool(`${program} opens, updates, moves and hands over a request, and sees its checks and its merge`, async () => {
    const forge = await standIn(program);
    const { mine, theirs, remote, requests } = forge;
    const api = await startIn(mine, "feat/api", { "a.txt": withLine(1, "one") });
    const message = "--title=@a, {owner} :id\n\n/merge\n<img src=x>";
    const { pullRequest, commit } = await proposes(api, { autoMerge: true, message });
    assert.match(pullRequest.url, new RegExp(`^https://${forge.host}/team/shop/.*/1$`));
    assert.deepEqual([requests[0].title, requests[0].autoMerge], ["--title=@a, {owner} :id", { squash: true, commit }]);
    assert.match(requests[0].body, /^\\\/merge\n&lt;img src=x>$/m);
    assert.deepEqual([pullRequest.checks, pullRequest.autoMerge], [[{ name: "pipeline", status: "pending" }], true]);
    requests[0].verdict = "failed";
    assert.match((await statusOf(mine, "feat/api")).reason, /pipeline failed/);

    const ui = await startOn(mine, "ui", "feat/api", { "ui.txt": "u\n" });
    await proposes(ui);
    assert.equal(requests[1].base, "feat/api");
    pushTo(theirs, "feat/api", { "a.txt": withLine(1, "suggested") });
    forge.merge(requests[0]);
    ui.write({ "ui.txt": "more\n" });
    await proposes(ui, { message: "More of it" });
    assert.deepEqual([requests.length, requests[1].base, filesIn(remote, "ui")], [2, "main", ["ui.txt"]]);
    assert.match(requests[1].body, /More of it/);
    assert.deepEqual(await removeLanded(mine), ["feat/api"]);
    requests[1].base = "release";
    await isRefused(remote, ui, "AMBIGUOUS_TARGET");
  });

  withTool(
    `${program}: a bad login, a rate limit and a lost answer are told apart, and one request results`,
    async () => {
      const forge = await standIn(program);
      const { mine, remote, requests } = forge;
      const tax = await startIn(mine, "tax", { "tax.txt": "20\n" });
      for (const token of ["", "expired"]) {
        forge.logIn(token);
        assert.match((await isRefused(remote, tax, "NOT_LOGGED_IN")).hint, new RegExp(`${program} auth login`));
      }
      forge.logIn(forge.token);
      forge.trouble = ({ reply }) => reply(forge.limit[0], { message: forge.limit[1] });
      await isRefused(remote, tax, "RATE_LIMITED");

      forge.trouble = ({ call, answer, socket }) => opens(call) && (answer(), socket.destroy());
      const { error, pullRequest } = await land(tax, PR);
      assert.deepEqual([error.code, pullRequest.state], ["REMOTE_UNREACHABLE", "pushed"]);
      assert.equal(await stateOf(mine, "tax"), "failed");
      forge.trouble = undefined;
      assert.deepEqual([(await proposes(tax)).pullRequest.number, requests.length], [1, 1]);
      assert.deepEqual([remote.git("rev-list", "--count", "main..tax"), tax.status()], ["1", ""]);
    },
  );
}

const withGh = test.given(has("gh"), "gh").slow;

withGh("killed between the push and the request, it is run again", async () => {
  const forge = await standIn("gh");
  const tax = await startIn(forge.mine, "tax", { "tax.txt": "20\n" });
  let isWaiting = false;
  forge.trouble = ({ call }) => opens(call) && (isWaiting = true);
  const run = tax.start(["land", "--pr", "-m", "Add tax"]);
  await until(() => isWaiting);
  killTree(run.pid);
  await run.ended;
  forge.trouble = undefined;
  const pushed = forge.remote.git("rev-parse", "tax");
  assert.deepEqual(await removeLanded(forge.mine), []);
  const { commit, warnings } = await proposes(tax, {});
  assert.deepEqual([commit, tax.head(), tax.status(), warnings], [pushed, pushed, "", []]);
  assert.deepEqual(
    forge.requests.map(({ title }) => title),
    ["Add tax"],
  );
});

withGh("status shows what it last saw of a forge that is silent, and then leaves that alone", async () => {
  const forge = await standIn("gh");
  const { mine } = forge;
  await proposes(await startIn(mine, "tax", { "tax.txt": "20\n" }));
  const { calls } = forge;
  await statusOf(mine, "tax", { offline: true });
  await statusOf(mine, "tax", { maxAge: 3600 });
  assert.equal(forge.calls, calls);

  mine.git("config", "mfc.forgeTimeout", "0.5");
  forge.trouble = () => true;
  const first = await statusOf(mine, "tax");
  assert.deepEqual([first.state, first.pullRequest.number], ["proposed", 1]);
  assert.match(first.pullRequest.problem, /did not answer/);
  forge.trouble = undefined;
  assert.deepEqual(await statusOf(mine, "tax"), first);
});

const withGlab = test.given(has("glab"), "glab").slow;

withGlab("a host whose name says nothing is that of the tool which is logged in to it", async () => {
  const { mine, remote, requests, logIn, token } = await standIn("glab", "code.localhost");
  const tax = await startIn(mine, "tax", { "tax.txt": "20\n" });
  const first = await proposes(tax);
  assert.deepEqual([first.pullRequest.state, first.pullRequest.url], ["pushed", "https://code.localhost/team/shop"]);
  assert.match(first.warnings.join(), /None of gh, glab and tea is logged in/);
  logIn(token, "code.localhost");
  assert.deepEqual([(await proposes(tax)).pullRequest.number, requests.length], [1, 1]);
  assert.equal(remote.git("rev-parse", "tax"), first.commit);
});

test.run();
