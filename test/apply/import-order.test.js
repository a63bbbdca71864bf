import assert from "node:assert/strict";
import { DependencyGraphBuilder } from "git-mfc";
import { create, edit, makeRepo, plan, test } from "../support/repo.js";
import { MONOREPO, PROJECT } from "../support/typescript.js";

const pathsOf = (phases) => phases.map((phase) => phase.files.map((file) => file.path));
const planned = async (repo, ...files) => (await repo.open()).plan(plan(...files));

test("every kind of import orders the files, in plan, apply and the graph builder alike", async () => {
  const repo = makeRepo(PROJECT);
  const chain = [
    edit("src/use.ts", "export", 'import "./a.js";\nexport'),
    create("src/a.ts", 'export * from "@/b";\n'),
    create("src/b/index.ts", 'export type C = import("../c").C;\n'),
    create("src/c.tsx", 'export type C = 1;\nexport const load = () => import("./d.mjs");\n'),
    create("src/d.mts", 'import "./e.css";\n// import "./use";\nexport const text = \'import "./use"\';\n'),
    create("src/e.css", ""),
  ];
  const wanted = chain.map((file) => [file.path]).toReversed();
  const builder = new DependencyGraphBuilder(repo.root);
  assert.deepEqual(pathsOf(builder.topologicalSort(builder.buildGraph(chain))), wanted);
  assert.deepEqual(pathsOf((await planned(repo, ...chain)).phases), wanted);
  assert.deepEqual((await repo.apply(plan(...chain))).filesChanged, wanted.flat());
});

test("the record says which imports ordered a file, also once the plan has been applied by its id", async () => {
  const repository = await makeRepo().open();
  const user = create("a.js", 'import "./b.js";\nimport "./c.js";\n', { dependencies: ["c.js"] });
  const { id } = await repository.plan(plan(user, create("b.js", ""), create("c.js", "")));
  await repository.applyById(id);
  const { dependencies, imports } = (await repository.show(id)).files.at(-1);
  assert.deepEqual([dependencies, imports], [["c.js"], ["b.js"]]);
});

test("a workspace package is found by its name", async () => {
  const files = [edit("packages/app/main.ts", "1", "3"), edit("packages/lib/src/index.ts", "export", "// x\nexport")];
  assert.deepEqual(pathsOf((await planned(makeRepo(MONOREPO), ...files)).phases), [[files[1].path], [files[0].path]]);
});

test("imports come before layers, and declared order before imports", async () => {
  const repo = makeRepo();
  const [types, view] = [create("types/t.ts", 'import "../components/v";\n'), create("components/v.ts", "")];
  assert.deepEqual(pathsOf((await planned(repo, types, view)).phases), [[view.path], [types.path]]);
  const { phases, validationResult } = await planned(repo, types, { ...view, dependencies: [types.path] });
  assert.deepEqual([pathsOf(phases), validationResult.valid], [[[types.path], [view.path]], true]);
});

test("an import cycle, a file that does not parse and a broken tsconfig are no errors", async () => {
  const repo = makeRepo({ "tsconfig.json": "{ broken" });
  const files = [
    create("c.ts", 'import "./a"; }}} ('),
    create("a.js", 'require("./b");'),
    create("b.js", 'require("./a");'),
  ];
  const { phases, validationResult } = await planned(repo, ...files);
  assert.deepEqual(pathsOf(phases), [["a.js", "b.js"], ["c.ts"]]);
  assert.match(
    validationResult.warnings.join("\n"),
    /tsconfig\.json has errors[^]*Import cycle: a\.js → b\.js → a\.js/,
  );
});

test.run();
