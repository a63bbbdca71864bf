import assert from "node:assert/strict";
import { lines, testCases } from "../support/formats.js";
import { create, edit, makeRepo, test } from "../support/repo.js";
import { MONOREPO, PROJECT, SUM, tsconfig } from "../support/typescript.js";

const renaming = (file, from, to) => ({ kind: "rename-symbol", file, from, to });
const moving = (from, to) => ({ kind: "move-file", from, to });
const TO_ADD = renaming("src/sum.ts", "sum", "add");
const refactors = (...steps) => ({ refactors: steps });

/** `«old|new»` marks each place that must change. Gives the files before, and those that differ after. */
function marked(files) {
  const side = (group) =>
    Object.fromEntries(Object.entries(files).map(([file, text]) => [file, text.replace(/«(.*?)\|(.*?)»/g, group)]));
  return [side("$1"), side("$2")];
}
function renames(files, ...steps) {
  const [before, after] = marked(files);
  return [before, refactors(...steps), after];
}
function moves(files, from, to) {
  const [before, after] = marked(files);
  return [before, refactors(moving(from, to)), { ...after, [from]: null, [to]: after[from] }];
}

testCases({
  "a move fixes settings, scripts, links, styles, mocks and a require of JSON": moves(
    {
      "data/s.json": "{}\n",
      "jsr.json": '{"exports": {"./data/s.json": "./«data|conf»/s.json"}}',
      "package.json": '{"scripts": {"a": "x --config=«data|conf»/s.json data", "b": "cd y && x data/s.json"}}',
      "a.js": 'require("./«data/s|conf/s.json»");\njest.unstable_mockModule("./«data|conf»/s.json");\n',
      "docs/a.mdx":
        'import s from "../«data|conf»/s.json"\n[s](../«data|conf»/s.json#top)\n```\n[s](../data/s.json)\n```\n',
    },
    "data/s.json",
    "conf/s.json",
  ),
  "a moved file's templates, globs, sources and styles follow": moves(
    {
      "src/C.vue":
        '<script src="«.|..»/c.js"></script>\n<script>import(`«.|..»/lang/${x}.js`); import.meta.glob(["«.|..»/lang/*.js", "!«.|..»/lang/x*"])</script>\n<style>@import "«.|..»/c.css";</style>\n',
      "src/c.js": "",
      "src/c.css": "",
      "src/lang/en.js": "",
    },
    "src/C.vue",
    "src/ui/C.vue",
  ),
  "a # import that turns relative gets the extension that Node needs": moves(
    {
      "package.json": '{"type": "module", "imports": {"#util/*": "./util/*.js"}}',
      "util/sum.js": "export {};\n",
      "main.js": 'import "«#util/sum|./math/sum.js»";\n',
    },
    "util/sum.js",
    "math/sum.js",
  ),
  "a package's import of itself gets the extension too, and its exports are named": [
    ...moves(
      {
        "package.json": '{"name": "calc", "type": "module", "exports": {"./tools/*": "./tools/*.js"}}',
        "tools/sum.js": "export {};\n",
        "main.js": 'import "«calc/tools/sum|./sum.js»";\n',
      },
      "tools/sum.js",
      "sum.js",
    ),
    /package\.json:1 has a pattern that matched tools\/sum\.js/,
  ],
  "a mock is followed wherever it stands in a chain of calls": moves(
    {
      "c.js": "",
      "alone.js": 'jest.doMock("./«|l/»c");\n',
      "t.js": lines(
        'jest.useFakeTimers().unmock("./«|l/»c").doMock("./«|l/»c");',
        'jest\n  // Now\n  .resetModules()\n  .mock("./«|l/»c", () => ({}));',
        'proxyquire.noCallThru().noPreserveCache().load("./«|l/»c", {});',
        'createRequire(import.meta.url)("./«|l/»c");',
        'require("path").resolve("./c");',
      ),
    },
    "c.js",
    "l/c.js",
  ),
  "a rename follows every kind of use, and nothing else": renames(
    {
      "tsconfig.json": PROJECT["tsconfig.json"],
      "src/sum.ts": "export function «sum|add»(n: number): number { return n && «sum|add»(n - 1); } // sum\n",
      "src/index.ts": 'export { «sum|add», «sum|add» as total } from "./sum.js";\n',
      "src/a.ts":
        "\uFEFFimport {«sum|add»} from '@/index'\r\nconst o = { sum«|: add» }\r\no.sum(«sum|add»(1))\r\n'sum'",
      "src/b.ts":
        'import * as all from "./sum";\nimport { total } from ".";\nall.«sum|add»(total(1));\nexport const f = (sum: 1) => sum;\n',
      "src/other.ts": "export const sum = 1;\n",
      "test/untyped.mjs": 'import { «sum|add» as s } from "../src/sum.js";\ns(1);\n',
    },
    TO_ADD,
  ),
  "a type and a value of one name, and a component": renames(
    {
      "a.ts": "export type «A|B» = 1;\nexport const «A|B» = () => null;\n",
      "b.tsx": 'import { «A|B» } from "./a";\nlet t: «A|B»;\n<«A|B»></«A|B»>;\n',
    },
    renaming("a.ts", "A", "B"),
  ),
  "a member": renames(
    {
      "a.ts": "export interface U { «name|title»: string }\n",
      "b.ts":
        'import type { U } from "./a";\nexport const f = ({ «|title: »name }: U, u: U, o: { name: 1 }) => [name, u.«name|title», o.name];\n',
    },
    renaming("a.ts", "U.name", "title"),
  ),
  "a rename goes through CommonJS, a destructured module and a declaration file": renames(
    {
      "a.js": "function «f|g»() {}\nmodule.exports = { «f|g» };\n",
      "b.js": 'const { «f|g» } = require("./a");\nrequire("./a").«f|g»({ f«|: g» });\nexports.«f|g» = «f|g»;\n',
      "c.js": 'const { «f|g»: h } = require("./b");\n',
      "d.js": "export const { k«|: m» } = { k: 1 };\n",
      "d.d.ts": "export const «k|m»: 1;\n",
      "e.ts": 'import("./d.js").then(({ «k|m» }) => ({ k«|: m» }));\n',
    },
    renaming("a.js", "f", "g"),
    renaming("d.js", "k", "m"),
  ),
  "a name that a barrel passes on already": [
    { "a.js": "export let a;", "b.js": "export let b;", "i.js": 'export * from "./a";\nexport * from "./b";' },
    refactors(renaming("a.js", "a", "b")),
    "NAME_TAKEN",
    /i\.js already exports a b/,
  ],
  "a member that a subclass would override": [
    { "a.ts": "export class A { constructor(public f = 1) {} }\nclass B extends A { g = 2 }" },
    refactors(renaming("a.ts", "A.f", "g")),
    "NAME_TAKEN",
  ],
  "a member that a library may call": [
    { "a.js": 'import { View } from "lib";\nclass Base extends View {}\nexport class A extends Base { render() {} }' },
    refactors(renaming("a.js", "A.render", "draw")),
    "INVALID_PLAN",
    /may belong to View/,
  ],
  "a member that the language declares": [
    { "a.ts": 'export class A extends Error { name = "A" }' },
    refactors(renaming("a.ts", "A.name", "title")),
    "INVALID_PLAN",
    /may belong to Error/,
  ],
  "members that no library can call": renames(
    {
      "a.ts": "export class A extends Error { «f|g» = 1 }\n",
      "b.ts": 'import { View } from "lib";\nexport class B extends View { private «h|k» = 1 }\n',
    },
    renaming("a.ts", "A.f", "g"),
    renaming("b.ts", "B.h", "k"),
  ),
  "a component's name in lower case": [
    { "a.jsx": "export let A;\n<A />;" },
    refactors(renaming("a.jsx", "A", "b")),
    "NAME_TAKEN",
  ],
  "a name that the file does not declare": [
    PROJECT,
    refactors(renaming("src/sum.ts", "summ", "add")),
    "NO_MATCH",
    /Did you mean sum/,
  ],
  "a name that cannot be one": [PROJECT, refactors(renaming("src/sum.ts", "sum", "class")), "INVALID_PLAN"],
  "a name that a local would capture": [
    { ...PROJECT, "src/c.ts": 'import { sum } from "./sum";\nexport const f = (add: typeof sum) => sum(1, 2);\n' },
    refactors(TO_ADD),
    "NAME_TAKEN",
    /src\/c\.ts.*line 2/,
  ],
  "a name that would hide a global in use": [
    { "a.ts": "export const n = parseInt('1');\n" },
    refactors(renaming("a.ts", "n", "parseInt")),
    "NAME_TAKEN",
  ],
  "an unknown kind": [
    PROJECT,
    refactors({ kind: "rename" }),
    "INVALID_PLAN",
    /refactors\[0\]\.kind: must be "rename-symbol"/,
  ],

  "a move keeps each import's style": moves(
    {
      "tsconfig.json": tsconfig(
        { paths: { "@/*": ["./src/*"], exact: ["./src/«|math/»sum.ts"] } },
        { include: ["src"] },
      ),
      "src/sum.ts": `import «"./|"../»look.css";\nimport "«./|../»a";\nimport "@/a";\n${SUM}`,
      "src/look.css": "",
      "src/a.ts": lines(
        "import './«|math/»sum'",
        'export * from "./«|math/»sum.js";',
        'import "@/«|math/»sum";',
        'import "exact";',
        '// import "./sum";',
        'export type T = typeof import("./«|math/»sum");',
      ),
      "test/t.js": 'vi.mock("../src/«|math/»sum.ts");\r\nconst { sum } = require(`../src/«|math/»sum`);\r\n',
      "app.vue": '<template>"./src/sum"</template>\n<script>import "./src/«|math/»sum";</script>\n',
    },
    "src/sum.ts",
    "src/math/sum.ts",
  ),
  "an index file stays unnamed": moves(
    { "d/index.ts": "export {};\n", "a.ts": 'import "./«d|e/f»";\nimport "./«d|e/f»/index";\n' },
    "d/index.ts",
    "e/f/index.ts",
  ),
  "a moved file still leads to a build, to generated code and to its worker": moves(
    {
      "tsconfig.json": PROJECT["tsconfig.json"],
      "src/i.ts": "",
      "t/w.js": "",
      "t/a.js":
        'import "../«|../»dist/i.js";\nimport "«./|../»generated";\nnew URL("«./|../»w.js", import.meta.url);\n',
    },
    "t/a.js",
    "t/u/a.js",
  ),
  "an import of a build follows the source": moves(
    { "tsconfig.json": PROJECT["tsconfig.json"], "src/i.ts": "", "a.js": 'import "./dist/«i|j».js";\n' },
    "src/i.ts",
    "src/j.ts",
  ),
  "an import follows the code, not its declaration file": moves(
    { "a.js": "", "a.d.ts": "", "b.js": 'import "./«|l/»a.js";\n' },
    "a.js",
    "l/a.js",
  ),
  "a moved project keeps its paths": [
    { "base.json": tsconfig(), "p/tsconfig.json": '{"extends": "../base.json", "files": ["./a.ts"]}', "p/a.ts": "" },
    refactors(moving("p", "q/p")),
    {
      "p/tsconfig.json": null,
      "p/a.ts": null,
      "q/p/tsconfig.json": '{"extends": "../../base.json", "files": ["./a.ts"]}',
      "q/p/a.ts": "",
    },
  ],
  "an old error that speaks of the renamed type does not block": renames(
    {
      "tsconfig.json": tsconfig(),
      "a.ts": "export interface «Foo|Bar» { a: 1 }\n",
      "b.ts": 'import type { «Foo|Bar» } from "./a";\nexport const x: «Foo|Bar» = 1; // Foo\n',
    },
    renaming("a.ts", "Foo", "Bar"),
  ),
  "an asset moves too": moves({ "a.svg": "<svg/>", "a.ts": 'import "./«|img/»a.svg?raw";\n' }, "a.svg", "img/a.svg"),
  "an import that the moved file would capture is fixed": moves(
    { "x.ts": "", "d/index.ts": "", "a.ts": 'import "./«d|d/index»";\n' },
    "x.ts",
    "d.ts",
  ),
  "a move inside a workspace package": moves(
    { ...MONOREPO, "packages/lib/src/index.ts": 'export * from "~/«sum|m/add»";\n' },
    "packages/lib/src/sum.ts",
    "packages/lib/src/m/add.ts",
  ),
  "a folder": [
    { "d/a.ts": 'import "./b";\nimport "../c";\n', "d/b.ts": "", "c.ts": 'import "./d/a";\n' },
    refactors(moving("d", "x/y")),
    {
      "d/a.ts": null,
      "d/b.ts": null,
      "x/y/a.ts": 'import "./b";\nimport "../../c";\n',
      "x/y/b.ts": "",
      "c.ts": 'import "./x/y/a";\n',
    },
  ],
  "a file that is not UTF-8 keeps its bytes": [
    { "a.js": "", "b.js": Buffer.from('// é\nimport "./a";\n', "latin1") },
    refactors(moving("a.js", "c.js")),
    { "a.js": null, "c.js": "", "b.js": Buffer.from('// é\nimport "./c";\n', "latin1") },
  ],
  "a move onto a file": [PROJECT, refactors(moving("src/sum.ts", "src/use.ts")), "FILE_EXISTS"],
  "a move after which no import could reach the file": [
    { "a.js": "export const a = 1;\n", "b.ts": "export const b = 2;\n", "main.js": 'import { a } from "./a.js";\n' },
    refactors(moving("a.js", "b.js")),
    "INVALID_PLAN",
  ],
  "a move out of the repository": [PROJECT, refactors(moving("src/sum.ts", "../sum.ts")), "INVALID_PATH"],
  "a protected importer": [{ ...PROJECT, ".mfcrc": '{"protect": ["use.ts"]}' }, refactors(TO_ADD), "PROTECTED_PATH"],

  "refactors build on each other, and on the plan's own files": [
    PROJECT,
    {
      files: [edit("src/m/add.ts", "a + b", "b + a"), create("src/n.ts", 'export { sum } from "./sum";\n')],
      refactors: [moving("src/sum.ts", "src/m/add.ts"), renaming("src/m/add.ts", "sum", "add")],
    },
    {
      "src/sum.ts": null,
      "src/m/add.ts": SUM.replace("sum", "add").replace("a + b", "b + a"),
      "src/n.ts": 'export { add } from "./m/add";\n',
      "src/index.ts": 'export { add } from "./m/add.js";\n',
      "src/use.ts": PROJECT["src/use.ts"].replaceAll("sum", "add"),
    },
  ],
});

