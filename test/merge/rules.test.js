// Each case is one file of one merge, so that many cases cost one landing.
import assert from "node:assert/strict";
import { test } from "../support/repo.js";
import { diverged, filesIn, land, landed, versions } from "./scene.js";

/** The file, and what it must become. By default that has our addition and then theirs. */
const RESOLVED = {
  "imports.ts": [
    'import a from "./a";\n«import c from "./c";\n¦import b from "./b";\n»\nrun(a);\n',
    'import a from "./a";\nimport b from "./b";\nimport c from "./c";\n\nrun(a);\n',
  ],
  "first-imports.js": [
    '«import a from "a";\n\n¦import b from "b";\n\n»run();\n',
    'import a from "a";\nimport b from "b";\n\nrun();\n',
  ],
  "shared-import.mjs": [
    '«import a from "a";\nimport b from "b";\n¦import a from "a";\nimport c from "c";\n»run();\n',
    'import a from "a";\nimport b from "b";\nimport c from "c";\nrun();\n',
  ],
  "import-beside-removal.js": [
    'import a from "a";\n«import b from "b";\n¦¦import b from "b";\nimport c from "c";\n»run();\n',
    'import a from "a";\nimport c from "c";\nrun();\n',
  ],
  "requires.cjs": ['«const a = require("a");\n¦const b = require("b");\n»run();\n'],
  "documented.ts": [
    "«/**\n * B\n */\nfunction b() {}\n\n¦/**\n * C\n */\nfunction c() {}\n\n»/**\n * A\n */\nfunction a() {}\n",
  ],
  "suite.test.js": [
    'describe("cart", () => {\n  it("a", () => {\n    a();\n  });\n«\n  it("b", () => {\n    b();\n  });\n¦\n  it("c", () => {\n    b();\n  });\n»});\n',
  ],
  "class.ts": ["class A {\n  a = 1;\n«\n  @on()\n  b() {}\n¦\n  @on()\n  c() {}\n»}\n"],
  "interface.ts": ["interface A {\n  a: 1;\n«  b: 1;\n¦  c(): void;\n»}\n"],
  "enum.ts": ['enum A {\n  A = "a",\n«  B = "b",\n¦  C = "c",\n»}\n'],
  "schemas.ts": ["export {};\n«export const a = z.string();\n¦export const b = z.number();\n»"],
  "object.js": [
    "const o = {\n  a: 1«,\n  b: 2 // two¦,\n  c: 3»\n};\n",
    "const o = {\n  a: 1,\n  b: 2, // two\n  c: 3\n};\n",
  ],
  "view.tsx": ['const v = (\n  <Box\n    a="é"\n«    b={1}\n¦    c={2}\n»  />\n);\n'],
  "view.jsx": ["«function A() {\n  return <a />;\n}\n¦function B() {\n  return <b />;\n}\n»export default 1;\n"],
  "functions.py": ["import m\n«\n\n@mark\ndef b():\n    assert ready\n¦\n\n@mark\ndef c():\n    assert ready\n»"],
  "imports.py": ["import a\n«from c import d\n¦import b\n»\nrun()\n", "import a\nimport b\nfrom c import d\n\nrun()\n"],
  "method-and-function.py": [
    "class A:\n    def a(self):\n        pass\n«\n\ndef b():\n    pass\n¦\n    def c(self):\n        pass\n»",
    "class A:\n    def a(self):\n        pass\n\n    def c(self):\n        pass\n\n\ndef b():\n    pass\n",
  ],
  "names.py": ['from m import (\n    a,\n«    b,\n¦    c,\n»)\n\n__all__ = [\n    "a",\n«    "b",\n¦    "c",\n»]\n'],
  "main.go": [
    'package p\n\nimport (\n\t"a"\n«\t"b"\n¦\t"c"\n»)\n\ntype T struct {\n\tA int\n«\tB int\n¦\tC int\n»}\n\nvar x int\n«\nfunc (t T) Name() {\n}\n¦\nfunc (u *U) Name() {\n}\n»',
  ],
  "table_test.go": [
    'package p\n\nfunc TestA(t *testing.T) {\n\tcases := []struct{ name string }{\n\t\t{"a"},\n«\t\t{"b"},\n¦\t\t{"c"},\n»\t}\n}\n',
  ],
  "lib.rs": [
    "use a::A;\n«use b::B;\n¦use c::{self, C};\n»\nenum E {\n    A,\n«    B,\n¦    /// C\n    C(u8),\n»}\n\nmod tests {\n«    #[test]\n    fn b() {}\n\n¦    #[test]\n    fn c() {}\n\n»    #[test]\n    fn a() {}\n}\n",
  ],
  "package.json": [
    '{\n  "dependencies": {\n    "a": "1"«,\n    "c": "1"¦,\n    "b": "1"»\n  }\n}\n',
    '{\n  "dependencies": {\n    "a": "1",\n    "b": "1",\n    "c": "1"\n  }\n}\n',
  ],
  "tsconfig.json": ['{\n  // Options\n  "a": 1,\n«  "b": 1,\n¦  "c": 1,\n»}\n'],
  "ci.yml": ["jobs:\n  a:\n    run: a\n«\n  b:\n    run: |\n      x\n¦\n  # C\n  c:\n    run: |\n      x\n»"],
  "Cargo.toml": [
    '[dependencies]\na = "1"\n«\n[features]\nx = []\n¦b = { version = "1" }\n»',
    '[dependencies]\na = "1"\nb = { version = "1" }\n\n[features]\nx = []\n',
  ],
  "inline.toml": ['[dependencies]\n«a = { version = "1" } # why\n¦b.workspace = true\n»'],
  "pyproject.toml": ['[project]\ndependencies = [\n    "a",\n«    "b>=1",  # why\n¦    "c",\n»]\n'],
  "CHANGES.md": ["# Changes\n\n- Old\n«- Tax,\n  in full\n¦- Coupons\n»\n## 1.0\n"],
  "NEWS.md": [
    "# News\n\n«## Next\n\n- Tax\n\n¦## Next\n\n- Coupons\n\n»## 1.0\n\n- Old\n",
    "# News\n\n## Next\n\n- Tax\n- Coupons\n\n## 1.0\n\n- Old\n",
  ],
  ".gitignore": ["dist\n«*.tmp\n¦# Reports\ncoverage\n»"],
  "requirements.txt": ["a==1\n«b==1\n¦c[x]>=2\n»"],
  "go.mod": ["module m\n\nrequire (\n\ta.io/a v1.0.0\n«\ta.io/b v1.0.0\n¦\ta.io/c v1.0.0 // indirect\n»)\n"],
  "touching.txt": ["«one¦ONE¦one»\n«two¦two¦TWO»\n", "ONE\nTWO\n"],
  "touching.py": [
    "def f():\n    a = «1¦2¦1»\n«¦¦    log(a)\n»    return a\n",
    "def f():\n    a = 2\n    log(a)\n    return a\n",
  ],
  "windows.py": ["\uFEFFimport a\r\n«import b\r\n¦import c\r\n»\r\nrun()\r\n"],
  "unended.md": ["- a«\n- b¦\n- c»"],
  "unended-windows.json": ['{\r\n  "a": 1«,\r\n  "b": 1¦,\r\n  "c": 1»\r\n}'],
  "underlined.md": ["Changes\n=======\n\n«- a\n¦- b\n»- old\n"],
};

