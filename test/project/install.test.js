import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { inProject, projectRoot } from "../../scripts/lib/project.mjs";
import { edit, makeRepo, plan, scratchFolder, test } from "../support/repo.js";
import { PROJECT } from "../support/typescript.js";

test("the packed program works with only its declared dependencies, and without nodegit", () => {
  const folder = scratchFolder();
  const packing = ["pack", "--ignore-scripts", "--json", "--pack-destination", folder];
  const [{ filename }] = JSON.parse(execFileSync("npm", packing, { cwd: projectRoot, stdio: "pipe" }));
  execFileSync("tar", ["-xzf", filename], { cwd: folder });
  const installed = path.join(folder, "package");
  const { bin, dependencies, exports } = JSON.parse(fs.readFileSync(path.join(installed, "package.json")));
  for (const name of Object.keys(dependencies)) {
    const link = path.join(installed, "node_modules", name);
    fs.mkdirSync(path.dirname(link), { recursive: true });
    fs.symlinkSync(inProject("node_modules", name), link);
  }
  assert.ok(fs.existsSync(path.join(installed, exports["."].types)));

  const repo = makeRepo(PROJECT);
  const mfc = (args, input) =>
    JSON.parse(execFileSync(path.join(installed, bin["git-mfc"]), [...args, "--json"], { cwd: repo.root, input }));
  assert.equal(mfc(["doctor"]).objectWriterReason, "nodegit is not installed");
  const { commit, checks } = mfc(["apply", "-"], JSON.stringify(plan(edit("src/sum.ts", "a + b", "b + a"))));
  assert.deepEqual([commit, checks[0].name, checks[0].status], [repo.head(), "typecheck", "passed"]);
});

test.run();
