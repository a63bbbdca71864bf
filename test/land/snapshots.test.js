import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { Agent } from "../hooks/agents.js";
import { makeRepo, NINE_LINES, Repo, START, test } from "../support/repo.js";
import { land, landsFrom, startIn } from "../support/worktrees.js";

const list = async (place, name) => (await (await place.open()).snapshots(name)).snapshots;
const restore = async (place, id, paths) => (await place.open()).restore(id, { paths });
const privateFolder = (repo) => repo.path(`.git/mfc/private-${process.getuid()}`);

/** Sends the event before a shell command, and gives the newest snapshot. */
async function beforeCommand(place) {
  const agent = new Agent(place);
  agent.send(...agent.events.before("make"));
  return (await list(place))[0];
}

function destroy(place, to = "HEAD") {
  place.git("reset", "-q", "--hard", to);
  place.git("clean", "-qfd");
  fs.rmSync(path.resolve(place.root, place.git("rev-parse", "--git-path", "ORIG_HEAD")), { force: true });
  place.git("reflog", "expire", "--expire=now", "--all");
  place.git("gc", "-q", "--prune=now");
}

test("what a command destroys comes back byte for byte, and the restore can be taken back", async () => {
  const repo = makeRepo({ ...START, ".gitattributes": "*.txt text\n", "folder/inner": "", plain: "", run: "" });
  const work = await startIn(repo, "w", {
    "a.txt": "staged\n",
    "b.txt": null,
    "new ü\n/$(x).txt": "one\r\n",
    plain: null,
  });
  work.git("add", "a.txt");
  fs.rmSync(work.path("folder"), { recursive: true });
  work.write({ "a.txt": "later\r\n", folder: "now a file", "plain/inner": "now a folder" });
  fs.chmodSync(work.path("run"), 0o755);
  fs.symlinkSync("nowhere", work.path("link"));
  const [before, objects] = [work.snapshot(), work.git("count-objects")];
  const { id, reason, command, agent, session } = await beforeCommand(work);
  assert.deepEqual([work.snapshot(), work.git("count-objects")], [before, objects]);
  assert.deepEqual([reason, command, agent, session], ["command", "make", "claude", "s"]);

  destroy(work);
  work.write({ since: "" });
  const destroyed = work.snapshot();
  const result = await restore(repo, id.slice(0, 6));
  assert.deepEqual([work.snapshot(), result.warnings], [{ ...destroyed, files: before.files }, []]);
  await restore(work, result.before);
  assert.deepEqual([work.snapshot(), repo.leftovers()], [destroyed, []]);
});

test("what was reviewed lands, and later edits are the next work", async () => {
  const repo = makeRepo({ ...START, ".gitattributes": "*.txt text\n" });
  const work = await startIn(repo, "w", { "a.txt": "seen\r\n", "new.txt": "seen\n" });
  const { snapshot, diff } = await (await repo.open()).diff("w");
  assert.match(diff, /^\+seen\n[^]*new\.txt/m);
  work.write({ "a.txt": "unseen\n", "b.txt": null });
  await landsFrom(repo, { snapshot });
  assert.deepEqual(
    [repo.blob("main:a.txt"), repo.read("b.txt"), work.status()],
    ["seen\n", "beta\n", " M a.txt\n D b.txt"],
  );
  await work.staysPut("UNUSABLE_SNAPSHOT", () => land(repo, { snapshot }));
});

test.slow("commits made after the review stay unlanded, and a rewrite or a skipped file refuses it", async () => {
  const repo = makeRepo();
  const work = await startIn(repo, "w");
  const review = async () => (await (await work.open()).diff()).snapshot;
  work.commit({ one: "" });
  const first = await review();
  work.commit({ two: "" });
  await landsFrom(repo, { snapshot: first }, "w");
  assert.deepEqual([repo.read("one"), repo.read("two"), work.read("two")], ["", null, ""]);

  const second = await review();
  work.git("commit", "-q", "--amend", "-m", "Other");
  await repo.staysPut("UNUSABLE_SNAPSHOT", () => land(work, { snapshot: second }));
  await repo.staysPut("UNUSABLE_SNAPSHOT", async () => land(repo, { snapshot: await review() }, "main"));
  work.write({ huge: Buffer.alloc(10_000_001) });
  const { error } = await repo.staysPut("UNUSABLE_SNAPSHOT", async () => land(work, { snapshot: await review() }));
  assert.match(error.message, /lacks huge/);
});

