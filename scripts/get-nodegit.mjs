// Compiles nodegit for this Node, into the cache where every installed mfc looks for it. It ships with the package.
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { provideNodegit } from "./packaging/nodegit-binary.mjs";

const { optionalDependencies, overrides } = JSON.parse(fs.readFileSync(new URL("../package.json", import.meta.url)));
const scratch = fs.mkdtempSync(path.join(os.tmpdir(), "mfc-nodegit-"));
try {
  fs.writeFileSync(
    path.join(scratch, "package.json"),
    JSON.stringify({ dependencies: optionalDependencies, overrides }),
  );
  const install = ["install", "--ignore-scripts", "--no-audit", "--no-fund"];
  if (spawnSync("npm", install, { cwd: scratch, stdio: ["ignore", 2, 2] }).status !== 0) {
    throw new Error("npm could not fetch nodegit's sources.");
  }
  await provideNodegit(path.join(scratch, "node_modules/nodegit"), console.error, { retries: true });
  console.error(`nodegit is ready for Node ${process.versions.node}.`);
} catch (error) {
  console.error(`${error.message}\nmfc works without nodegit: git writes the same objects.`);
  process.exitCode = 1;
} finally {
  fs.rmSync(scratch, { recursive: true, force: true });
}
