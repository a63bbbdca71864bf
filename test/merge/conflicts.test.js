import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { edit, makeRepo, plan, scratchFolder, test } from "../support/repo.js";
import { diverged, filesIn, land, landed, versions } from "./scene.js";

const IMPORTS = versions("import a\n«import b\n¦import c\n»\nrun()\n");
const BOTH = "import a\nimport b\nimport c\n\nrun()\n";

test("a conflict shows each place, with the commit that it collides with", () => {
  const text = (first, last) => `import a\n${first}\n\n\n\n${last}`;
  const repo = diverged({
    "m.py": { base: text("x = 1", "y = 1\n"), ours: text("x = 2", "y = 1\n"), theirs: text("x = 3", "y = 3\n") },
  });
  repo.commit({ "m.py": text("x = 2", "") }, "Drop y");
  repo.commit({ "m.py": `# Title\n\n${text("x = 2", "")}` }, "Add a title");
  const { status, stdout, stderr } = repo.mfc(["land", "work"]);
  const said = stdout + stderr;
  assert.equal(status, 4, said);
  assert.match(said, /work conflicts with main in m\.py, at line 2\. It collides with \w+ "Our change"\./);
  assert.match(said, /<<<<<<< main\n.*x = 2\n.*\|{7} base\n.*x = 1\n.*=======\n.*x = 3\n.*>>>>>>> work\n/);
  assert.match(said, /in m\.py, at line 6\. It collides with \w+ "Drop y"\./);
});

test.slow("only the places that are left are shown, and a deleted file is named", async () => {
  const repo = diverged({
    "m.py": versions("import a\n«import b\n¦import c\n»\n\n\nx = «1¦2¦3»\n"),
    "gone.txt": { base: "a\n", ours: "a\n", theirs: "b\n" },
  });
  repo.git("rm", "-q", "gone.txt");
  repo.commit({}, "Remove it");
  const [gone, place, ...more] = (await land(repo)).error.problems;
  assert.match(gone.message, /gone\.txt\. It collides with \w+ "Remove it"\. main deleted the file/);
  assert.deepEqual([place.line, place.detail.includes("import"), more], [6, false, []]);
});

test.slow("a resolved conflict is checked like any other change, and is reported", () => {
  const repo = diverged({ "m.py": IMPORTS });
  assert.equal(repo.mfc(["land", "work", "--check", "! grep -q 'import b' m.py"]).status, 1);
  const { stdout } = repo.mfc(["land", "work", "--check", "grep -q 'import b' m.py"]);
  assert.match(stdout, /Resolved a conflict in m\.py: kept what both sides added\./);
  assert.equal(repo.read("m.py"), BOTH);
});

test.slow("status foresees what land does", async () => {
  const repo = diverged({ "m.py": IMPORTS, "n.txt": versions("«a¦b¦c»\n") });
  repo.git("worktree", "add", "-q", repo.beside("work"), "work");
  const foreseen = repo.mfc(["status", "--json"]).json.worktrees.find(({ branch }) => branch === "work").conflicts;
  assert.deepEqual([foreseen, filesIn((await land(repo)).error)], [["n.txt"], ["n.txt"]]);
});

test.slow("undo takes one entry out from between others", async () => {
  const repo = makeRepo({ "CHANGES.md": "- Old\n" });
  const { planId } = await repo.lands(plan(edit("CHANGES.md", "- Old\n", "- Old\n- Tax\n")));
  await repo.lands(plan(edit("CHANGES.md", "- Tax\n", "- Tax\n- Coupons\n")));
  const { json } = repo.mfc(["undo", planId, "--json"]);
  assert.deepEqual(json.resolved, [{ file: "CHANGES.md", rule: "adjacent-edits" }]);
  assert.equal(repo.read("CHANGES.md"), "- Old\n- Coupons\n");
});

test.slow("a file is resolved under its new name and mode, and in its old encoding", async () => {
  const filler = "# caf\xe9, and enough other text for git to know the file again\n".repeat(5);
  const latin1 = (text) => Buffer.from(filler + text, "latin1");
  const repo = diverged({
    "m.py": { base: latin1(IMPORTS.base), ours: latin1(IMPORTS.ours), theirs: latin1(IMPORTS.theirs) },
  });
  repo.git("mv", "m.py", "n.py");
  fs.chmodSync(repo.path("n.py"), 0o755);
  repo.commit();
  await landed(repo);
  assert.equal(repo.read("n.py", "latin1"), filler + BOTH);
  assert.match(repo.git("ls-tree", "main"), /^100755 \S+ \S+\tn\.py\n?$/);
});

test.slow("a file that the user merges in another way, or that is generated or too large, is left alone", async () => {
  const large = Object.fromEntries(
    Object.entries(IMPORTS).map(([side, text]) => [side, text + "# pad\n".repeat(90_000)]),
  );
  const files = {
    "driver.py": IMPORTS,
    "generated.py": IMPORTS,
    "large.py": large,
    "never.py": IMPORTS,
    "plain.py": IMPORTS,
  };
  const repo = diverged(files, {
    ".gitattributes": "driver.py merge=mine\nnever.py -merge\ngenerated.py linguist-generated\nplain.py merge=absent\n",
  });
  repo.git("config", "merge.mine.driver", "false");
  assert.deepEqual(filesIn((await land(repo)).error), ["driver.py", "generated.py", "large.py", "never.py"]);
});

test.slow("a file added to a folder that the other side renamed still stops the merge", async () => {
  const repo = diverged({ "m.py": IMPORTS }, { "old/a.txt": "a\n" });
  repo.git("mv", "old", "new");
  repo.commit();
  repo.git("switch", "-q", "work");
  repo.commit({ "old/b.txt": "b\n" });
  repo.git("switch", "-q", "main");
  const { error } = await repo.staysPut("MERGE_CONFLICT", () => land(repo));
  assert.ok(filesIn(error).includes("new/b.txt"));
});

test.slow("a file whose name is not UTF-8 is never reported as resolved", async () => {
  const repo = makeRepo();
  const commit = (text, ...parent) => {
    const git = (args, input) => execFileSync("git", args, { cwd: repo.root, input }).toString().trim();
    const entry = `100644 blob ${git(["hash-object", "-w", "--stdin"], text)}\tcaf\xe9.py\n`;
    return git(["commit-tree", "-m", "Change", ...parent, git(["mktree"], Buffer.from(entry, "latin1"))]);
  };
  const base = commit(IMPORTS.base);
  repo.git("branch", "target", commit(IMPORTS.ours, "-p", base));
  repo.git("branch", "work", commit(IMPORTS.theirs, "-p", base));
  const { status, commit: made } = await land(repo, { branch: "target" });
  assert.deepEqual([status, made], ["failed", undefined]);
});

test.slow("no parser is loaded unless there is a conflict", () => {
  const probe = `${scratchFolder()}/probe.cjs`;
  fs.writeFileSync(probe, 'process.on("exit", () => console.error(Object.keys(require.cache).join()));');
  const loadsParser = (sides) =>
    /tree-sitter/.test(diverged({ "m.py": sides }).mfc(["land", "work"], { node: ["-r", probe] }).stderr);
  assert.deepEqual([loadsParser(versions("a = «1¦2¦1»\n\n\nb = «1¦1¦2»\n")), loadsParser(IMPORTS)], [false, true]);
});

test.run();
