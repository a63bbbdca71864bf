import assert from "node:assert/strict";
import fs from "node:fs";
import { create, edit, makeRepo, move, plan, remove, Repo, rewrite, sha256 } from "../support/repo.js";
import { test, testBothWriters } from "../support/repo.js";

const utf16 = (text) => Buffer.from(text, "utf16le");
const ROT13 = "tr a-zA-Z n-za-mN-ZA-M";

function configure(repo, settings) {
  for (const [name, value] of Object.entries(settings)) repo.git("config", name, value);
}

/** Commits `stored` unconverted, then turns the rules on and checks the files out under them. */
function underRules({ stored, attributes, settings = {} }) {
  const repo = makeRepo(stored);
  if (attributes) {
    repo.write({ ".gitattributes": attributes });
    repo.git("add", ".gitattributes");
    repo.git("commit", "-qm", "rules");
  }
  configure(repo, settings);
  for (const file of Object.keys(stored)) if (!file.endsWith(".sh")) fs.rmSync(repo.path(file));
  repo.git("checkout", "-q", "--", ".");
  return repo;
}

/** `byHand` is the same change as a user would save it, and `blobs` what git then stores. */
const CASES = {
  "core.autocrlf=true": {
    settings: { "core.autocrlf": "true" },
    stored: { f: "a\nb\n", bin: "\0\na\n" },
    files: [edit("f", "a\nb", "a\nx\nb"), create("n", "n\r\n"), edit("bin", "a", "b"), create("nul", "\0\r\n")],
    byHand: { f: "a\r\nx\r\nb\r\n", n: "n\r\n", bin: "\0\nb\n", nul: "\0\r\n" },
    blobs: { f: "a\nx\nb\n", n: "n\n", nul: "\0\r\n" },
  },
  "core.autocrlf=input": {
    settings: { "core.autocrlf": "input" },
    stored: { f: "a\n" },
    files: [edit("f", "a", "b"), create("n", "n\r\n")],
    byHand: { f: "b\n", n: "n\r\n" },
    blobs: { n: "n\n" },
  },
  "text=auto over files committed with CRLF": {
    attributes: "* text=auto\n",
    stored: { f: "a\r\nb\r\n", g: "g\r\n", old: "o\r\n" },
    files: [edit("f", "a", "x"), rewrite("g", "y\n"), create("n", "n\r\n"), move("old", "moved")],
    moves: [["old", "moved"]],
    byHand: { f: "x\r\nb\r\n", g: "y\r\n", n: "n\r\n" },
    blobs: { f: "x\r\nb\r\n", g: "y\r\n", n: "n\n", moved: "o\r\n" },
  },
  "eol, and -text below it": {
    attributes: "*.bat eol=crlf\n*.lf eol=lf\nraw/* -text\n",
    stored: { "f.bat": "a\n" },
    files: [edit("f.bat", "a", "a\nb"), create("d/n.lf", "n\r\n"), create("raw/n.bat", "n\r\n")],
    byHand: { "f.bat": "a\r\nb\r\n", "d/n.lf": "n\r\n", "raw/n.bat": "n\r\n" },
    blobs: { "f.bat": "a\nb\n", "d/n.lf": "n\n", "raw/n.bat": "n\r\n" },
  },
  "a .gitattributes that the same plan adds or removes": {
    stored: { "off/.gitattributes": "* text\n" },
    files: [
      create("on/n", "n\r\n"),
      create("on/.gitattributes", "* text eol=crlf\r\n"),
      remove("off/.gitattributes"),
      create("off/n", "n\r\n"),
    ],
    byHand: {
      "on/n": "n\r\n",
      "on/.gitattributes": "* text eol=crlf\r\n",
      "off/.gitattributes": null,
      "off/n": "n\r\n",
    },
    blobs: { "on/n": "n\n", "off/n": "n\r\n" },
  },
  "working-tree-encoding": {
    attributes: "*.u working-tree-encoding=UTF-16LE-BOM\n",
    stored: { "f.u": "é\n" },
    files: [
      edit("f.u", "é", "ü"),
      { path: "n.u", operation: "create", contentBase64: utf16("\uFEFFñ\n").toString("base64") },
    ],
    byHand: { "f.u": utf16("\uFEFFü\n"), "n.u": utf16("\uFEFFñ\n") },
    blobs: { "f.u": "ü\n", "n.u": "ñ\n" },
  },
  ident: {
    attributes: "*.c ident\n",
    stored: { "f.c": "$Id$\na\n" },
    files: [edit("f.c", "\na", "\nb"), create("n.c", "$Id: 123 $\n")],
    byHand: { "f.c": "$Id: 456 $\nb\n", "n.c": "$Id: 123 $\n" },
    blobs: { "f.c": "$Id$\nb\n", "n.c": "$Id$\n" },
  },
  "a filter that is a script in the checkout": {
    attributes: "*.r filter=rot\n",
    settings: { "filter.rot.clean": "sh tools/rot.sh", "filter.rot.smudge": ROT13, "filter.rot.required": "true" },
    stored: { "tools/rot.sh": ROT13, "f.r": "uryyb\n" },
    files: [
      edit("f.r", "hello", "world"),
      create("d/n.r", "abc\n"),
      { path: "l.r", operation: "create", symlink: "f.r" },
    ],
    links: [["f.r", "l.r"]],
    byHand: { "f.r": "world\n", "d/n.r": "abc\n" },
    blobs: { "f.r": "jbeyq\n", "d/n.r": "nop\n", "l.r": "f.r" },
  },
};

