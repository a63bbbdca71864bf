import assert from "node:assert/strict";
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { parse as parseYaml } from "yaml";
import { inProject, projectRoot } from "../../scripts/lib/project.mjs";
import { templated } from "../support/builds.js";
import { examples, read } from "../support/examples.js";
import { adding, join, queueOf, queueRepo, release } from "../support/queue.js";
import { makeRepo, plan, rewrite, scratchFolder, sha256, SIMPLE, START, test, until } from "../support/repo.js";
import { serve } from "../support/server.js";
import { afterTest } from "../support/suite.js";
import { PROJECT } from "../support/typescript.js";
import { startIn } from "../support/worktrees.js";

/** A page, some text of the examples in it that no test here runs, and why. */
const NOT_RUN = [
  ["README.md", "npm test", "It runs this test."],
  ["README.md", "npm install --global", "It needs the network. install.test.js and man-page.test.js do it offline."],
  ["docs/workers.md", "build-box", "It needs an sshd. scripts/verify/workers.mjs runs it."],
  ["docs/workers.md", "doctor --checks", "It needs an sshd. scripts/verify/workers.mjs runs it."],
  ["docs/workers.md", "srun", "It needs Slurm. scripts/verify/workers.mjs runs it."],
  ["docs/measurements.md", "scripts/impact/score.mjs", "It needs a real project's history."],
  ["docs/measurements.md", "scripts/impact/fit.mjs", "It rewrites a source file."],
];

const holding = (page, part) => examples.filter((example) => example.page === page && example.text.includes(part));
const claimed = new Set(NOT_RUN.flatMap(([page, part]) => holding(page, part)));

/** A test of some of a page's examples, each named by text that only it has. The body is given their texts. */
function testExamples(page, parts, body) {
  const found = parts.map((part) => holding(page, part));
  for (const example of found.flat()) claimed.add(example);
  test(`${page}: ${parts.join(", ")}`, () => {
    for (const [at, part] of parts.entries()) assert.equal(found[at].length, 1, `one example must hold: ${part}`);
    return body(...found.map(([{ text }]) => text));
  });
}

/** Runs a command that must succeed, and gives its output. */
function sh(repo, command, input) {
  const env = { ...process.env, npm_config_offline: "true", npm_config_update_notifier: "false" };
  return execFileSync("sh", ["-c", command], { cwd: repo.root, env, input, encoding: "utf8", stdio: "pipe" });
}

function link(repo, name, target) {
  repo.write({ "node_modules/.bin/.keep": "" });
  fs.symlinkSync(target, repo.path(`node_modules/${name}`));
}

const commits = (repo) => spawnSync("git", ["commit", "-qam", "mine"], { cwd: repo.root }).status === 0;
const NO_BAD_TEXT = { ...START, ".mfcrc": '{ "checks": ["! grep bad a.txt"] }' };
const withTest = (command) => ({
  "package.json": `{ "scripts": { "test": "${command}" } }\n`,
  ".npmrc": "update-notifier=false\n",
  ".gitignore": "node_modules\n",
});

testExamples("README.md", ["npm run demo"], () => {
  assert.match(JSON.parse(read("package.json")).scripts.demo, /node scripts\/demo\.mjs$/);
  const output = execFileSync(process.execPath, [inProject("scripts/demo.mjs")], { encoding: "utf8" });
  assert.equal(output.match(/^Landed /gm).length, 2);
});

testExamples("README.md", ["mfc start tax", "mfc status", "WORKTREE"], async (start, status, shown) => {
  const repo = makeRepo({ "cart.js": "", ".mfcrc": '{"checks": [{"name": "test", "run": "! grep bad *.js"}]}' });
  fs.writeFileSync(`${sh(repo, start).trim()}/cart.js`, "tax\n");
  const work = { fee: { "cart.js": "fee\n" }, search: { "search.js": "bad\n" }, docs: { "guide.md": "" } };
  for (const [name, files] of Object.entries(work)) await startIn(repo, name, files);
  for (const name of ["tax", "search"]) repo.mfc(["land", name]);
  const steady = (text) => text.replace(/(?<=show )\w+|(now|\d+ min ago)$/gm, "_");
  assert.equal(steady(sh(repo, status)).split("\n\n")[0], steady(shown).trimEnd());
});

