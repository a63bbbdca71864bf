import assert from "node:assert/strict";
import fc from "fast-check";
import { DependencyGraphBuilder } from "git-mfc";
import { create, makeRepo, move, plan, scratchFolder, test } from "../support/repo.js";

const file = (path, ...dependencies) => create(path, "", { dependencies });
const paths = (phases) => phases.map((phase) => phase.files.map(({ path }) => path));

function order(files, root = scratchFolder()) {
  const builder = new DependencyGraphBuilder(root);
  return paths(builder.topologicalSort(builder.buildGraph(files)));
}

function errors(files, root = scratchFolder()) {
  const builder = new DependencyGraphBuilder(root);
  return builder.validate(builder.buildGraph(files)).errors;
}

test("dependencies make phases, and priority orders one", () => {
  const files = [
    file("d", "b", "c"),
    create("b", "", { dependencies: ["a"], priority: 2 }),
    create("c", "", { dependencies: ["./a"], priority: 1 }),
    file("a"),
  ];
  assert.deepEqual(order(files), [["a"], ["c", "b"], ["d"]]);
});

test("types and migrations come before routes, and routes before components", () => {
  const files = ["ui/components/F.tsx", "s/routes/u.ts", "README.md", "db/migrations/1.sql", "s/types/u.ts"].map(
    (path) => file(path),
  );
  assert.deepEqual(order(files), [
    ["README.md", "db/migrations/1.sql", "s/types/u.ts"],
    ["s/routes/u.ts"],
    ["ui/components/F.tsx"],
  ]);
});

test("a declared dependency beats the layers", () => {
  assert.deepEqual(order([file("types/t.ts", "components/c.tsx"), file("components/c.tsx")]), [
    ["components/c.tsx"],
    ["types/t.ts"],
  ]);
});

test("layers in .mfcrc replace the guess", () => {
  const repo = makeRepo({ ".mfcrc": '{"layers": {"types": "model", "components": ["./web/"]}}' });
  assert.deepEqual(order([file("web/a"), file("routes/r"), file("model/m"), file("types/x")], repo.root), [
    ["model/m", "types/x"],
    ["routes/r"],
    ["web/a"],
  ]);
});

test("a dependency may name a renamed file by its old path", () => {
  assert.deepEqual(order([file("user", "old"), move("old", "new")]), [["new"], ["user"]]);
});

test("every cycle and every missing dependency is reported", () => {
  const files = [
    file("a", "b"),
    file("b", "a", "c"),
    file("c", "b"),
    file("self", "self"),
    file("x", "ghost", "a.txt"),
  ];
  const found = errors(files, makeRepo().root);
  assert.deepEqual(found.slice(0, 3).toSorted(), [
    "Circular dependency: a → b → a",
    "Circular dependency: b → c → b",
    "Circular dependency: self → self",
  ]);
  assert.deepEqual([found.length, /x depends on ghost/.test(found[3])], [4, true]);
  assert.throws(() => order(files), { code: "CIRCULAR_DEPENDENCY" });
});

test("a chain and a cycle of 50,000 files overflow nothing", () => {
  const chain = Array.from({ length: 50_000 }, (_, index) =>
    index === 49_999 ? file(`f${index}`) : file(`f${index}`, `f${index + 1}`),
  );
  const phases = order(chain);
  assert.deepEqual([phases.length, phases[0], phases.at(-1)], [50_000, ["f49999"], ["f0"]]);
  assert.match(
    errors(chain.with(-1, file("f49999", "f0"))).join("\n"),
    /^Circular dependency: f0 → f1 → .{0,300} → f0$/,
  );
});

test("any graph is either ordered soundly or has a real cycle reported", () => {
  const root = scratchFolder();
  const name = (index) => `${["types", "routes", "components", "misc"][index % 4]}/f${index}`;
  const edges = fc.array(fc.array(fc.nat(9), { maxLength: 2 }), { minLength: 10, maxLength: 10 });
  const property = fc.property(edges, fc.boolean(), (lists, acyclic) => {
    const files = lists.map((list, index) =>
      file(name(index), ...list.filter((other) => !acyclic || other < index).map(name)),
    );
    const dependsOn = (a, b) => files.find(({ path }) => path === a).dependencies.includes(b);
    const cycles = errors(files, root).map((error) => error.replace("Circular dependency: ", "").split(" → "));
    for (const cycle of cycles)
      assert.ok(cycle[0] === cycle.at(-1) && cycle.slice(1).every((next, index) => dependsOn(cycle[index], next)));
    if (cycles.length > 0) return;
    const phases = order(files, root);
    const phaseOf = (path) => phases.findIndex((phase) => phase.includes(path));
    assert.equal(phases.flat().length, 10);
    for (const { path, dependencies } of files)
      assert.ok(dependencies.every((other) => phaseOf(other) < phaseOf(path)));
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

test("apply refuses a cycle or a missing dependency before anything runs", async () => {
  const repo = makeRepo();
  const options = { checks: ['touch "$BOX/ran"'] };
  assert.equal(
    (await repo.refuses("CIRCULAR_DEPENDENCY", plan(file("x", "y"), file("y", "x")), options)).status,
    "failed",
  );
  await repo.refuses("MISSING_DEPENDENCY", plan(file("x", "ghost")), options);
  assert.equal(repo.read("../ran"), null);
});

test("given phases are kept, unless they contradict a dependency", async () => {
  const repository = await makeRepo().open();
  const phasesOf = async (...groups) =>
    paths((await repository.plan({ phases: groups.map((files) => ({ files })) })).phases);
  assert.deepEqual(await phasesOf([file("y")], [file("x")]), [["y"], ["x"]]);
  assert.deepEqual(await phasesOf([file("y", "x")], [file("x")]), [["x"], ["y"]]);
});

test.run();
