// Everything a fresh checkout needs: dependencies, the nodegit binary and the build. Quick when all are current.
// It goes on without nodegit if that does not compile, unless given --require-nodegit.
import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import fs from "node:fs";
import { provideNodegit } from "./packaging/nodegit-binary.mjs";
import { inProject, projectRoot } from "./lib/project.mjs";

const say = (line) => console.error(line);

function run(program, args) {
  const { status, error } = spawnSync(program, args, { cwd: projectRoot, stdio: ["ignore", 2, 2] });
  if (status !== 0) throw error ?? new Error(`${program} ${args.join(" ")} failed.`);
}

function installDependencies() {
  const stamp = inProject("node_modules/.mfc-lockfile-hash");
  const hash = createHash("sha256")
    .update(fs.readFileSync(inProject("package-lock.json")))
    .digest("hex");
  const current = fs.existsSync(stamp) && fs.readFileSync(stamp, "utf8") === hash;
  if (current && fs.existsSync(inProject("node_modules/nodegit"))) return;
  say("Installing dependencies.");
  // Install scripts stay off: nodegit's would fail without Kerberos, and npm would then drop the package.
  run("npm", ["ci", "--ignore-scripts", "--include=dev", "--include=optional", "--no-audit", "--no-fund"]);
  fs.writeFileSync(stamp, hash);
}

async function installNodegit(isRequired) {
  try {
    await provideNodegit(inProject("node_modules/nodegit"), say, { retries: isRequired });
  } catch (error) {
    if (isRequired) throw error;
    say(
      `${error.message}\nGoing on without it: git writes the objects. \`npm run setup -- --require-nodegit\` tries again.`,
    );
  }
}

try {
  installDependencies();
  await installNodegit(process.argv.includes("--require-nodegit"));
  run(process.execPath, [inProject("scripts/build.mjs")]);
} catch (error) {
  say(`Set-up failed: ${error.message}`);
  process.exitCode = 1;
}