const tutorial = holding("docs/tutorial.md", "");
for (const example of tutorial) claimed.add(example);

test("docs/tutorial.md: every command, in one shell", () => {
  const root = scratchFolder();
  // The reader copies the snapshot's id from the last word that `diff` prints.
  const typed = (text) =>
    text.includes("mfc diff") ? `ID=$(${text}) && ID=\${ID##* }` : text.replace(/\bID\b/, '"$ID"');
  const script = tutorial.map(({ text }) => `${typed(text)} || echo "Exit $? from ${/^[\w ]*\w/.exec(text)}"`);
  assert.deepEqual(sh({ root }, script.join("\n")).match(/^Exit \d+.*/gm), [
    "Exit 1 from git mfc land rounding",
    "Exit 4 from git mfc land fee",
    "Exit 4 from git mfc sync fee",
  ]);
  assert.deepEqual(sh({ root }, "git -C shop log --format=%s").trim().split("\n"), [
    'Revert "Add a receipt"',
    "Add a receipt",
    "Add a fee",
    "Round the total",
    "Add a cart",
  ]);
  assert.equal(sh({ root }, "git -C shop branch"), "* main\n");
});

for (const page of ["README.md", "docs/agents.md"]) {
  testExamples(page, ["hooks install --agent"], (install) => {
    const repo = makeRepo();
    sh(repo, install);
    const root = repo.mfc(["start", "tax"]).stdout.trim();
    fs.writeFileSync(`${root}/a.txt`, "by the agent\n");
    const { hooks } = JSON.parse(fs.readFileSync(`${root}/.claude/settings.local.json`));
    sh(
      { root },
      hooks.Stop[0].hooks[0].command,
      JSON.stringify({ session_id: "s", cwd: root, hook_event_name: "Stop", last_assistant_message: "Land: It" }),
    );
    assert.equal(repo.blob("HEAD:a.txt"), "by the agent\n");
  });
}

testExamples("docs/agents.md", ["last_assistant_message", "systemMessage"], (event, answer) => {
  const repo = makeRepo();
  const root = repo.mfc(["start", "tax"]).stdout.trim();
  fs.writeFileSync(`${root}/tax.mjs`, "");
  const said = sh({ root }, "git mfc turn --agent claude --land", JSON.stringify({ ...JSON.parse(event), cwd: root }));
  assert.deepEqual(JSON.parse(said), JSON.parse(answer.replace("9a9bf35", repo.head().slice(0, 7))));
  assert.equal(repo.git("log", "-1", "--format=%s"), "Add tax");
});

testExamples("docs/targets.md", ["start ui --branch api"], (commands) => {
  const repo = makeRepo();
  const [api, ui, landing] = commands.split("\n");
  fs.writeFileSync(`${sh(repo, api).trim()}/api`, "");
  sh(repo, `${ui}\n${landing}`);
  const { worktrees } = repo.mfc(["status", "--json"]).json;
  assert.equal(worktrees.find(({ branch }) => branch === "ui").target, "main");
});

testExamples("docs/checks.md", ["prettier --write"], async (rules) => {
  const repo = makeRepo({ ...withTest("node a.js"), ".mfcrc": rules, "a.js": "" });
  link(repo, ".bin/prettier", inProject("node_modules/.bin/prettier"));
  await repo.refuses("CHECK_FAILED", plan(rewrite("a.js", "throw 1")));
  await repo.lands(plan(rewrite("a.js", "let a=1")));
  assert.equal(repo.read("a.js"), "let a = 1;\n");
});

testExamples("docs/queue.md", ["land --background", "git bisect skip"], async (transcript, skip) => {
  const repo = queueRepo();
  const [command, said] = transcript.slice(2).split("\n");
  const steady = (text) => text.trim().replace(/(?<=wait )\w+/g, "_");
  const first = await join(repo, adding("a"), { checks: ["true"] });
  for (const name of ["b", "c"])
    assert.equal(steady(sh(await startIn(repo, name, { [name]: "" }), command)), steady(said));
  await until(async () => (await queueOf(repo)).length === 3);
  release(repo);
  await first.ended;
  sh(repo, `git mfc wait && git bisect start HEAD HEAD~3 && { ${skip}; }`);
  assert.equal(
    repo.git("for-each-ref", "--format=%(objectname)", "refs/bisect/skip-*"),
    repo.git("rev-parse", "main^"),
  );
});