for (const [name, { files, byHand, blobs, moves = [], links = [], ...rules }] of Object.entries(CASES)) {
  testBothWriters(`${name}: the commit is the one that git add gives`, async () => {
    const repo = underRules(rules);
    fs.cpSync(repo.root, repo.beside("twin"), { recursive: true });
    const twin = new Repo(repo.beside("twin"));
    for (const [from, to] of moves) twin.git("mv", from, to);
    for (const [target, link] of links) fs.symlinkSync(target, twin.path(link));
    twin.commit(byHand);

    await repo.lands(plan(...files));
    assert.equal(repo.git("ls-tree", "-r", "HEAD"), twin.git("ls-tree", "-r", "HEAD"));
    for (const [file, blob] of Object.entries(blobs)) assert.deepEqual([file, repo.blob(`HEAD:${file}`)], [file, blob]);
    assert.equal(repo.status(), "");
  });
}

test("edits, hashes, checks and the disk all have the converted form, on any branch", async () => {
  const repo = underRules({
    stored: { f: "uryyb\n" },
    attributes: "f filter=rot eol=crlf\n",
    settings: { "filter.rot.clean": ROT13, "filter.rot.smudge": ROT13 },
  });
  repo.git("branch", "side");
  for (const branch of ["side", "main"]) {
    const change = edit("f", "hello", "world", { expectedHash: sha256("hello\r\n") });
    await repo.lands(plan(change), { branch, checks: ['cat f >> "$BOX/seen"'] });
    assert.equal(repo.blob(`${branch}:f`), "jbeyq\n");
  }
  assert.deepEqual([repo.read("f"), repo.read("../seen")], ["world\r\n", "world\r\nworld\r\n"]);
});

test("a new file is on disk as a checkout writes it, and an edited one keeps the user's form", async () => {
  const repo = makeRepo({ f: "a\n" });
  repo.git("config", "core.autocrlf", "true");
  await repo.lands(plan(edit("f", "a", "b"), create("n", "n\n")));
  assert.deepEqual([repo.read("f"), repo.read("n"), repo.status()], ["b\n", "n\r\n", ""]);
});

test("text that git would read in the wrong encoding is refused, and exact bytes are taken", async () => {
  const repo = underRules({
    attributes: "*.u working-tree-encoding=UTF-16LE\n*.l working-tree-encoding=ISO-8859-1\n",
    stored: { "f.u": "abc\n", "f.l": "abc\n" },
  });
  for (const change of [
    rewrite("f.u", "xyz\n"),
    edit("f.u", "a", "xyz"),
    create("n.u", "abc\n"),
    edit("f.l", "a", "é"),
  ]) {
    await repo.refuses("ENCODING_MISMATCH", plan(change));
  }
  await repo.lands(
    plan(edit("f.l", "a", "x"), rewrite("f.u", undefined, { contentBase64: utf16("é\n").toString("base64") })),
  );
  assert.deepEqual([repo.blob("HEAD:f.l"), repo.blob("HEAD:f.u"), repo.status()], ["xbc\n", "é\n", ""]);
});

test("a required filter that fails in either direction changes nothing", async () => {
  const repo = makeRepo({ ".gitattributes": "*.r filter=f\n", "a.txt": "alpha\n" });
  const source = plan(edit("a.txt", "alpha", "x"), create("n.r", "n\n"));
  configure(repo, { "filter.f.required": "true", "filter.f.clean": "false", "filter.f.smudge": "cat" });
  await repo.refuses("FILTER_FAILED", source);
  configure(repo, { "filter.f.clean": "cat", "filter.f.smudge": "false" });
  await repo.refuses("FILTER_FAILED", source);
  await repo.refuses("FILTER_FAILED", source, { checks: ["true"] });
});

test("core.safecrlf refuses what git add refuses", async () => {
  const repo = makeRepo();
  configure(repo, { "core.autocrlf": "input", "core.safecrlf": "true" });
  await repo.refuses("FILTER_FAILED", plan(create("n", "n\r\n")));
});

test("without core.fileMode and core.symlinks, modes are kept and links are plain files", async () => {
  const repo = makeRepo({ run: "a\n" });
  configure(repo, { "core.fileMode": "false", "core.symlinks": "false" });
  repo.git("update-index", "--chmod=+x", "run");
  repo.git("commit", "-qm", "mode");
  await repo.lands(plan(edit("run", "a", "b"), { path: "l", operation: "create", symlink: "run" }));
  await repo.lands(plan(move("l", "m")));
  assert.match(repo.git("ls-tree", "HEAD"), /^120000 .*\tm\n100755 .*\trun$/);
  assert.deepEqual([repo.read("m"), repo.status()], ["run", ""]);
});

test.run();
