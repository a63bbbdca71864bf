import assert from "node:assert/strict";
import fs from "node:fs";
import { inProject } from "../../scripts/lib/project.mjs";
import { create, edit, home, isAlive, makeRepo, plan, test, until } from "../support/repo.js";
import { MONOREPO, PROJECT, tsconfig } from "../support/typescript.js";

const compilerOf = async (repo) => (await (await repo.open()).doctor()).compiler;
const using = (name) =>
  plan(create(`src/${name}.ts`, 'import { value } from "dep";\nexport const text: string = value;\n'));
const dependency = (type) => ({ "node_modules/dep/index.d.ts": `export declare const value: ${type};\n` });

test("the compiler outlives the command, notices a changed dependency, and is replaced if it is killed", async () => {
  const repo = makeRepo({ ...PROJECT, ".gitignore": "node_modules\n" });
  repo.write(dependency("string"));
  assert.equal(repo.mfc(["apply", "-"], { input: using("one") }).status, 0);
  const { pid } = await compilerOf(repo);
  repo.write(dependency("number"));
  await repo.refuses("TYPE_ERROR", using("two"));
  assert.equal((await compilerOf(repo)).pid, pid);

  process.kill(pid, "SIGKILL");
  await repo.refuses("TYPE_ERROR", using("two"));
  const next = (await compilerOf(repo)).pid;
  await (await repo.open()).gc();
  await until(() => !isAlive(next));
});

test("it ends when it is idle, and when its socket is gone", async () => {
  for (const idleSeconds of [1, 600]) {
    const repo = makeRepo({ ...PROJECT, ".mfcrc": JSON.stringify({ compiler: { idleSeconds } }) });
    await repo.lands(plan(create("src/new.ts", "export {};\n")));
    const running = await compilerOf(repo);
    if (idleSeconds === 600) assert.ok(running);
    if (idleSeconds === 600) fs.rmSync(`${home}/.cache/mfc/compiler`, { recursive: true });
    await until(() => !running || !isAlive(running.pid));
  }
});

test("none is kept where CI is set, or where it cannot start, and the check runs all the same", async () => {
  const repo = makeRepo(PROJECT);
  repo.write({ "../cache/mfc/compiler": "a file in the way" });
  for (const env of [{ CI: "true" }, { XDG_CACHE_HOME: repo.beside("cache") }]) {
    const { json } = repo.mfc(["apply", "-", "--json"], { input: plan(edit("src/sum.ts", "a + b", '""')), env });
    assert.deepEqual([json.error.code, repo.mfc(["doctor", "--json"], { env }).json.compiler], ["TYPE_ERROR", null]);
  }
});

/** This project's own compiler is a TypeScript 7. */
function withTypeScript7(files) {
  const repo = makeRepo({ ".gitignore": "node_modules\ngenerated\n", ...files });
  fs.mkdirSync(repo.path("node_modules"));
  fs.symlinkSync(inProject("node_modules/typescript"), repo.path("node_modules/typescript"));
  return repo;
}

test("with TypeScript 7, its own tsc judges: new options, old errors and generated code are no fault", async () => {
  const repo = withTypeScript7({
    ...PROJECT,
    "tsconfig.json": tsconfig({ lib: ["es2026"], paths: { "@/*": ["./src/*"] } }, { include: ["src"] }),
  });
  repo.write({ "generated/client.ts": "export const rows = [1];\n" });
  const valid = create(
    "src/new.ts",
    'import { rows } from "../generated/client";\nexport const all = Array.fromAsync(rows);\n',
  );
  const { checks } = await repo.lands(plan(valid, edit("src/old.ts", "export", "\nexport")), {
    checks: ["test -e src/new.ts && test ! -e generated"],
  });
  assert.match(checks[0].output, /^TypeScript 7\./);
  const { error } = await repo.refuses("TYPE_ERROR", plan(edit("src/sum.ts", "b: number", "b: number, c: 1")));
  assert.deepEqual(
    error.problems.map(({ file, line }) => [file, line]),
    [["src/use.ts", 2]],
  );
});

test("with TypeScript 7, a change reaches the packages that refer to it", async () => {
  const repo = withTypeScript7(MONOREPO);
  fs.mkdirSync(repo.path("node_modules/@acme"));
  fs.symlinkSync("../../packages/lib", repo.path("node_modules/@acme/lib"));
  const { error } = await repo.refuses(
    "TYPE_ERROR",
    plan(edit("packages/lib/src/sum.ts", "b: number", "b: number, c: 1")),
  );
  assert.deepEqual(
    error.problems.map(({ file }) => file),
    ["packages/app/main.ts"],
  );
});

test.run();
