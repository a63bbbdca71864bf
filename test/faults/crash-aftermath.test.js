// What the user, other programs and the disk may do between a crash and its recovery.
import assert from "node:assert/strict";
import fs from "node:fs";
import { openRepository } from "git-mfc";
import { AT, copyOf, crash, crashedAt, PLAN, recover, removeGitLocks } from "../support/crash.js";
import { edit, plan, Repo, test } from "../support/repo.js";

const without = (names, lines) => lines.filter((line) => !names.some((name) => line.includes(name)));
const statuses = (repo) => repo.records().map((record) => record.status);

for (const [moment, at] of Object.entries(AT)) {
  const ending = moment === "unrecorded" ? "landed" : "absent";

  test(`edits after a crash at "${moment}" are kept, and the rest is settled`, async () => {
    const repo = await crashedAt(at);
    const mine = { "src/modified.txt": "mine\n", "new/created.txt": "mine\n", "from.txt": "mine\n", "new/own": "" };
    repo.write({ ...mine, "run.sh": null });
    await recover(repo);
    for (const [file, text] of Object.entries({ ...mine, "run.sh": null })) assert.equal(repo.read(file), text, file);
    const [state, expected] = [repo.state(), repo.endings[ending]].map((one) => ({
      ...one,
      files: without([...Object.keys(mine), "new/", "run.sh"], one.files),
    }));
    assert.deepEqual([state, repo.leftovers()], [expected, []]);
  });

  test(`what is staged after a crash at "${moment}" stays staged`, async () => {
    const repo = await crashedAt(at);
    removeGitLocks(repo);
    const isFolder = (name) => fs.statSync(repo.path(name), { throwIfNoEntry: false })?.isDirectory();
    const swapped = ["to-file", "to-folder"].map((name) => (isFolder(name) ? `${name}/mine.txt` : name));
    const mine = ["src/modified.txt", "new/created.txt", "src/unstaged.txt", ...swapped];
    repo.write(Object.fromEntries(mine.map((file) => [file, "staged\n"])));
    repo.git("add", ...mine);
    repo.write(Object.fromEntries(mine.map((file) => [file, "edited again\n"])));
    await recover(repo);
    for (const file of mine) assert.deepEqual([repo.blob(`:${file}`), repo.read(file)], ["staged\n", "edited again\n"]);
    assert.equal(repo.git("status", "--porcelain", "from.txt", "gone", "run.sh", "src/to.txt"), "");
    assert.deepEqual(repo.leftovers(), []);
  });

  test(`a commit of everything after a crash at "${moment}" is left as it is`, async () => {
    const repo = await crashedAt(at);
    removeGitLocks(repo);
    repo.commit({ "mine.txt": "mine\n" });
    const before = repo.snapshot();
    await recover(repo);
    assert.deepEqual([repo.snapshot(), repo.leftovers()], [before, []]);
    assert.deepEqual(statuses(repo), [ending === "landed" ? "completed" : "rolled_back"]);
  });

  test(`a switch of branch and a commit there after a crash at "${moment}" are kept`, async () => {
    const repo = await crashedAt(at);
    removeGitLocks(repo);
    repo.git("switch", "-q", "-c", "other");
    repo.write({ "src/modified.txt": "mine\n" });
    repo.git("commit", "-q", "-m", "mine", "src/modified.txt");
    const refs = repo.git("for-each-ref");
    await recover(repo);
    assert.deepEqual([repo.git("for-each-ref"), repo.git("branch", "--show-current")], [refs, "other"]);
    assert.equal(repo.status(), "A  added.txt\n M src/unstaged.txt\nMM staged.txt\n?? src/notes");
    assert.deepEqual([repo.read("src/modified.txt"), repo.leftovers()], ["mine\n", []]);
  });
}

test("a landed commit that is amended before recovery still counts as landed", async () => {
  const repo = await crashedAt(AT.unrecorded);
  removeGitLocks(repo);
  repo.git("commit", "-q", "--amend", "--no-edit");
  const before = repo.snapshot();
  const { recovered, warnings } = await recover(repo);
  assert.deepEqual([recovered[0].status, recovered[0].commit, warnings], ["completed", repo.head(), []]);
  assert.deepEqual([repo.snapshot(), statuses(repo)], [before, ["completed"]]);
});

test("uncommitted work in a planned file comes back, or is saved if the file was edited since", async () => {
  const crashed = copyOf();
  crashed.write({ "src/modified.txt": "old\nuncommitted\n" });
  const before = crashed.snapshot();
  const input = plan(edit("src/modified.txt", "old", "new"));
  await crash(crashed, { at: AT.indexInstalled, args: ["apply", "-", "--dirty", "include"], input });

  const edited = copyOf(crashed);
  await recover(crashed);
  assert.deepEqual(crashed.snapshot(), before);

  edited.write({ "src/modified.txt": "later\n" });
  const { warnings } = await recover(edited);
  const [, saved] = /earlier version is in (.*)\.$/.exec(warnings[0]);
  assert.deepEqual(
    [edited.read("src/modified.txt"), fs.readFileSync(saved, "utf8")],
    ["later\n", "old\nuncommitted\n"],
  );
});

