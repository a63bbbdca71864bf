import assert from "node:assert/strict";
import fs from "node:fs";
import { edit, makeRepo, move, plan, remove, test } from "../support/repo.js";
import { SUM, tsconfig } from "../support/typescript.js";

const using = (specifier) => `import { sum } from "${specifier}";\nexport const total: number = sum(1, 2);\n`;

/** `src/alias.ts` and `src/lib` are links to code that the tsconfig does not list. */
function linkedRepo() {
  const repo = makeRepo({
    "tsconfig.json": tsconfig({}, { files: ["src/by-file.ts", "src/by-folder.ts"] }),
    "shared/one.ts": SUM,
    "shared/lib/two.ts": SUM,
    "src/by-file.ts": using("./alias"),
    "src/by-folder.ts": using("./lib/two"),
  });
  fs.symlinkSync("../shared/one.ts", repo.path("src/alias.ts"));
  fs.symlinkSync("../shared/lib", repo.path("src/lib"));
  fs.symlinkSync("../shared/lib", repo.path("src/unused"));
  repo.commit();
  return repo;
}

const breaking = (file) => edit(file, "b: number", "b: number, c: number");

for (const [what, change, importer] of [
  ["deleting a link to a file", remove("src/alias.ts"), "src/by-file.ts"],
  ["moving a link to a folder", move("src/lib", "src/elsewhere"), "src/by-folder.ts"],
  ["editing the file behind a link", breaking("shared/one.ts"), "src/by-file.ts"],
  ["editing a file in a linked folder", breaking("shared/lib/two.ts"), "src/by-folder.ts"],
  ["deleting the file behind a link", remove("shared/one.ts"), "src/by-file.ts"],
]) {
  test(`${what} is an error in the file that imports it`, async () => {
    const { error } = await linkedRepo().refuses("TYPE_ERROR", plan(change));
    assert.deepEqual(
      error.problems.map(({ file }) => file),
      [importer],
    );
  });
}

test("deleting a link that nothing imports passes, and an old error does not block it", async () => {
  const repo = linkedRepo();
  repo.commit({ "src/by-file.ts": `${using("./alias")}export const wrong: string = total;\n` });
  const { checks } = await repo.lands(plan(remove("src/unused")));
  assert.deepEqual([checks[0].name, checks[0].status], ["typecheck", "passed"]);
});

test.run();