test.slow("a restore keeps what others have landed since, unless the file is named", async () => {
  const repo = makeRepo({ n: NINE_LINES, other: "old\n" });
  const work = await startIn(repo, "w", { n: NINE_LINES.replace("1", "mine") });
  const { id } = await beforeCommand(work);
  repo.commit({ n: NINE_LINES.replace("9", "theirs"), other: "new\n", added: "" });
  destroy(work, "main");
  const { warnings } = await restore(work, id);
  assert.match(warnings.join(), /stays, in added, n, other/);
  assert.deepEqual([work.status(), work.read("n")], [" M n", NINE_LINES.replace("1", "mine").replace("9", "theirs")]);
  assert.deepEqual((await restore(work, id, ["other"])).files, ["other"]);
  assert.equal(work.read("other"), "old\n");
});

test.slow("it also keeps what came with a commit that the target has since amended", async () => {
  const repo = makeRepo();
  const work = await startIn(repo, "w", { mine: "" });
  const { id } = await beforeCommand(work);
  repo.commit({ theirs: "" });
  await (await work.open()).sync();
  repo.git("commit", "-q", "--amend", "-m", "Reworded");
  assert.match((await restore(work, id)).warnings.join(), /stays, in theirs/);
  assert.deepEqual((await landsFrom(work)).filesChanged, ["mine"]);
});

test.slow("commits that were reset away and pruned come back, in a worktree and in the main checkout", async () => {
  for (const format of ["sha1", "sha256"]) {
    const repo = makeRepo(START, [`--object-format=${format}`]);
    for (const place of [await startIn(repo, "w"), repo]) {
      await beforeCommand(place);
      place.commit({ committed: place.root });
      place.write({ draft: "" });
      const [{ id }, head, files] = [await beforeCommand(place), place.head(), place.files()];
      destroy(place, "HEAD~");
      assert.throws(() => place.git("cat-file", "-e", head));
      const { warnings } = await restore(place, id);
      place.git(.../`git (reset \w+)`/.exec(warnings.join())[1].split(" "));
      assert.deepEqual([place.head(), place.files(), place.status()], [head, files, "?? draft"]);
      place.git("fsck", "--no-dangling");
    }
  }
});

test.slow("a repository with no commit, and a merge with conflicts, get snapshots too", async () => {
  const fresh = makeRepo({});
  fresh.write({ first: "text" });
  const { id } = await beforeCommand(fresh);
  fresh.git("clean", "-qfd");
  await restore(fresh, id);
  assert.deepEqual([fresh.read("first"), fresh.git("for-each-ref"), fresh.leftovers()], ["text", "", []]);

  const repo = makeRepo();
  const work = await startIn(repo, "w");
  work.commit({ "a.txt": "ours\n" });
  repo.commit({ "a.txt": "theirs\n" });
  assert.throws(() => work.git("merge", "main"));
  work.write({ "a.txt": "resolved with care\n" });
  const merging = await beforeCommand(work);
  work.git("merge", "--abort");
  await restore(work, merging.id);
  assert.equal(work.read("a.txt"), "resolved with care\n");
});

test.slow("a restore loses nothing that no snapshot holds, and refuses what it cannot do", async () => {
  const repo = makeRepo();
  const work = await startIn(repo, "w", { secret: "old", place: "file", big: Buffer.alloc(10_000_001) });
  const { id, skipped } = await beforeCommand(work);
  assert.deepEqual(skipped, ["big"]);
  await work.staysPut("UNKNOWN_SNAPSHOT", () => restore(work, "nothing"));
  for (const file of ["absent", "big", "../outside", ".git"])
    await work.staysPut("INVALID_PATH", () => restore(work, id, [file]));
  await assert.rejects(list(work, "nobody"), { code: "UNKNOWN_SOURCE" });

  work.write({ place: null });
  work.write({ ".gitignore": "secret\n*.db\n", secret: "new", "place/data.db": "", later: Buffer.alloc(10_000_001) });
  await work.staysPut("FILE_IN_THE_WAY", () => restore(work, id));
  fs.rmSync(work.path("place"), { recursive: true });
  const { warnings } = await restore(work, id);
  const [, copy] = /copy of it is in (.*)\./.exec(warnings.join("\n"));
  assert.deepEqual([work.read("secret"), fs.readFileSync(copy, "utf8")], ["old", "new"]);
  assert.deepEqual([work.read("big").length, work.read("later").length], [10_000_001, 10_000_001]);
});

