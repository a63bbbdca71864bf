import assert from "node:assert/strict";
import fs from "node:fs";
import { hooked } from "../support/hooks.js";
import { edit, makeRepo, plan, remove, SIMPLE, START, test } from "../support/repo.js";

const DRAFT = plan(edit("a.txt", "alpha", "DRAFT"));
const JUDGE = "! grep DRAFT a.txt && echo tidy >> a.txt && git add -A";

/** The ways in which a hook finds the project. */
const PLACES = {
  "its own path in .git/hooks": (repo) =>
    repo.script(".git/hooks/pre-commit", `cd "$(dirname "$0")/../.." && ${JUDGE}`),
  "git's common folder": (repo) =>
    repo.script(".git/hooks/pre-commit", `cd "$(git rev-parse --git-common-dir)/.." && ${JUDGE}`),
  "a path that its installer wrote": (repo) => repo.script(".git/hooks/pre-commit", `cd "${repo.root}" && ${JUDGE}`),
  "the target of its link": (repo) => {
    repo.script("tools/hook", `cd "$(dirname "$0")"; cd "$(dirname "$(readlink pre-commit)")/.." && ${JUDGE}`);
    fs.mkdirSync(repo.path(".git/hooks"));
    fs.symlinkSync("../../tools/hook", repo.path(".git/hooks/pre-commit"));
  },
  "its own path in a tracked folder": (repo) => {
    repo.script("tools/hooks/pre-commit", `cd "$(dirname "$0")/../.." && ${JUDGE}`);
    repo.commit();
    repo.git("config", "core.hooksPath", "tools/hooks");
  },
  "an ignored script that it names in full": (repo) => {
    repo.write({ ".git/info/exclude": "local\n", "local/judge.sh": JUDGE });
    repo.script("local/hook", 'cd "$(dirname "$0")/.." && . "$(dirname "$0")/judge.sh"');
    repo.script(".git/hooks/pre-commit", `exec ${repo.path("local/hook")}`);
  },
  "an ignored script that it may find from its own path": (repo) => {
    repo.write({ ".git/info/exclude": "tools\n" });
    repo.script("tools/lint", `cd "$(dirname "$0")/.." && ${JUDGE}`);
    repo.script(".git/hooks/pre-commit", 'lint="$(dirname "$0")/../../tools/lint"; [ -x "$lint" ] || exit 0; "$lint"');
  },
  "a neighbour in an untracked folder, named in full": (repo) => {
    repo.script(".hooks/pre-commit", '"$(dirname "$0")/judge"');
    repo.script(".hooks/judge", `cd "$(dirname "$0")/.." && ${JUDGE}`);
    repo.git("config", "core.hooksPath", repo.path(".hooks"));
  },
};
for (const [way, install] of Object.entries(PLACES)) {
  test(`a hook that finds the project by ${way} works on the plan alone`, async () => {
    const repo = makeRepo();
    install(repo);
    repo.write({ "b.txt": "mine\n" });
    await repo.refuses("HOOK_FAILED", DRAFT);
    await repo.staysPut(undefined, () => repo.apply(SIMPLE, { dryRun: true }));
    assert.deepEqual((await repo.lands(SIMPLE)).filesChanged, ["a.txt"]);
    assert.deepEqual(
      [repo.read("a.txt"), repo.blob(":b.txt"), repo.read("b.txt")],
      ["ALPHA\ntidy\n", "beta\n", "mine\n"],
    );
  });
}

test("a plan cannot switch off the hook that judges it, and its own edit of the hook lands", async () => {
  const repo = makeRepo();
  PLACES["its own path in a tracked folder"](repo);
  const [hook, weaken] = ["tools/hooks/pre-commit", edit("tools/hooks/pre-commit", "cd ", "exit 0; cd ")];
  await repo.refuses("HOOK_FAILED", plan(...DRAFT.files, weaken));
  await repo.refuses("HOOK_FAILED", plan(...DRAFT.files, remove(hook)));
  await repo.lands(plan(weaken));
  assert.match(repo.blob(`HEAD:${hook}`), /exit 0/);
});

test("a hook manager's untracked settings and ignored program are found, and not committed", async () => {
  const repo = makeRepo({ ...START, ".gitignore": ".bin\n" });
  repo.write({ "lefthook-local.yml": JUDGE });
  repo.script(".bin/manager", "sh lefthook-local.yml");
  repo.script(
    ".git/hooks/pre-commit",
    `if test -x ${repo.path(".bin/manager")}; then ${repo.path(".bin/manager")}; fi`,
  );
  await repo.refuses("HOOK_FAILED", DRAFT);
  assert.deepEqual((await repo.lands(SIMPLE)).filesChanged, ["a.txt"]);
});

test("hooks see the branch and the checkout's settings, and move no ref of the user's", async () => {
  const origin = makeRepo();
  origin.git("config", "receive.denyCurrentBranch", "ignore");
  const repo = origin.clone("clone");
  repo.write({ "../work.conf": "[team]\nname = blue\n" });
  repo.git("config", `includeIf.gitdir:${repo.root}/.path`, repo.beside("work.conf"));
  repo.git("config", "team.size", "3");
  repo.git("branch", "other");
  const hook =
    'echo "$(git branch --show-current) $(git config team.name) $(git config --local team.size)" >> "$BOX/ran"; git branch -q -D other; git tag stray';
  for (const name of ["pre-commit", "pre-push"]) repo.script(`.git/hooks/${name}`, hook);
  await repo.lands(SIMPLE, { push: "origin" });
  repo.git("switch", "-q", "--detach");
  await repo.lands(plan(remove("b.txt")));
  assert.deepEqual(repo.noted("ran"), ["main blue 3", "main blue 3", " blue 3"]);
  assert.deepEqual([repo.git("tag"), repo.git("branch", "--list", "other")], ["", "  other"]);
});

test("mfc's own hook costs no worktree, and commands that were added to it still run", async () => {
  const repo = await hooked(START);
  assert.deepEqual((await repo.lands(SIMPLE)).checks, []);
  assert.ok(!fs.existsSync(repo.path(".git/mfc/worktrees")));
  fs.appendFileSync(repo.path(".git/hooks/pre-commit"), "test -e b.txt\n");
  await repo.refuses("HOOK_FAILED", plan(remove("b.txt")));
});

test.run();