const REFUSED = {
  "one-line.txt": "«a b¦A b¦a B»\n",
  "edit-and-deletion.txt": "a\n«b = 1\n¦¦b = 2\n»c\n",
  "both-add.txt": "a\n«b\n¦c\n»",
  "addition-beside-deletion.txt": "a\n«b\n¦¦b\nnew\n»c\n",
  "overlapping-deletions.txt": "a\n«b\nc\nd\n¦d\n¦b\n»e\n",
  "two-fixes.py": "def f():\n    a = 1\n«    a += 1\n¦    a = next(a)\n»    return a\n",
  "two-fixes-apart.js": "function f() {\n«¦  check(a);\n¦»  send(«a, b¦a, b¦a, c»);\n«¦¦  verify(a);\n»}\n",
  "two-declarations-in-a-body.js": "function f() {\n«  const a = 1;\n¦  const b = 1;\n»}\n",
  "statements.js": "start();\n«a();\n¦b();\n»",
  "steps.js": "start();\n«const a = read();\n¦const b = read();\n»",
  "awaited.js": "start();\n«export const a = await up(1);\n¦export const b = await up(2);\n»",
  "effects.js": '«import "./a.css";\n¦import "./b.css";\n»run();\n',
  "hooks.test.js": 'describe("a", () => {\n«  beforeEach(a);\n¦  beforeEach(b);\n»});\n',
  "array.js": "const steps = [\n  a,\n«  b,\n¦  c,\n»];\n",
  "another-way.js": "const o = {\n«  typed: true,\n¦  typed: true,\n  delay: 1,\n¦  viaPipe: 'yes',\n»};\n",
  "moved-and-removed.txt": "«gone\n¦¦»a\nb\nc\nd\n«¦gone\n¦»e\nf\n«one¦ONE¦one»\n«two¦two¦TWO»\n",
  "aliases.js": 'const alias = {\n«  "@/a": a,\n¦  "@/a/b": b,\n»};\n',
  "too-deep.json": `{\n«  "a": 1,\n¦  "b": 1,\n»  "c": ${"[".repeat(20_000)}${"]".repeat(20_000)}\n}\n`,
  "removed-step.yml": "- run: a\n«- run: b\n¦¦- run: b\n  if: main\n»- run: c\n",
  "removed-element.js":
    "const all = [\n  {\n    a: 1,\n«  },\n  {\n    b: 1,\n¦¦  },\n  {\n    b: 1,\n    c: 1,\n»  },\n];\n",
  "replaced-item.md":
    "«- Cart\n  - Tax is added\n¦- Search\n  - Tag is added\n¦- Cart\n  - Tax is added\n  - Coupons\n»",
  "replaced-part.txt": "«Cart\n  Tax is added\n¦Search\n  Tag is added\n¦Cart\n  Tax is added\n  Coupons\n»",
  "added-to-what-is-gone.txt": "«A\n  a\nB\n  b\n¦B\n  b\n¦A\n  a\n  more of it\n»",
  "spread.js": "const o = {\n«  a: 1,\n¦  ...b,\n»};\n",
  "one-name.js": "start();\n«function a() {}\n¦const a = 1;\n»",
  "one-name-far-apart.js": "«function a() {}\n¦function b() {}\n»one();\ntwo();\nthree();\n«¦const a = 1;\n»",
  "one-name-merged-by-git.js": "«a¦A¦a»();\n«b¦b¦B»();\nx();\n«function f() {}\n¦»y();\nz();\n«¦function f(a) {}\n»",
  "one-import-name.ts": '«import { a } from "x";\n¦import { b as a } from "y";\n»run();\n',
  "one-title.test.js": "start();\n«test(\"a\", one);\n¦test('a', two);\n»",
  "one-quoted-key.js": 'const o = {\n«  a: 1,\n¦  "a": 2,\n»};\n',
  "numbered-enum.ts": "enum A {\n  A,\n«  B,\n¦  C,\n»}\n",
  "next-number.ts": "enum A {\n  A = 1,\n«  B = 2,\n¦  C = 2,\n»}\n",
  "comment-for-the-next.ts": "start();\n«// @ts-expect-error\n¦function b() {}\n»const a = 1;\n",
  "in-a-string.js": "const s = `\n«function a() {}\n¦function b() {}\n»`;\n",
  "broken.js": "start(;\n«function a() {}\n¦function b() {}\n»",
  "broken-by-the-merge.js":
    "function f() {\n  «const a = 1¦const a = 1 +\n    2¦const a = 1»;\n«  g();¦  g();¦  g(;»\n}\n",
  "look-alike.ts":
    "«const a = z.object({¦const a = z\n  .object({\n    id: text(),\n  })\n  .strict();\nconst b = z.object({¦const a = z.object({»\n  «id¦id¦key»: text(),\n});\n",
  "rebinding.py": "port = 1\n«port = 2\n¦debug = True\n»",
  "star.py": "«from a import *\n¦from b import *\n»run()\n",
  "dataclass.py": "@dataclass\nclass A:\n    a: int\n«    b: int = 0\n¦    c: int = 0\n»",
  "emptied.py": "def f():\n«    a()\n    b()\n¦    b()\n¦    a()\n»\n\nx = 1\n",
  "reindented.py":
    "def f():\n«    with lock:\n        save(a)\n¦    save(a)\n¦    with lock:\n        save(a)\n        save(b)\n»",
  "decorator.py": "import m\n«@cached\n¦def b():\n    pass\n»def a():\n    pass\n",
  "iota.go": "package p\n\nconst (\n\tA = iota\n«\tB\n¦\tC\n»)\n",
  "init.go": "package p\n«\nfunc init() { a() }\n¦\nfunc b() {}\n»",
  "attribute.rs": "use a::A;\n«#[cfg(test)]\n¦fn b() {}\n»fn a() {}\n",
  "layout.rs": "#[repr(C)]\nstruct S {\n    a: u8,\n«    b: u8,\n¦    c: u8,\n»}\n",
  "arms.rs": "fn f() {\n    match a {\n«        1.. => b(),\n¦        2.. => c(),\n»        _ => d(),\n    }\n}\n",
  "one-key.json": '{\n  "a": 1«,\n  "b": 1¦,\n  "b": 2»\n}\n',
  "array.json": '[\n  "a"«,\n  "b"¦,\n  "c"»\n]\n',
  "trailing-comma.json": '{\n«  "a": 1\n¦¦  "b": 1,\n  "a": 1\n»}\n',
  "conditions/package.json": '{\n  "exports": {\n«    "node": "a",\n¦    "import": "b",\n»    "default": "c"\n  }\n}\n',
  "steps.yml": "steps:\n  - a\n«  - b\n¦  - c\n»",
  "script.yml": "run: |\n  a\n«  b: 1\n¦  c: 1\n»",
  "one-key.yml": "a: 1\n«b: 1\n¦b: 2\n»",
  "one-table.toml": "a = 1\n«[b]\nx = 1\n¦[b]\ny = 1\n»",
  "numbered.md": "1. a\n«2. b\n¦2. c\n»",
  "fenced.md": "```\n- a\n«- b\n¦- c\n»```\n",
  "released.md": "# Changes\n\n«## 1.1\n\n¦- New\n»- Old\n",
  "prose.md": "Text.\n«More.\n¦Other.\n»",
  "negation/.gitignore": "a\n«*.log\n¦!keep.log\n»",
  "requirements-dev.txt": "a\n«My_Lib==1\n¦my-lib==2\n»",
  "generated.go": "// Code generated by a tool. DO NOT EDIT.\npackage p\n«\nfunc a() {}\n¦\nfunc b() {}\n»",
  "composer.lock": "«a¦A¦a»\n«b¦b¦B»\n",
  "binary.txt": "\0\n«a¦A¦a»\n«b¦b¦B»\n",
};