test("an importer's uncommitted edits are refused or merged, and a planned refactor goes stale", async () => {
  const repo = makeRepo({ ...PROJECT, "src/use.ts": `${PROJECT["src/use.ts"]}\n\n// end\n` });
  const { id } = await (await repo.open()).plan(refactors(TO_ADD));
  repo.write({ "src/use.ts": repo.read("src/use.ts").replace("end", "mine") });
  await repo.staysPut("STALE_FILE", async () => (await repo.open()).applyById(id));
  await repo.refuses("UNCOMMITTED_CHANGES", refactors(TO_ADD));
  await repo.lands(refactors(TO_ADD), { dirty: "merge" });
  assert.match(repo.read("src/use.ts"), /add\(1, 2\)[^]*mine/);
  assert.match(repo.blob("HEAD:src/use.ts"), /add\(1, 2\)[^]*end/);
});

test("a plan with no name takes its message's subject, or else what its refactors do", async () => {
  const repo = makeRepo(PROJECT);
  await repo.lands(refactors(TO_ADD, moving("src/use.ts", "src/total.ts")));
  await repo.lands({ files: [create("x", "")], message: "In the plan\n\nBody." });
  await repo.lands({ files: [create("y", "")], message: "Overruled" }, { message: "\nAn option\r\nMore." });
  const title = "rename sum to add, move src/use.ts to src/total.ts";
  const log = await (await repo.open()).log();
  assert.deepEqual(
    log.map(({ featureId }) => featureId),
    ["An option", "In the plan", title],
  );
  assert.equal(repo.git("log", "-1", "--format=%s", "HEAD~2"), `feat: ${title}`);
});

