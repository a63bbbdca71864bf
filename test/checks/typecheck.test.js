import assert from "node:assert/strict";
import fs from "node:fs";
import { inProject } from "../../scripts/lib/project.mjs";
import { create, edit, makeRepo, move, plan, remove, rewrite, test } from "../support/repo.js";
import { MONOREPO, PROJECT, SUM, tsconfig } from "../support/typescript.js";

const THIRD_PARAMETER = (file = "src/sum.ts") => edit(file, "b: number)", "b: number, c: number)");

/** The places of the errors that stop the changes. */
async function blockedAt(repo, ...changes) {
  const { error } = await repo.refuses("TYPE_ERROR", plan(...changes));
  return error.problems.map(({ file, line }) => `${file}:${line}`);
}
const summaryOf = async (repo, ...changes) => (await repo.lands(plan(...changes))).checks[0].output;

test("a caller left behind is found through a re-export, with its file, line and message", () => {
  const repo = makeRepo(PROJECT);
  const { status, stderr } = repo.mfc(["apply", "-"], { input: plan(THIRD_PARAMETER()) });
  assert.equal(status, 1);
  assert.match(
    stderr,
    /✗ typecheck[^]*error: src\/use\.ts:2:22: TS2554: Expected 3 arguments, but got 2\.\n.*sum\(1, 2\)/,
  );
});

test("a deleted module, a syntax error and a module that takes another's place", async () => {
  const repo = makeRepo({
    ...PROJECT,
    "src/d/index.ts": "export const d = 1;\n",
    "src/e.ts": 'export { d } from "./d";\n',
  });
  assert.deepEqual(await blockedAt(repo, remove("src/sum.ts")), ["src/index.ts:1"]);
  assert.deepEqual(
    await blockedAt(repo, create("src/n.ts", "export const = ;\n")).then((places) => places[0]),
    "src/n.ts:1",
  );
  assert.deepEqual(await blockedAt(repo, create("src/d.ts", "export const other = 1;\n")), ["src/e.ts:1"]);
});

test("a changed global reaches files that import nothing", async () => {
  const repo = makeRepo({
    ...PROJECT,
    "src/globals.d.ts": "declare const LEVEL: number;\n",
    "src/shape.ts": "export type Shape = number;\n",
    "src/augment.ts": 'import type { Shape } from "./shape";\ndeclare global { const SHAPE: Shape }\n',
    "src/reader.ts": "export const level: number = LEVEL;\nexport const shape: number = SHAPE;\n",
  });
  assert.deepEqual(await blockedAt(repo, edit("src/globals.d.ts", "number", "string")), ["src/reader.ts:1"]);
  assert.deepEqual(await blockedAt(repo, remove("src/globals.d.ts")), ["src/reader.ts:1"]);
  assert.deepEqual(await blockedAt(repo, edit("src/shape.ts", "number", "string")), ["src/reader.ts:2"]);
});

test("so do the files that a tsconfig loads through types and typeRoots", async () => {
  const repo = makeRepo({
    "tsconfig.json": tsconfig({ types: ["g"], typeRoots: ["./types"] }, { include: ["src"] }),
    "types/g/index.d.ts": "declare const G: number;\n",
    "env.d.ts": "declare const E: number;\n",
    "src/a.ts": "G.toFixed();\nE.toFixed();\n",
  });
  assert.deepEqual(await blockedAt(repo, edit("types/g/index.d.ts", "number", "string")), ["src/a.ts:1"]);
  repo.commit({ "tsconfig.json": tsconfig({ types: ["./env"] }, { include: ["src"] }) });
  assert.deepEqual(await blockedAt(repo, edit("env.d.ts", "number", "string")), ["src/a.ts:2"]);
});

test("inferred types, private members and JSON are part of what a file shows", async () => {
  const repo = makeRepo({
    "tsconfig.json": tsconfig({ resolveJsonModule: true }),
    "data.json": '{"n": 1}',
    "a.ts": "export function f() {\n  return 1;\n}\nexport class C {\n  private p = 2;\n}\n",
    "b.ts":
      'import { C, f } from "./a";\nimport data from "./data.json";\nf().toFixed();\nnew C()["p"].toFixed();\ndata.n.toFixed();\n',
  });
  assert.deepEqual(await blockedAt(repo, edit("a.ts", "1", '"1"')), ["b.ts:3"]);
  assert.deepEqual(await blockedAt(repo, edit("a.ts", "2", '"2"')), ["b.ts:4"]);
  assert.deepEqual(await blockedAt(repo, edit("data.json", "1", '"1"')), ["b.ts:5"]);
});