const each = (cases, change) => Object.fromEntries(Object.entries(cases).map(([file, one]) => [file, change(one)]));

test("what both sides add to a set is kept, and so are edits that only touch", async () => {
  const repo = diverged(each(RESOLVED, ([text]) => versions(text)));
  const files = Object.keys(RESOLVED).toSorted();
  repo.write({ ".mfcrc": '{"resolve": false}' });
  const byGit = await land(repo);
  assert.deepEqual(filesIn(byGit.error), files, "git alone merges none of them");
  repo.write({ ".mfcrc": "{}" });

  const { resolved } = await landed(repo);
  const touching = ["import-beside-removal.js", "touching.py", "touching.txt"];
  assert.deepEqual(
    resolved,
    files.map((file) => ({ file, rule: touching.includes(file) ? "adjacent-edits" : "both-added" })),
  );
  const expected = each(RESOLVED, ([text, result]) => result ?? text.replace(/[«¦»]/g, ""));
  assert.deepEqual(Object.fromEntries(files.map((file) => [file, repo.read(file)])), expected);
});

test("whatever could lose a change, or depends on an order, stays a conflict", async () => {
  const repo = diverged(each(REFUSED, versions));
  const { error } = await repo.staysPut("MERGE_CONFLICT", () => land(repo));
  assert.deepEqual(filesIn(error), Object.keys(REFUSED).toSorted());
});

test.run();