test.slow("a file that the snapshot's own .gitignore ignored is not taken for a new one", async () => {
  const repo = makeRepo();
  const work = await startIn(repo, "w", { ".gitignore": "data/\n", "data/notes.db": "irreplaceable" });
  const [{ id }, files] = [await beforeCommand(work), work.files()];
  work.write({ ".gitignore": null, since: "" });
  assert.deepEqual([(await restore(work, id)).files, work.files()], [[".gitignore", "since"], files]);
  const { removed } = await (await repo.open()).remove(["w"], { force: true });
  await restore(repo, removed[0].snapshot);
  assert.deepEqual(work.files(), files);
});

test.slow("snapshots are private, come once for each state, expire by themselves, and can be forgotten", async () => {
  const repo = makeRepo(START, ["--shared=group"]);
  const work = await startIn(repo, "w", { draft: "hunter2" });
  const agent = new Agent(work);
  agent.prompt("The password is hunter2");
  const { id, prompt } = await beforeCommand(work);
  assert.deepEqual([(await list(work)).length, prompt], [1, "The password is hunter2"]);
  assert.equal(fs.statSync(privateFolder(repo)).mode & 0o077, 0);

  const [worktree] = fs.readdirSync(path.join(privateFolder(repo), "snapshots"));
  const folder = path.join(privateFolder(repo), "snapshots", worktree);
  const dayOf = (age) => path.join(folder, new Date(Date.now() - age * 86_400_000).toISOString().slice(0, 10));
  fs.cpSync(dayOf(0), dayOf(15), { recursive: true });
  fs.renameSync(dayOf(0), dayOf(14));
  agent.runs(() => {});
  assert.deepEqual(
    [15, 14, 0].map((age) => fs.existsSync(dayOf(age))),
    [false, true, true],
  );
  assert.deepEqual(
    (await list(work)).map((one) => one.id),
    [id],
  );

  assert.deepEqual(repo.mfc(["snapshots", "w", "--forget", "--json"]).json, { snapshotsRemoved: 1, promptsRemoved: 1 });
  const left = new Repo(repo.path(".git"));
  const files = fs.readdirSync(left.root, { recursive: true }).filter((file) => fs.statSync(left.path(file)).isFile());
  assert.deepEqual([fs.existsSync(folder), files.filter((file) => left.read(file).includes("hunter2"))], [false, []]);
});

test.slow("a snapshot that cannot be written does not fail the hook, but stops a removal", async () => {
  const repo = makeRepo();
  const work = await startIn(repo, "w", { draft: "" });
  fs.mkdirSync(privateFolder(repo), { recursive: true });
  fs.writeFileSync(path.join(privateFolder(repo), "snapshots"), "");
  const agent = new Agent(work);
  assert.deepEqual(agent.send(...agent.events.before("make")).answer, {});
  await work.staysPut("IO_ERROR", async () => (await repo.open()).remove(["w"], { force: true }));
});

test.slow("snapshots that have been packed together are still read", async () => {
  const repo = makeRepo();
  const repository = await repo.open();
  const ids = [];
  for (let edit = 0; edit < 52; edit += 1) {
    repo.write({ "a.txt": `${NINE_LINES}${edit}\n` });
    ids.push((await repository.diff()).snapshot);
  }
  assert.ok(fs.readdirSync(privateFolder(repo), { recursive: true }).some((file) => file.endsWith(".pack")));
  await repository.restore(ids[7]);
  assert.equal(repo.read("a.txt"), `${NINE_LINES}7\n`);
});

test.run();
