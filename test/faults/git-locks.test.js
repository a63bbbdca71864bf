import assert from "node:assert/strict";
import fs from "node:fs";
import { makeRepo, SIMPLE, test } from "../support/repo.js";

test("a lock that stays held is named, and never removed, however old", async () => {
  const attempts = ["index.lock", "HEAD.lock", "refs/heads/main.lock"].map(async (name) => {
    const repo = makeRepo();
    const lock = repo.path(`.git/${name}`);
    fs.writeFileSync(lock, "");
    fs.utimesSync(lock, 1, 1);
    const { error } = await repo.refuses("LOCKED", SIMPLE);
    assert.ok(error.message.includes(lock), error.message);
    await (await repo.open()).recover();
    assert.deepEqual(repo.leftovers(), [name]);
  });
  await Promise.all(attempts);
});

test("a plan says that it waits for index.lock, then lands on top of what its holder staged", async () => {
  const repo = makeRepo();
  repo.write({ "b.txt": "staged\n" });
  repo.git("add", "b.txt");
  fs.copyFileSync(repo.path(".git/index"), repo.beside("next-index"));
  repo.git("reset", "-q");
  fs.renameSync(repo.beside("next-index"), repo.path(".git/index.lock"));

  const repository = await repo.open();
  const said = [];
  repository.on("plan:waiting", ({ message }) => {
    said.push(message);
    fs.renameSync(repo.path(".git/index.lock"), repo.path(".git/index"));
  });
  assert.equal((await repository.apply(SIMPLE)).status, "completed");
  assert.match(said.join("\n"), /index\.lock/);
  assert.deepEqual([repo.read("a.txt"), repo.status(), repo.leftovers()], ["ALPHA\n", "M  b.txt", []]);
});

test("index.lock does not hold up a branch that is not checked out", async () => {
  const repo = makeRepo();
  repo.git("branch", "side");
  repo.write({ ".git/index.lock": "" });
  await repo.apply(SIMPLE, { branch: "side" });
  assert.deepEqual([repo.blob("side:a.txt"), repo.leftovers()], ["ALPHA\n", ["index.lock"]]);
});

test("a refused landing leaves a split index readable, however soon its old halves expire", async () => {
  const repo = makeRepo();
  repo.git("config", "core.splitIndex", "true");
  repo.git("config", "splitIndex.sharedIndexExpire", "now");
  repo.write({ "b.txt": "staged\n" });
  repo.git("add", "b.txt");
  for (const name of fs.readdirSync(repo.path(".git")).filter((one) => one.startsWith("sharedindex.")))
    fs.utimesSync(repo.path(`.git/${name}`), 1, 1);
  repo.write({ ".git/index.lock": "" });
  await repo.refuses("LOCKED", SIMPLE);
  assert.equal(repo.blob(":b.txt"), "staged\n");
});

test.run();
