import assert from "node:assert/strict";
import fs from "node:fs";
import { crash } from "../support/crash.js";
import { makeRepo, test } from "../support/repo.js";

const INSTALL = ["hooks", "install", "--claude"];

for (const [file, folder] of [
  ["pre-commit", ".git/hooks"],
  ["settings.json", ".claude"],
]) {
  for (const next of [INSTALL, ["hooks", "uninstall", "--claude"]]) {
    test(`${next[1]} removes the unfinished ${file} of a killed install, and no file of the user's`, async () => {
      const repo = makeRepo();
      const mine = `${file}.mine.partial`;
      repo.write({ [`${folder}/${mine}`]: "" });
      const partials = () => fs.readdirSync(repo.path(folder)).filter((name) => name.endsWith(".partial"));
      await crash(repo, { at: `^rename .*${file}.*partial`, args: INSTALL });
      assert.equal(partials().length, 2);
      assert.deepEqual([repo.mfc(next).status, partials()], [0, [mine]]);
    });
  }
}

test.run();