test("old errors never block, even moved or renamed, but one more like them does", async () => {
  const repo = makeRepo(PROJECT);
  assert.deepEqual(await blockedAt(repo, edit("src/old.ts", "export", 'export const also: number = "new";\nexport')), [
    "src/old.ts:1",
  ]);
  await repo.lands(plan(edit("src/old.ts", "export const wrong", "// note\nexport const renamed")));
  await repo.lands(plan(move("src/old.ts", "src/older.ts")));
  assert.deepEqual(await blockedAt(repo, edit("src/older.ts", "renamed: number", "other: boolean")), [
    "src/older.ts:2",
  ]);
  repo.commit({ "src/b.ts": 'import { none } from "./sum";\nimport { gone } from "./gone";\n' });
  await repo.lands({ refactors: [{ kind: "move-file", from: "src/b.ts", to: "src/deep/b.ts" }] });
});

test("only what the change can reach is checked", async () => {
  const repo = makeRepo(PROJECT);
  assert.match(await summaryOf(repo, edit("src/sum.ts", "a + b", "b + a")), /Files checked: 1\./);
  assert.match(await summaryOf(repo, edit("src/sum.ts", "b: number)", "b: number, c?: number)")), /Files checked: 3\./);
  repo.commit({ "src/far.ts": 'import { total } from "./use";\ntotal.toFixed();\n' });
  assert.match(await summaryOf(repo, edit("src/sum.ts", "c?: number", "c?: string")), /Files checked: 3\./);
  assert.deepEqual(await blockedAt(repo, edit("src/sum.ts", "): number", "): number | string")), ["src/far.ts:2"]);
  assert.deepEqual((await repo.lands(plan(create("README.md", "")))).checks, []);
  assert.equal((await repo.lands(plan(create("outside.ts", "const x: number = '';\n")))).checks[0].status, "skipped");
});

test("it can be turned off, and runs before the other checks", async () => {
  const repo = makeRepo(PROJECT);
  await repo.refuses("TYPE_ERROR", plan(THIRD_PARAMETER(), create(".mfcrc", '{"typecheck": false}')), {
    checks: ["false"],
  });
  assert.equal((await repo.apply(plan(THIRD_PARAMETER()), { skipChecks: true, dryRun: true })).error, undefined);
  repo.write({ ".mfcrc": '{"typecheck": false}' });
  await repo.lands(plan(THIRD_PARAMETER()));
});

test("a stricter tsconfig counts, a plan that breaks it is refused, and one that was broken is reported", async () => {
  const repo = makeRepo({
    "base.json": tsconfig({ strict: false }),
    "tsconfig.json": '{"extends": "./base.json"}',
    "a.ts": "export const f = (x) => x;\n",
  });
  assert.deepEqual(await blockedAt(repo, rewrite("base.json", tsconfig())), ["a.ts:1"]);
  assert.equal(
    (await blockedAt(repo, rewrite("tsconfig.json", '{"extends": "./base.json",\n"files": ['))).at(-1),
    "tsconfig.json:2",
  );
  repo.commit({ "tsconfig.json": '{"extends": "./gone.json", "compilerOptions": {"lib": ["es5"]}}' });
  assert.match(
    (await repo.lands(plan(create("b.ts", "export {};\n")))).warnings.join(),
    /tsconfig\.json:1 has an error.*gone\.json/,
  );
  assert.deepEqual(await blockedAt(repo, create("c.ts", "export const c: number = '';\n")), ["c.ts:1"]);
});