testExamples("docs/server.md", ["api() {", "id=$(api", "/execute", "specPath"], async (...lines) => {
  const repo = makeRepo({ ...START, ...withTest("grep ALPHA a.txt"), "tasks.md": templated("T-1", "x") });
  repo.write({ "change.diff": "--- a/a.txt\n+++ b/a.txt\n@@\n-alpha\n+ALPHA\n" });
  const { url, token, watch } = await serve(repo);
  const { heard } = await watch();
  sh(repo, [`set -e; MFC_URL=${url} MFC_TOKEN=${token}`, ...lines].join("\n"));
  await heard("build:completed");
  assert.deepEqual([repo.read("a.txt"), repo.read("x")], ["ALPHA\n", "T-1\n"]);
});

testExamples("README.md", ["mfc serve"], async (command) => {
  const child = spawn("sh", ["-c", command], { cwd: makeRepo().root, detached: true });
  afterTest(() => (process.kill(-child.pid, "SIGINT"), once(child, "close")));
  const [address] = /http:\S+#token=\S+/.exec(await once(child.stdout, "data"));
  assert.match(await (await fetch(address)).text(), /<title>/);
});

testExamples(
  "README.md",
  ["mfc init", "mfc run", "mfc undo", "mfc apply", "mfc build", "mfc mcp"],
  (init, run, undo, apply, build, mcp) => {
    const repo = makeRepo({ ...withTest("test -f a.js"), "a.js": "go( 1 )\n", "tasks.md": templated("T-1", "b.txt") });
    link(repo, ".bin/prettier", fs.realpathSync(inProject("node_modules/.bin/prettier")));
    sh(repo, init);
    assert.match(repo.read(".mfcrc"), /npm (run )?test/);
    repo.write({ ".mfcrc": null });
    sh(repo, run);
    assert.equal(repo.blob("HEAD:a.js"), "go(1);\n");
    sh(repo, undo);
    assert.equal(repo.blob("HEAD:a.js"), "go( 1 )\n");
    sh(repo, build);
    assert.equal(repo.blob("HEAD:b.txt"), "T-1\n");
    repo.write({ "change.diff": "--- a/a.js\n+++ b/a.js\n@@\n-go( 1 )\n+go(2)\n" });
    sh(repo, apply);
    assert.equal(repo.blob("HEAD:a.js"), "go(2)\n");
    const params = { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: { name: "test", version: "1" } };
    const hello = `${JSON.stringify({ jsonrpc: "2.0", id: 1, method: "initialize", params })}\n`;
    assert.ok(JSON.parse(sh(repo, mcp, hello)).result.capabilities.tools);
  },
);

testExamples("docs/agents.md", ["mcpServers", "Change files through"], async (settings, advice) => {
  const repo = makeRepo();
  const { command, args } = JSON.parse(settings).mcpServers.mfc;
  const client = new Client({ name: "test", version: "1" });
  afterTest(() => client.close());
  await client.connect(new StdioClientTransport({ command, args, env: { ...process.env }, cwd: repo.root }));
  const [reading, applying, code] = advice.match(/(?<=`)\w+(?=`)/g);
  const call = async (name, input) => (await client.callTool({ name, arguments: input })).content[0].text;
  await call(reading, { paths: ["a.txt"] });
  repo.commit({ "a.txt": "alpha\nmore\n" });
  assert.equal(JSON.parse(await call(applying, { changes: SIMPLE })).error_type, code);
  await call(reading, { paths: ["a.txt"] });
  await call(applying, { changes: SIMPLE, message: "Shout" });
  assert.equal(repo.blob("HEAD:a.txt"), "ALPHA\nmore\n");
});

testExamples("docs/builds.md", ["process.stdin", '"generator"'], async (script, settings) => {
  const tasks = "- [ ] T001 Add a limit to src/old.js\n- [ ] T002 Create the cart in src/new.js\n";
  const repo = makeRepo({ "generate.mjs": script, ".mfcrc": settings, "tasks.md": tasks, "src/old.js": "old();\n" });
  assert.equal((await (await repo.open()).build("tasks.md")).status, "completed");
  assert.match(repo.blob("HEAD:src/old.js"), /^\/\/ TODO: Add a limit.*\nold\(\);\n$/);
  assert.match(repo.blob("HEAD:src/new.js"), /^\/\/ TODO: Create the cart.*\n$/);
});

