// Input that tools, shells and web pages have shaped lands as its author meant it, or is refused.
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { beginPatch, block, diffOf, fence, lines, testCases } from "../support/formats.js";
import { testCasesInMemory } from "./in-memory.js";
import { makeRepo, test } from "../support/repo.js";

const each = (list, toCase) => Object.fromEntries(list.map(toCase));
const TWINS = { "a.txt": "a\n", "web/a.txt": "a\n", "web/only.txt": "a\n", "top.txt": "a\n" };
const update = (file) => beginPatch(`*** Update File: ${file}`, "-a", "+A");
const piped = (command, text) => `${command} <<'EOF'\n${text}EOF\n`;
const HUNK = ["@@ -1 +1 @@", "-a", "+A"];
const gitDiff = (file) => `diff --git a/${file} b/${file}\n${diffOf(file, ...HUNK)}`;
const IN_WEB = { "web/a.txt": "A\n" };
const N = "\u00a0";
const copied = (text) => text.replace(/^[-+]? +/gm, (indentation) => indentation.replaceAll(" ", N));
const PY = { "f.py": "def f():\n    a = 1\n    return a\n" };
const PY_DONE = { "f.py": "def f():\n    a = 2\n    a += 1\n    return a\n" };
const idOf = (text) =>
  createHash("sha1")
    .update(`blob ${Buffer.byteLength(text)}\0${text}`)
    .digest("hex")
    .slice(0, 7);
const indexed = (ids, ...body) => lines("diff --git a/f b/f", ...ids, "--- a/f", "+++ b/f", ...body);
const changed = (meant, given) =>
  indexed([`index ${idOf("a\n")}..${idOf(meant)} 100644`], "@@ -1 +1 @@", "-a", `+${given}`);
const created = (id, given) => indexed(["new file mode 100644", `index 0000000..${id}`], "@@ -0,0 +1 @@", `+${given}`);
const roo = (line, search, replace) => block(`:start_line:${line}\n-------\n${search}`, replace);

testCases({
  "cd before apply_patch": [TWINS, piped("cd web && apply_patch", update("a.txt")), IN_WEB],
  "a diff that PowerShell garbled": [
    { f: "a\n" },
    Buffer.from(`\uFEFF${changed("café\n", "caf├⌐").replaceAll("\n", "\r\n")}`, "utf16le"),
    "NO_MATCH",
    /garbled/,
  ],
  "no-break spaces in a plan's edits": [
    PY,
    {
      files: [
        {
          path: "f.py",
          operation: "modify",
          edits: [{ search: copied("    a = 1\n"), replace: copied("    a = 2\n    a += 1\n") }],
        },
      ],
    },
    PY_DONE,
    /no-break spaces/,
  ],
});

