import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { inProject } from "../../scripts/lib/project.mjs";
import { has, makeRepo, scratchFolder, test } from "../support/repo.js";

test("the man page has every command and option that the program has", () => {
  const repo = makeRepo();
  const offered = (...words) =>
    repo.mfc(["completion", "--for-words", "--json", "--", "mfc", ...words]).json.candidates.map(([word]) => word);
  const page = fs.readFileSync(inProject("dist/man/git-mfc.1"), "utf8").replaceAll("\\-", "-");
  const commands = offered("");
  const options = new Set(commands.flatMap((command) => offered(command, "-")));
  assert.ok(commands.includes("apply") && options.has("--dry-run"));
  const missing = [
    ...commands.filter((name) => !new RegExp(`^\\.TP\\n\\\\fB${name}\\b`, "m").test(page)),
    ...[...options].filter((name) => !new RegExp(`(\\\\fB| |\\[)${name}(?![\\w-])`).test(page)),
  ];
  assert.deepEqual(missing, [], "describe these in docs/commands.md");
});

const hasWorkingMan = has("man") && (has("groff") || has("mandoc"));

test.given(hasWorkingMan, "man")("after a global install, `git mfc --help` and `man mfc` show it", () => {
  const [source, prefix] = [scratchFolder(), scratchFolder()];
  // Without its dependencies, npm needs no network.
  const { name, version, bin, man, files } = JSON.parse(fs.readFileSync(inProject("package.json")));
  fs.writeFileSync(path.join(source, "package.json"), JSON.stringify({ name, version, bin, man, files }));
  for (const file of [bin.mfc, ...man]) fs.cpSync(inProject(file), path.join(source, file));
  const install = ["install", "--global", "--install-links", "--offline", "--prefix", prefix, source];
  execFileSync("npm", install, { stdio: "pipe" });

  const env = { ...process.env, PATH: `${prefix}/bin:${process.env.PATH}`, MANPAGER: "cat" };
  const shown = (program, ...args) =>
    execFileSync(program, args, { env, encoding: "utf8", stdio: "pipe" }).replace(/.[\b]/g, "");
  assert.ok(shown("man", "-w", "git-mfc").startsWith(prefix));
  for (const text of [shown("git", "mfc", "--help"), shown("man", "mfc")])
    assert.match(text, /NAME\s+git-mfc, mfc .*--dry-run.*EXIT STATUS/s);
});

test.run();