testExamples("docs/describe.md", ["--describe", '"layers"'], async (command, settings) => {
  const repo = makeRepo({ "tsconfig.json": "{}", ".mfcrc": settings });
  sh(repo, command);
  const [{ files }] = await (await repo.open()).log();
  for (const folder of Object.values(JSON.parse(settings).layers)) {
    const planned = files.filter(({ path }) => path.startsWith(`${folder}/`) && /invoice/i.test(path));
    assert.equal(planned.length, 1, folder);
  }
  assert.match(files.find(({ path }) => path.startsWith("src/http/")).reason, /returns 201/);
});

testExamples("docs/formats.md", ["--- a/", "*** Begin Patch", "<<<<<<< SEARCH"], async (...changes) => {
  for (const change of changes) {
    const repo = makeRepo({ "src/app.ts": "start();\nold();\n" });
    assert.deepEqual((await repo.lands(change)).warnings ?? [], []);
    assert.equal(repo.read("src/app.ts"), "start();\nnext();\n");
  }
});

testExamples("docs/git-hooks.md", ["hooks install", "hooks uninstall"], (install, uninstall) => {
  const repo = makeRepo(NO_BAD_TEXT);
  repo.write({ "a.txt": "bad\n" });
  sh(repo, install);
  assert.equal(commits(repo), false);
  sh(repo, uninstall);
  assert.equal(commits(repo), true);
});

// The managers are not installed, so this runs the command that each gives for a hook.
testExamples("docs/git-hooks.md", ["# lefthook.yml", "# .pre-commit-config.yaml"], async (lefthook, framework) => {
  const commands = Object.entries(parseYaml(lefthook)).map(([hook, { jobs }]) => [hook, jobs[0].run]);
  const entries = parseYaml(framework).repos[0].hooks.map(({ stages, entry }) => [stages[0], entry]);
  assert.deepEqual(entries, commands);
  const repo = makeRepo(NO_BAD_TEXT);
  const { id } = await (await repo.open()).plan(SIMPLE);
  repo.git("switch", "-qc", "side");
  repo.commit({ "a.txt": "other\n" });
  repo.git("switch", "-q", "main");
  for (const [hook, command] of commands) repo.script(`.git/hooks/${hook}`, command);
  assert.ok(sh(repo, "git merge side 2>&1").includes(id));
  repo.write({ "a.txt": "bad\n" });
  assert.equal(commits(repo), false);
});

testExamples("docs/guard.md", ["hooks install --claude"], (install) => {
  const repo = makeRepo();
  sh(repo, install);
  const { hooks } = JSON.parse(repo.read(".claude/settings.json"));
  const fire = (hook_event_name, tool_name) => {
    const event = { session_id: "s", cwd: repo.root, hook_event_name, tool_name, tool_input: { file_path: "a.txt" } };
    return sh(repo, hooks[hook_event_name][0].hooks[0].command, JSON.stringify(event));
  };
  fire("PostToolUse", "Read");
  repo.write({ "a.txt": "changed\n" });
  assert.throws(() => fire("PreToolUse", "Edit"), { status: 2, stderr: /STALE_FILE/ });
});

testExamples("docs/impact.md", ["expiry date", "failed webhooks", '"score"'], (byText, byTouch, answer) => {
  const repo = makeRepo({
    "src/api/tokens.ts": "export const tokens = [];\n",
    "src/webhooks/send.ts": 'import "./retry.js";\n',
    "src/webhooks/retry.ts": "export const retry = 1;\n",
  });
  assert.match(sh(repo, byText), /^.*src\/api\/tokens\.ts/);
  const { files } = JSON.parse(sh(repo, byTouch));
  assert.equal(files[0].path, "src/webhooks/retry.ts");
  const shape = (file) => Object.entries(file).map(([key, value]) => [key, typeof value]);
  assert.deepEqual(shape(files[0]), shape(JSON.parse(answer).files[0]));
});