testCasesInMemory({
  ...each(
    [
      fence(`cd web\n${piped("apply_patch", update("a.txt"))}`, "bash"),
      piped("(cd ./web/; patch -p1", diffOf("a.txt", ...HUNK)) + ")\n",
      piped("git -C web apply", diffOf("a.txt", ...HUNK)),
      piped("patch -p1 -d web", diffOf("a.txt", ...HUNK)),
      piped("cd web && git apply", gitDiff("web/a.txt")),
      piped("cd web && cat > a.txt", "A\n"),
    ],
    (text) => [`in a folder: ${JSON.stringify(text)}`, [TWINS, text, IN_WEB]],
  ),
  ...each(["cd web; cd ..", "(cd web && make)", "pushd web; popd", "cd web; cd -"], (line) => [
    `back at the root after ${line}`,
    [TWINS, fence(`${line}\n${piped("apply_patch", update("a.txt"))}`, "sh"), { "a.txt": "A\n" }],
  ]),
  "cd into a new folder": [TWINS, piped("mkdir -p n/m && cd n && cat > a.txt", "n\n"), { "n/a.txt": "n\n" }],
  "cd into no folder": [TWINS, piped("cd wbe && apply_patch", update("a.txt")), "INVALID_PLAN", /wbe is not a folder/],
  "cd to another machine's root": [
    TWINS,
    piped("cd /workspace/shop && apply_patch", update("a.txt")),
    { "a.txt": "A\n" },
    /taken to be the repository's root/,
  ],
  "cd to a placeholder": [TWINS, piped("cd path/to/repo && git apply", gitDiff("a.txt")), { "a.txt": "A\n" }],
  "cd with a space and no quotes": [
    TWINS,
    fence(piped("cd web app && cat > n", "n\n"), "sh"),
    "INVALID_PLAN",
    /web app is not/,
  ],
  "cd as a word": [TWINS, `cd into it, and apply:\n${gitDiff("a.txt")}`, { "a.txt": "A\n" }],
  "cd to what may be a folder": [
    TWINS,
    piped('cd "$REPO/web" && apply_patch', update("a.txt")),
    "INVALID_PLAN",
    /or web/,
  ],
  "cd in an earlier code block": [
    TWINS,
    fence("cd web\n", "sh") + fence(piped("apply_patch", update("a.txt")), "sh"),
    "INVALID_PLAN",
    /cd of line 2/,
  ],
  "cd in advice does not move a diff": [TWINS, `cd web && npm test\n\n${diffOf("a.txt", ...HUNK)}`, { "a.txt": "A\n" }],

  ...each(
    [
      `f.py\n${copied(block("    a = 1\n", "    a = 2\n    a += 1\n"))}`,
      `f.py\n${block("def f():\n    a = 1\n", "def f():\n    a = 2\n    a += 1\n").replace(/(?<![<>]) /g, N)}`,
      copied(
        diffOf("f.py", "@@ -1,3 +1,4 @@", " def f():", "-    a = 1", "+    a = 2", "+    a += 1", "     return a"),
      ),
      copied(beginPatch("*** Update File: f.py", " def f():", "-    a = 1", "+    a = 2", "+    a += 1")),
    ],
    (text) => [`a copied chat: ${JSON.stringify(text)}`, [PY, text, PY_DONE, /no-break spaces/]],
  ),
  "a copied new file": [{ a: "" }, `f.py\n${copied(block("", PY["f.py"]))}`, PY, /no-break spaces/],
  "a no-break space between words is meant": [
    { f: "a\n" },
    `f\n${block("a\n", `10${N}km\n`)}n\n${block("", `1${N}m\n`)}`,
    { f: `10${N}km\n`, n: `1${N}m\n` },
  ],
  "a file that is indented with no-break spaces": [
    { f: `${N}a\n` },
    diffOf("f", "@@", `-${N}a`, `+${N}b`, "+ c"),
    { f: `${N}b\n c\n` },
  ],
  "a copied chat keeps the file's own no-break space": [
    { f: `  a("1${N}m")\n` },
    `f\n${copied(block(`  a("1${N}m")\n`, `  b = a("1${N}m")\n`))}`,
    { f: `  b = a("1${N}m")\n` },
  ],

  "Roo's block": [PY, `f.py\n${roo(2, "    a = 1\n", "    a = 2\n    a += 1\n")}`, PY_DONE],
  "Roo's position above the new lines": [
    { f: "a\n" },
    `f\n${block("a\n", ":start_line:1\n-------\nA\n")}`,
    { f: "A\n" },
  ],
  "Roo's position picks among equal lines, counted before the blocks above": [
    { f: "t\nb\na\nb\nb\nb\na\n" },
    `f\n${roo(1, "t\n", "t\nu\n")}${roo(7, "a\n", "A\n")}`,
    { f: "t\nu\nb\na\nb\nb\nb\nA\n" },
  ],
  "Roo's position fits two places": [
    { f: "t\na\na\n" },
    `f\n${roo(1, "t\n", "")}${roo(2, "a\n", "A\n")}`,
    "AMBIGUOUS_MATCH",
  ],
  "Roo's escaped markers": [{ f: "=======\n" }, `f\n${roo(1, "\\=======\n", "\\-------\n")}`, { f: "-------\n" }],
  "a stray > after each marker": [{ f: "a\n" }, "f\n------- SEARCH>\na\n=======>\nA\n+++++++ REPLACE>\n", { f: "A\n" }],
  ...each(
    [
      ["Install\n=======\n\nUse pip.\n", "Install\n=======\n\nUse uv.\n"],
      ["Usage\n=======\n\nRun it.\n", "Usage\n=======\n\nRun it twice.\n"],
      ["Use pip.\n", "Use pip.\n\nLicense\n=======\n\nMIT.\n"],
      ["Install\n=======\n", "Prepare\n=======\n"],
    ],
    ([old, next]) => [
      `an underline of seven: ${JSON.stringify(next)}`,
      [{ r: old }, `r\n${block(old, next)}`, { r: next }],
    ],
  ),
  "a second divider is not written": [
    { f: "a;\n" },
    `f\n${block("a;\n", "nothing\n=======\n")}`,
    "INVALID_PLAN",
    /divider/,
  ],
  "Codex's environment": [TWINS, update("a.txt").replace("\n", "\n*** Environment ID: remote\n"), { "a.txt": "A\n" }],

  ...each(
    [
      ["pkg/\\_\\_init\\_\\_.py", "pkg/__init__.py"],
      ["\\_\\_main\\_\\_.py", "__main__.py"],
      ["app/\\[id\\]/page.tsx", "app/[id]/page.tsx"],
      ["pkg\\__init__.py", "pkg/__init__.py"],
      ["web\\_new.py", "web/_new.py"],
    ],
    ([given, meant]) => [`the new file ${given}`, [TWINS, `${given}\n${block("", "n\n")}`, { [meant]: "n\n" }]],
  ),
  "an escaped name of a file that is there": [
    { "a_b.py": "a\n" },
    `a\\_b.py\n${block("a\n", "A\n")}`,
    { "a_b.py": "A\n" },
  ],
  "a backslash that could be either": [TWINS, `my\\_file.py\n${block("", "n\n")}`, "INVALID_PLAN", /backslash/],

  ...each(
    [
      "Thu Jan  1 00:00:00 1970",
      "Wed Dec 31 16:00:00 1969",
      "1970-01-01 05:30:00",
      "Thu Jan 01 00:00:00 1970 +0000",
      "(nonexistent)",
    ],
    (mark) => [
      `a missing file as ${mark}`,
      [
        { f: "a\n" },
        lines("--- f\tMon Jun  3 09:15:00 2024", `+++ f\t${mark}`, "@@ -1 +0,0 @@", "-a") +
          lines(`--- n\t${mark}`, "+++ n\t(working copy)", "@@ -0,0 +1 @@", "+n"),
        { f: null, n: "n\n" },
      ],
    ],
  ),
  "files that have the time zero": [
    { f: "a\n" },
    lines("--- f\tThu Jan  1 00:00:00 1970", "+++ f\tThu Jan  1 00:00:00 1970", ...HUNK),
    { f: "A\n" },
  ],
  "a diff that empties a file says so": [
    { f: "a\n" },
    diffOf("f", "@@ -1 +0,0 @@", "-a"),
    { f: "" },
    /leaves the file empty/,
  ],

  ...each(["cafÃ©", "caf??", "caf茅", "caf\ufffd"], (text) => [
    `garbled as ${text}`,
    [{ f: "a\n" }, changed("café\n", text), "NO_MATCH", /remove the index line/],
  ]),
  "a garbled new file": [{ a: "" }, created(idOf("café\n"), "caf├⌐"), "NO_MATCH", /garbled/],
  "a diff that was edited on purpose": [{ f: "a\n" }, changed("b\n", "c"), { f: "c\n" }, /index line/],
  "a new file with an invented id": [
    { a: "" },
    created("1234abc", "├── ╔══╗ Åäö café?? 中文 🙂"),
    { f: "├── ╔══╗ Åäö café?? 中文 🙂\n" },
  ],
  "garbled text that the index line proves": [{ f: "a\n" }, changed("cafÃ©\n", "cafÃ©"), { f: "cafÃ©\n" }],

  "a YAML plan with many aliases": [
    { a: "" },
    lines(
      "files:",
      '  - &file { path: f0, operation: create, content: &text "x\\n" }',
      ...Array.from({ length: 150 }, (_, at) => `  - { <<: *file, path: f${at + 1}, content: *text }`),
    ),
    each(Array.from({ length: 151 }), (_, at) => [`f${at}`, "x\n"]),
  ],
  "YAML whose aliases multiply": [
    { a: "" },
    lines(
      "files:",
      "  - &a0 { path: f }",
      ...Array.from({ length: 40 }, (_, at) => `  - &a${at + 1} { <<: [*a${at}, *a${at}] }`),
    ),
    "LIMIT_EXCEEDED",
  ],
  "YAML that holds itself": [{ a: "" }, "files:\n  - &a { path: f, edits: [*a] }\n", "LIMIT_EXCEEDED"],
});