test("dependencies and ignored generated code are seen, and uncommitted files are not", async () => {
  const repo = makeRepo({ ...PROJECT, ".gitignore": "node_modules/\ngenerated/\n" });
  repo.write({
    "node_modules/p/index.d.ts": "export const p: number;\n",
    "src/generated/g.ts": "export const g = 1;\n",
  });
  repo.write({ "src/untracked.ts": "export const u = 1;\n", "src/sum.ts": "broken by the user" });
  await repo.lands(
    plan(
      create(
        "src/n.ts",
        'import { p } from "p";\nimport { g } from "./generated/g";\nimport { sum } from "./sum";\nsum(p, g);\n',
      ),
    ),
  );
  assert.deepEqual(await blockedAt(repo, create("src/m.ts", 'export { u } from "./untracked";\n')), ["src/m.ts:1"]);
});

test("a dependency that worktree.setup upgrades is checked against the code", async () => {
  const setup = "echo 'export const p: string;' > node_modules/p/index.d.ts";
  const files = {
    ".gitignore": "node_modules/\n",
    ".mfcrc": JSON.stringify({ worktree: { setup } }),
    "package.json": "{}",
  };
  const repo = makeRepo({ ...PROJECT, ...files, "src/n.ts": 'import { p } from "p";\np.toFixed();\n' });
  repo.write({ "node_modules/p/index.d.ts": "export const p: number;\n" });
  assert.deepEqual(await blockedAt(repo, rewrite("package.json", '{"dependencies": {"p": "2"}}')), ["src/n.ts:2"]);
});

test("in a monorepo, the packages that use a change are checked against its source, never a stale build", async () => {
  const repo = makeRepo(MONOREPO);
  const sum = "packages/lib/src/sum.ts";
  assert.deepEqual(await blockedAt(repo, THIRD_PARAMETER(sum)), ["packages/app/main.ts:2"]);
  repo.write({
    "packages/lib/dist/index.d.ts": "export function sum(a: number, b: number): number;\n",
    "node_modules/@acme/.keep": "",
  });
  fs.symlinkSync("../../packages/lib", repo.path("node_modules/@acme/lib"));
  assert.deepEqual(await blockedAt(repo, THIRD_PARAMETER(sum)), ["packages/app/main.ts:2"]);
  assert.deepEqual(
    await blockedAt(repo, edit("packages/lib/package.json", "index", "gone")).then(String),
    "packages/app/main.ts:1",
  );
  assert.match(await summaryOf(repo, edit(sum, "a + b", "b + a")), /, packages\/lib\/tsconfig\.json\. Files/);
  const both = [
    rewrite(sum, `${SUM}export const one = 1;\n`),
    create("packages/app/n.ts", 'export { one } from "@acme/lib";\n'),
  ];
  assert.doesNotMatch(await summaryOf(repo, ...both), /other/);
});

test("a solution file's references are followed, in a bare repository too", async () => {
  const references = [{ path: "./tsconfig.app.json" }];
  const repo = makeRepo({
    ...PROJECT,
    "tsconfig.app.json": PROJECT["tsconfig.json"],
    "tsconfig.json": JSON.stringify({ files: [], references }),
  });
  const { error } = await repo.clone("bare.git", "--bare").apply(plan(THIRD_PARAMETER()));
  assert.equal(error.problems[0].file, "src/use.ts");
});

test("the project's own compiler is used where it is installed, and old defaults where none is", async () => {
  const repo = makeRepo({
    "tsconfig.json": '{"compilerOptions": {"lib": ["es5"], "baseUrl": "."}}',
    ".gitignore": "node_modules/\n",
  });
  await repo.lands(plan(create("loose.ts", "export const f = (x) => x;\n")));
  const own = `module.exports = Object.create(require(${JSON.stringify(inProject("node_modules/ts-morph"))}).ts, { version: { value: "5.0.0-own" } });`;
  repo.write({
    "node_modules/typescript/package.json": '{"version": "5.0.0"}',
    "node_modules/typescript/lib/typescript.js": own,
  });
  assert.match(await summaryOf(repo, create("n.ts", "export {};\n")), /TypeScript 5\.0\.0-own/);
});

test("code that the compiler cannot read is a clear error", async () => {
  const repo = makeRepo(PROJECT);
  const deep = create("src/deep.ts", `export const x = ${"[".repeat(100_000)}${"]".repeat(100_000)};\n`);
  const { error } = await repo.refuses("ANALYSIS_FAILED", plan(deep));
  assert.match(error.hint, /"typecheck": false/);
});

test.run();