testExamples("docs/library.md", ["openRepository"], (code) => {
  const repo = makeRepo({ ...START, ...withTest("grep -q good a.txt") });
  repo.write({ "../example.mjs": code, "../node_modules/.keep": "" });
  fs.symlinkSync(projectRoot, repo.beside("node_modules/git-mfc"));
  repo.write({ "change.diff": "--- a/a.txt\n+++ b/a.txt\n@@ -1 +1 @@\n-alpha\n+good\n" });
  assert.equal(sh(repo, "node ../example.mjs"), "npm test passed\n");
  assert.equal(repo.blob("HEAD:a.txt"), "good\n");
  assert.match(sh(repo, "node ../example.mjs"), /^NO_MATCH /);
});

testExamples("docs/plans.md", ["AUTH-1", "STALE_FILE", '"refactors"'], async (files, stale, refactors) => {
  const repo = makeRepo({
    ...withTest("grep next src/app.ts"),
    "src/app.ts": "old()\n",
    "go.sh": "",
    "src/old.ts": "",
  });
  const { filesChanged, checks } = await repo.lands(files);
  assert.deepEqual([filesChanged.length, checks.map(({ status }) => status)], [5, ["passed"]]);

  const outdated = plan(rewrite("src/app.ts", "", { expectedHash: sha256("old()\n") }));
  const { status, stdout } = repo.mfc(["apply", "-"], { input: outdated });
  assert.equal(status, 3);
  assert.equal(stdout.replace(repo.root, "/abs").replace(/\w{64}/g, "#"), stale.replace(/\w+…/g, "#"));

  const project = makeRepo(PROJECT);
  await project.lands(refactors, { skipChecks: true });
  assert.match(project.read("src/math/sum.ts"), /function add/);
});

testExamples(
  "docs/task-lists.md",
  ["id: T-002", "### T-002", "| A-003 | UPDATE", "T012", "2. Models"],
  async (yaml, headings, table, specKit, kiro) => {
    const repo = makeRepo({ "src/api.ts": "" });
    // The examples are excerpts, so each gets the finished tasks that it depends on.
    const tasksOf = async (text) => {
      repo.write({ "tasks.md": text });
      const { tasks } = await (await repo.open()).build("tasks.md", { dryRun: true });
      return tasks.map(({ id, action, file, validations }) =>
        [id, action, file, ...validations.map(({ command }) => command)].filter(Boolean).join(" "),
      );
    };
    const user = "T-002 CREATE src/user.ts npx tsc --noEmit";
    const rows = "| A-001 | CREATE | `a.ts` | |\n| A-002 | CREATE | `b.ts` | |\n";
    assert.deepEqual(await tasksOf(`${templated("T-001", "a.ts", { status: "done" })}\`\`\`yaml\n${yaml}\`\`\`\n`), [
      user,
    ]);
    assert.deepEqual(await tasksOf(`### T-001: First\n\n- **Action**: READ\n- **Status**: done\n\n${headings}`), [
      user,
    ]);
    assert.deepEqual((await tasksOf(table + rows)).slice(2), ["A-003 UPDATE src/api.ts", "A-004 VERIFY npm test"]);
    assert.deepEqual(await tasksOf(`- [x] T003 Set up\n\n${specKit}`), ["T012 src/user.py"]);
    assert.deepEqual(await tasksOf(kiro), ["2.2"]);
  },
);

testExamples(
  "docs/pull-requests.md",
  ['"via": "pr"', "mfc start tax", "> tax.txt", "mfc land", "mfc status"],
  (settings, ...commands) => {
    const remote = makeRepo({ ...START, ".mfcrc": settings }).clone("remote.git", "--bare");
    assert.match(sh(remote.clone("mine"), commands.join(" && ")), /^tax +proposed/m);
    assert.equal(remote.git("log", "--format=%s", "main..tax"), "Add tax");
  },
);

test("every example is run above, or listed with a reason", () => {
  const unclaimed = examples.filter((example) => !claimed.has(example));
  assert.deepEqual(unclaimed, []);
  const needless = NOT_RUN.filter(([page, part, reason]) => !reason || holding(page, part).length === 0);
  assert.deepEqual(needless, []);
});

test.run();