const places = ({ warnings }) => warnings.flatMap((warning) => warning.match(/[^\s,]+:\d+/g) ?? []).toSorted();

test("each line that may still have the old path is named, and no other", async () => {
  const repo = makeRepo({
    "src/util/sum.js": 'read("./table.csv");\nread("./absent");\n',
    "src/util/table.csv": "",
    "src/other/sum.js": "",
    "src/use.js": '// the sum\nimport "@/util/sum";\nimport "./other/sum.js";\nimport.meta.glob("./util/*.js");\n',
    "src/util/near.js": 'join(__dirname, "sum.js");\n',
    ".github/ci.yml": "a: b\nrun: node src/util/sum.js\n",
    "notes.md": "See sum.js, `dist/util/sum.d.ts`,\nsrc/other/sum.js and lib/summary.js.\n",
  });
  assert.deepEqual(places(await repo.lands(refactors(moving("src/util/sum.js", "src/math/sum.js")))), [
    ".github/ci.yml:2",
    "notes.md:1",
    "src/math/sum.js:1",
    "src/use.js:2",
    "src/use.js:4",
    "src/util/near.js:1",
  ]);
});

test("a folder's move fixes a tsconfig's include, and names other settings that have its name", async () => {
  const repo = makeRepo({
    "tsconfig.json": '{"include": ["src", "src/**/*.ts"], "exclude": ["dist"]}',
    "src/a.ts": 'export const key = "src";\n',
    Dockerfile: "FROM x\nCOPY src /app\n",
  });
  const result = await repo.lands({
    ...refactors(moving("src", "lib")),
    files: [edit("Dockerfile", "FROM", "\nFROM")],
  });
  assert.deepEqual(
    [places(result), repo.read("tsconfig.json")],
    [["Dockerfile:3"], '{"include": ["lib", "lib/**/*.ts"], "exclude": ["dist"]}'],
  );
});