function applyInWeb(input) {
  const repo = makeRepo(TWINS);
  const { json } = repo.mfc(["apply", "-", "--json"], { input, cwd: repo.path("web") });
  return { ...json, changed: json.error ? "" : repo.git("show", "--name-only", "--format=") };
}

test("in a subfolder, a name that is both there and at the root is refused", () => {
  for (const input of [update("a.txt"), diffOf("a.txt", ...HUNK), `a.txt\n${block("a\n", "A\n")}`]) {
    assert.match(applyInWeb(input).error.message, /meant for a\.txt or for web\/a\.txt/);
  }
  assert.match(applyInWeb(piped("cat > top.txt", "A\n")).error.message, /top\.txt or for web\/top\.txt/);
});

test("in a subfolder, the files that exist decide for the whole input", () => {
  const here = applyInWeb(update("only.txt") + beginPatch("*** Add File: n.txt", "+n"));
  assert.equal(here.changed, "web/n.txt\nweb/only.txt");
  assert.match(here.warnings.join(), /start from web/);
  assert.equal(applyInWeb(update("top.txt")).changed, "top.txt");
  assert.equal(applyInWeb(update("../top.txt")).changed, "top.txt");
  assert.match(applyInWeb(beginPatch("*** Add File: n.txt", "+n")).warnings.join(), /root, not from web/);
});

test("in a subfolder, plans and git's diffs start from the root", () => {
  assert.equal(applyInWeb(gitDiff("a.txt")).changed, "a.txt");
  assert.equal(applyInWeb('{"files": [{"path": "a.txt", "operation": "delete"}]}').changed, "a.txt");
});

test.run();
