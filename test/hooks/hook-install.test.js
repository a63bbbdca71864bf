import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { gitFails, gitPasses, hooked, mfcrc, NO_DRAFT } from "../support/hooks.js";
import { makeRepo, START, test } from "../support/repo.js";

const COMMIT = ["commit", "-q", "--allow-empty", "-m", "mine"];
const HOOK = ".git/hooks/pre-commit";
const program = (name) => execFileSync("sh", ["-c", 'command -v "$0"', name], { encoding: "utf8" }).trim();

/** A repository whose own node_modules has a stand-in for mfc, which only notes that it ran. */
function withStandIn() {
  const repo = makeRepo();
  repo.script("node_modules/.bin/git-mfc", 'echo "mfc $3" >> "$BOX/ran"');
  return repo;
}

/** Installs twice, runs `use`, uninstalls, and requires that `folder` is back as it was. */
async function roundTrip(repo, folder, use) {
  const repository = await repo.open();
  const before = repo.files(folder);
  await repository.installHooks();
  const installed = repo.files(folder);
  await repository.installHooks();
  assert.deepEqual(repo.files(folder), installed);
  use();
  await repository.uninstallHooks();
  assert.deepEqual([repo.files(folder), repo.read(`${folder}.before-mfc`)], [before, null]);
}

const NOTE_SELF = 'echo "$(basename "$0") $(cat "$(dirname "$0")/word" "$(dirname "$0")/../../a.txt" | xargs)"';
const EARLIER = {
  "a shell script that exits": (repo) => repo.script(HOOK, `${NOTE_SELF} >> "$BOX/ran"\nexit 0`),
  "a script that starts itself again": (repo) =>
    repo.script(HOOK, `[ -n "$AGAIN" ] || AGAIN=1 exec sh "$0"\n${NOTE_SELF} >> "$BOX/ran"`),
  "a relative link": (repo) => {
    repo.script("tools/hook", `${NOTE_SELF} >> "$BOX/ran"`);
    fs.symlinkSync("../../tools/hook", repo.path(HOOK));
  },
  "another language": (repo) => {
    const read = (file) => `fs.readFileSync(__dirname + "/${file}", "utf8").trim()`;
    const words = `[path.basename(__filename), ${read("word")}, ${read("../../a.txt")}].join(" ")`;
    const body = `const fs = require("fs"), path = require("path");\nfs.appendFileSync("../ran", ${words} + "\\n");`;
    fs.writeFileSync(repo.path(HOOK), `#!/usr/bin/env node\n${body}`, { mode: 0o700 });
  },
};

for (const [kind, write] of Object.entries(EARLIER)) {
  test(`${kind} runs first, with its name and its neighbours, and comes back whole`, async () => {
    const repo = withStandIn();
    repo.write({ ".git/hooks/word": "near\n" });
    write(repo);
    await roundTrip(repo, ".git/hooks", () => gitPasses(repo, COMMIT));
    assert.deepEqual(repo.noted("ran"), ["pre-commit near alpha", "mfc pre-commit"]);
  });
}

test("a binary keeps its say, and a hook that was switched off stays off", async () => {
  const repo = withStandIn();
  repo.write({ ".git/hooks/post-merge": Buffer.from('#!/bin/sh\necho off >> "$BOX/ran" # \xff', "latin1") });
  fs.copyFileSync("/usr/bin/false", repo.path(HOOK));
  await roundTrip(repo, ".git/hooks", () => {
    gitFails(repo, COMMIT);
    execFileSync(repo.path(".git/hooks/post-merge"), { cwd: repo.root });
  });
  assert.deepEqual(repo.noted("ran"), ["mfc post-merge"]);
});

test("one script that is linked to as several hooks still knows which it is", async () => {
  for (const shebang of ["#!/bin/sh\n", ""]) {
    const repo = withStandIn();
    repo.write({ [HOOK]: `${shebang}basename "$0" >> "$BOX/ran"\n` });
    fs.chmodSync(repo.path(HOOK), 0o755);
    for (const name of ["commit-msg", "post-merge"]) fs.symlinkSync("pre-commit", repo.path(`.git/hooks/${name}`));
    await roundTrip(repo, ".git/hooks", () => {
      gitPasses(repo, COMMIT);
      execFileSync(repo.path(".git/hooks/post-merge"), { cwd: repo.root });
    });
    assert.deepEqual(repo.noted("ran"), ["pre-commit", "mfc pre-commit", "commit-msg", "post-merge", "mfc post-merge"]);
  }
});