test("each line that may still use the old name is named, but not a file's own thing of that name", async () => {
  const repo = makeRepo({
    "sum.js": "export const sum = 1;\n",
    "a.test.js": 'import { sum } from "./sum.js";\nvi.mock("./sum.js", () => ({ sum: 2 }));\n',
    "other.js": "const sum = 3;\n",
    "README.md": "A summary.\nCall `sum`.\n",
  });
  assert.deepEqual(places(await repo.lands(refactors(renaming("sum.js", "sum", "add")))), [
    "README.md:2",
    "a.test.js:2",
  ]);
});

test("a use behind an alias that only a bundler knows is named, and one of a package's is not", async () => {
  const repo = makeRepo({
    "package.json": '{"dependencies": {"lodash": "4"}}',
    "src/math/index.js": "export const sum = 1;\n",
    "src/direct.js": 'import { sum } from "@/math";\n',
    "src/whole.js": 'import * as all from "maths";\nconst sum = 1/all.sum;\n',
    "src/barrel.js": 'export * from "~/math";\n',
    "src/far.js": 'const { sum } = require("./barrel");\n',
    "src/Card.vue": '<script>import { sum } from "./math"</script>\n<template>{{ 1/sum }}</template>\n',
    "src/package.js": 'import { sum } from "lodash";\n',
    "src/apart.js": 'import { sum } from "@/text";\n',
  });
  assert.deepEqual(places(await repo.lands(refactors(renaming("src/math/index.js", "sum", "add")))), [
    "src/Card.vue:1",
    "src/Card.vue:2",
    "src/direct.js:1",
    "src/far.js:1",
    "src/whole.js:2",
  ]);
  assert.deepEqual(places(await repo.lands(refactors(moving("src/math/index.js", "src/add.js")))), [
    "src/barrel.js:1",
    "src/direct.js:1",
  ]);
});