test("another program's index.lock is left alone, and recovery goes on once it is gone", async () => {
  const repo = await crashedAt(AT.halfSwapped);
  removeGitLocks(repo);
  repo.write({ ".git/index.lock": "DIRC" });
  const files = repo.files();
  await assert.rejects(recover(repo), { code: "LOCKED", message: /index\.lock/ });
  assert.deepEqual([repo.read(".git/index.lock"), repo.files()], ["DIRC", files]);
  repo.write({ ".git/index.lock": null });
  await recover(repo);
  assert.equal(repo.verdict(), "absent");
});

test("another program's ref locks are named and left alone", async () => {
  const repo = await crashedAt(AT.halfSwapped);
  removeGitLocks(repo);
  const locks = { ".git/HEAD.lock": "", ".git/refs/heads/main.lock": `${repo.head()}\n` };
  repo.write(locks);
  const later = new Date(Date.now() + 10_000);
  fs.utimesSync(repo.path(".git/HEAD.lock"), later, later);
  const { warnings } = await recover(repo);
  for (const [lock, text] of Object.entries(locks)) {
    assert.deepEqual([repo.read(lock), warnings.some((warning) => warning.includes(lock))], [text, true]);
    repo.write({ [lock]: null });
  }
  assert.equal(repo.verdict(), "absent");
});

for (const moment of ["halfSwapped", "unrecorded"]) {
  test(`a damaged record does not stop recovery from "${moment}", and is set aside`, async () => {
    const repo = await crashedAt(AT[moment]);
    repo.write({ [`.git/mfc/plans/${repo.records()[0].planId}.json`]: '{"format":1,"pla' });
    const { status, stderr } = repo.mfc(["recover"]);
    assert.deepEqual([status, fs.readFileSync(/moved to (.*)\.$/m.exec(stderr)[1], "utf8")], [0, '{"format":1,"pla']);
    assert.deepEqual(
      [repo.state(), repo.leftovers()],
      [repo.endings[moment === "unrecorded" ? "landed" : "absent"], []],
    );
  });
}

const JOURNAL = ".git/mfc/landing/journal.json";

for (const [damage, text] of [
  ["empty", ""],
  ["incomplete", '{"format":1,"planId":"x"}'],
]) {
  test(`an ${damage} journal is reported once; no file is touched, the old ones are saved, and git works`, async () => {
    const repo = await crashedAt(AT.halfSwapped);
    repo.write({ [JOURNAL]: text });
    const before = repo.snapshot();
    const repository = await openRepository(repo.root);
    const warnings = [];
    repository.on("warning", ({ message }) => warnings.push(message));
    await repository.log();
    assert.match(warnings.join(), /git mfc recover/);

    const { code, hint } = await repository.apply(PLAN).catch((error) => error);
    assert.equal(code, "DAMAGED_RECORD");
    const old = `${/are in (.*)\.$/.exec(hint)[1]}/files/old`;
    assert.ok(fs.readdirSync(old).some((name) => fs.readFileSync(`${old}/${name}`, "utf8") === "deleted\n"));
    await repository.recover();
    assert.deepEqual([repo.snapshot(), repo.leftovers(), statuses(repo)], [before, [], ["rolled_back"]]);
  });
}

test("a journal from a later release is left for that release", async () => {
  const repo = await crashedAt(AT.halfSwapped);
  const journal = repo.read(JOURNAL);
  repo.write({ [JOURNAL]: journal.replace('"format":1', '"format":2') });
  const before = [repo.snapshot(), repo.leftovers(), repo.records()];
  await (await openRepository(repo.root)).log();
  await assert.rejects(recover(repo), { code: "NEWER_FORMAT" });
  assert.deepEqual([repo.snapshot(), repo.leftovers(), repo.records()], before);
});

test("a crash in a linked worktree is settled from the main one, and its locks go even without a journal", async () => {
  for (const isDamaged of [false, true]) {
    const repo = copyOf();
    repo.git("worktree", "add", "-q", "../linked");
    const linked = new Repo(repo.path("../linked"));
    const before = linked.snapshot();
    await crash(linked, { at: AT.halfSwapped });
    if (isDamaged) {
      repo.write({ [JOURNAL]: "" });
      await assert.rejects(recover(repo), { code: "DAMAGED_RECORD" });
    }
    await recover(repo);
    if (!isDamaged) assert.deepEqual(linked.snapshot(), before);
    assert.deepEqual(repo.leftovers(), []);
  }
});

test.run();
