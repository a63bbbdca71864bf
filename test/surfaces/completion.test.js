import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { buildRepo, templated } from "../support/builds.js";
import { create, has, makeRepo, plan, SIMPLE, test } from "../support/repo.js";

/** What a Tab at the end of each line offers in bash, by the function that is registered for `mfc`. */
function inBash(repo, lines, cwd = repo.root) {
  const script = `eval "$(git mfc completion bash)"
    complete -p mfc git-mfc | grep -c -e '-F _git_mfc ' | grep -qx 2 || exit 1
    COMP_WORDBREAKS=' =:'
    for line; do
      COMP_LINE="$line --after-the-cursor" COMP_POINT=\${#line}
      _git_mfc
      (IFS='|'; echo "\${COMPREPLY[*]}")
    done`;
  const output = execFileSync("bash", ["-c", script, "bash", ...lines], { cwd, encoding: "utf8" });
  return output.split("\n", lines.length).map((line) => line.split("|").filter(Boolean));
}

/** A whole word ends in a space. No candidate at all leaves the files to readline. */
function offers(repo, expected, cwd) {
  const lines = Object.keys(expected);
  const found = inBash(repo, lines, cwd).map((words, at) => [lines[at], words]);
  assert.deepEqual(Object.fromEntries(found), expected);
}

test("bash completes commands, subcommands, options and their values", () => {
  const repo = makeRepo();
  repo.git("branch", "feature/one");
  repo.git("remote", "add", "upstream", "../nowhere");
  offers(repo, {
    "mfc ap": ["apply "],
    "git-mfc --json -C . build re": ["resume ", "retry "],
    "git -c a=b mfc hooks ": ["install ", "uninstall ", "run "],
    "git mfc hooks --claude run pre": ["pre-commit "],
    'git mfc apply -m "a --dirty" --check a=b:c --dr': ["--dry-run "],
    "git mfc apply --dirty ": ["refuse ", "include ", "merge "],
    "git mfc log --status=ro": ["rolled_back "],
    "git mfc undo --branch f": ["feature/one "],
    "git mfc run --push ": ["upstream "],
    "git mfc completion --f": [],
    "git mfc run -- ls --dr": [],
  });
});

test("every command and option in the help is offered", () => {
  const repo = makeRepo();
  const commands = repo.mfc(["help"]).stdout.match(/(?<=^ {2})\w+/gm);
  const options = repo.mfc(["build", "-h"]).stdout.match(/(?<=^ +(-\w, )?)--[\w-]+/gm);
  const offered = inBash(repo, ["mfc ", "mfc build --"]).map((words) => new Set(words.map((word) => word.trim())));
  assert.deepEqual(offered, [new Set(commands), new Set(options)]);
});

test("bash completes ids where they are expected, and ids and file names stay text", async () => {
  const repo = buildRepo(templated("007", "x.txt") + templated("T:1e3", "y.txt"));
  const { planId: landed } = await repo.lands({ ...SIMPLE, featureId: "$(touch ran)\nsecond line" });
  const { id: planned } = await (await repo.open()).plan(plan(create("c.txt", "")));
  repo.write({ "re $(touch ran) *.md": "", "results/a": "" });
  offers(repo, {
    "mfc show ": [`${planned} `, `${landed} `],
    "mfc undo ": [`${landed} `],
    [`mfc apply ${planned.slice(0, 3)}`]: [`${planned} `],
    "mfc build res": ["resume ", "results/"],
  });
  assert.ok(inBash(repo, ["mfc build re"])[0].includes("re\\ \\$\\(touch\\ ran\\)\\ \\*.md "));

  const { id } = await repo.build();
  const elsewhere = {
    "mfc build status ": [],
    "mfc -C repo build status ": [`${id} `],
    [`git -C 'repo' mfc build retry ${id} `]: ["007 ", "T:1e3 "],
    [`mfc build retry --repo=repo ${id} T:`]: ["1e3 "],
    "mfc show $(touch ran)": [],
  };
  offers(repo, elsewhere, repo.beside(""));
  assert.deepEqual([repo.read("ran"), repo.read("../ran")], [null, null]);
});

test("the shell defaults to $SHELL, and an unknown one is bad input", () => {
  const repo = makeRepo();
  assert.equal(repo.mfc(["completion", "--json"], { env: { SHELL: "/bin/zsh" } }).json.shell, "zsh");
  assert.equal(repo.mfc(["completion"], { env: { SHELL: "/bin/tcsh" } }).status, 2);
  assert.equal(repo.mfc(["completion", "tcsh"]).status, 2);
});

test.given(has("zsh"), "zsh")("zsh completes at a real prompt", () => {
  const script = `zmodload zsh/zpty; zpty z zsh -f -i
    zpty -w z 'autoload compinit; compinit -u -D; eval "$(git mfc completion zsh)"; git() { echo "<$*>" }'
    zpty -w z $'git mfc app\\t--dirty=me\\ta.t\\t'
    zpty -w z 'echo the""end'; zpty -r z out '*theend*'; zpty -d z; print -r -- $out`;
  const output = execFileSync("zsh", ["-fc", script], { cwd: makeRepo().root, encoding: "utf8", timeout: 60_000 });
  assert.match(output, /<mfc apply --dirty=merge a\.txt>/);
});

test.given(has("fish"), "fish")("fish completes options' values and files", () => {
  const script = "git mfc completion fish | source; complete -C 'git mfc log --status=ro'; complete -C 'mfc apply a.'";
  const output = execFileSync("fish", ["-c", script], { cwd: makeRepo().root, encoding: "utf8" });
  assert.deepEqual([...new Set(output.trim().split("\n"))], ["--status=rolled_back", "a.txt"]);
});

test.run();