test("a name with a dot in it is found without its ending", async () => {
  const repo = makeRepo({
    "src/api.service.js": "export const get = 1;\n",
    "src/use.js": 'import { get } from "@/api.service";\nimport "@/api.model";\n',
    "ci.yml": "run: node src/api.service\n",
  });
  const steps = [renaming("src/api.service.js", "get", "read"), moving("src/api.service.js", "src/client.js")];
  assert.deepEqual(places(await repo.lands(refactors(...steps))), ["ci.yml:1", "src/use.js:1", "src/use.js:1"]);
});

test("move and rename take paths from the current folder", () => {
  const repo = makeRepo(PROJECT);
  const run = (...args) => repo.mfc([...args, "--json"], { cwd: "src" }).json;
  assert.equal(run("move", "sum.ts", "math/", "-m", "Move it").status, "completed");
  assert.equal(run("rename", "math/sum.ts", "sum", "add").status, "completed");
  assert.equal(run("move", "use.ts", "math").status, "completed");
  assert.match(repo.read("src/math/use.ts"), /total = add\(/);
  assert.deepEqual(
    [run("move", "absent.ts", "x.ts").error.code, run("rename", "math/sum.ts", "nope", "x").error.code],
    ["FILE_MISSING", "NO_MATCH"],
  );
  assert.equal(repo.git("log", "-1", "--format=%s", "HEAD~2"), "Move it");
});

test.run();