test("what an earlier hook stages is checked", async () => {
  const repo = makeRepo({ ...START, ...mfcrc({ checks: [NO_DRAFT] }) });
  repo.script(HOOK, "echo DRAFT > a.txt; git add a.txt");
  assert.equal(repo.mfc(["hooks", "install", "--json"]).json.hooks[0].action, "chained");
  assert.match(gitFails(repo, [...COMMIT, "-a"]), /DRAFT/);
});

test("lines added to a shim, and a hook that has replaced one, outlive the uninstall", async () => {
  const repo = makeRepo();
  repo.write({ [HOOK]: "first" });
  const repository = await repo.open();
  await repository.installHooks();
  repo.write({ [HOOK]: "second" });
  fs.appendFileSync(repo.path(".git/hooks/post-merge"), "echo mine\n");
  const { warnings } = await repository.uninstallHooks();
  assert.equal(fs.readFileSync(/installed\. (.+) is the one/.exec(warnings[0])[1], "utf8"), "first");
  assert.equal(repo.read(HOOK), "second");
  assert.match(repo.read(".git/hooks/post-merge"), /^#!\/bin\/sh\n#.*\necho mine\n$/);
});

test("core.hooksPath is honoured, but a folder that every repository uses is left alone", async () => {
  const repo = withStandIn();
  process.env.GIT_CONFIG_GLOBAL = repo.beside("gitconfig");
  try {
    repo.git("config", "--global", "core.hooksPath", repo.beside("common"));
    await assert.rejects((await repo.open()).installHooks(), { code: "INVALID_CONFIG", hint: /core\.hooksPath/ });
    assert.equal(repo.read("../common"), null);
  } finally {
    delete process.env.GIT_CONFIG_GLOBAL;
  }
  repo.git("config", "core.hooksPath", "my $hooks");
  repo.write({ "my $hooks/pre-commit": "off" });
  await roundTrip(repo, "my $hooks", () => gitPasses(repo, COMMIT));
  assert.deepEqual(repo.noted("ran"), ["mfc pre-commit"]);
  repo.git("config", "core.hooksPath", repo.beside("common"));
  assert.match((await (await repo.open()).installHooks()).warnings[0], /outside this checkout/);
});

test("with husky, the hooks go in its scripts and not in the folder that it regenerates", async () => {
  const repo = withStandIn();
  repo.write({ ".husky/_/h": 'sh -e ".husky/${0##*/}" "$@"', ".husky/pre-commit": 'echo husky >> "$BOX/ran"' });
  for (const name of ["pre-commit", "post-merge"]) repo.script(`.husky/_/${name}`, '. "$(dirname "$0")/h"');
  repo.git("config", "core.hooksPath", ".husky/_");
  const generated = repo.files(".husky/_");
  await roundTrip(repo, ".husky", () => {
    assert.deepEqual(repo.files(".husky/_"), generated);
    gitPasses(repo, COMMIT);
  });
  assert.deepEqual(repo.noted("ran"), ["husky", "mfc pre-commit"]);
});

test("a hook that cannot find mfc says how to fix that, and stops only a commit", async () => {
  const repo = await hooked(START);
  fs.mkdirSync(repo.beside("bin"));
  fs.symlinkSync(program("git"), path.join(repo.beside("bin"), "git"));
  const env = { PATH: repo.beside("bin") };
  assert.match(gitFails(repo, COMMIT, env), /cannot find mfc.*Install git-mfc/);
  repo.git("switch", "-qc", "side");
  repo.commit({ "a.txt": "new\n" });
  repo.git("switch", "-q", "main");
  assert.match(gitPasses(repo, ["merge", "side"], env), /cannot find mfc.*Install git-mfc/);
});

test.run();
