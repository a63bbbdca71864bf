import assert from "node:assert/strict";
import fs from "node:fs";
import { mfcrc } from "../support/hooks.js";
import { create, edit, makeRepo, plan, remove, Repo, SIMPLE, START, test } from "../support/repo.js";
import { source } from "../support/source.js";
import { inWorktree, startIn } from "../support/worktrees.js";

const { copyRules, copyTree, Redirects } = source;

function dryRun(repo, check, env, input = SIMPLE) {
  const { json } = repo.mfc(["apply", "-", "--json", "--dry-run", "--check", check], { input, env });
  return { ...json, output: json.checks.at(-1).output.trim() };
}

test("a path is redirected however it is spelt, and nothing that only looks like it", () => {
  const repo = makeRepo({ "src/a": "" });
  const [top, box] = [repo.root, process.env.BOX];
  repo.write({ "../repo copy/src/a": "", "../repo.old/a": "", "inner/x": "" });
  fs.symlinkSync(top, `${box}/alias`);
  fs.symlinkSync(`${top}/src`, `${box}/deep`);
  const redirects = new Redirects([
    [top, "/new"],
    [`${top}/.git`, `${top}/.git`],
    [`${top}/inner`, "/other"],
  ]);
  const changed = {
    [top]: "/new",
    [`/usr/bin:${top}/src:${top}/absent/deep`]: "/usr/bin:/new/src:/new/absent/deep",
    [`-I${top}/src -L${top} x`]: "-I/new/src -L/new x",
    [`{'a': '${top}/src/a', "b": "file://${top}"}`]: `{'a': '/new/src/a', "b": "file:///new"}`,
    [`#!${top}/src/a\r\n\${X:-${top}/}`]: "#!/new/src/a\r\n${X:-/new/}",
    [`${box}/alias/src ${box}/deep/a`]: "/new/src /new/src/a",
    [`${top}/src/../inner/x`]: "/other/x",
  };
  for (const [text, wanted] of Object.entries(changed)) assert.equal(redirects.apply(text), wanted);
  const others = [
    `${top} copy/src`,
    `${top}.old/a`,
    `/mnt${top}`,
    `$HOME${top}`,
    `${top}/.git/index`,
    `${top}/../repo.old`,
  ];
  for (const text of others) assert.equal(redirects.apply(text), text);
});

test("the environment leads into the worktree, but an untracked place that it lacks stays", () => {
  const repo = makeRepo({ ...START, ".gitignore": "cache\nbuild\n", "conf/x": "1\n" });
  repo.write({ "cache/c": "", "build/lib.so": "" });
  const env = Object.fromEntries(
    Object.entries({ TOP: "", GONE: "conf/x", CACHE: "cache", OUT: "report.txt", LD_LIBRARY_PATH: "build" }).map(
      ([name, file]) => [name, repo.path(file)],
    ),
  );
  const show = 'for one in "$TOP" "$GONE" "$CACHE" "$OUT" "$LD_LIBRARY_PATH"; do echo ".${one#"$PWD"}"; done';
  const { output, warnings } = dryRun(repo, show, env, plan(remove("conf/x")));
  assert.deepEqual([output.split("\n"), warnings], [[".", "./conf/x", `.${env.CACHE}`, `.${env.OUT}`, "./build"], []]);
});

test("PATH finds the plan's programs, and warns of those that only the checkout has", () => {
  const repo = makeRepo({ ".gitignore": ".tools\n" });
  repo.script("bin/say", "echo old");
  repo.commit();
  repo.script(".tools/lint", "echo lint");
  const env = { PATH: `${repo.path("bin")}:${repo.path(".tools")}:${process.env.PATH}` };
  const { output, warnings } = dryRun(repo, "say; lint", env, plan(edit("bin/say", "old", "new")));
  assert.equal(output, "new\nlint");
  assert.match(warnings.join(), /^PATH leads to \S+\.tools, .*worktree\.copy/);
  assert.match(
    dryRun(repo, `cat ${repo.path("bin/say")}`, {}, plan(create("n", ""))).warnings.join(),
    /names a path in your checkout/,
  );
});

test("the path of the worktree that lands leads to the merged code too", async () => {
  const repo = makeRepo({ ...START, ...mfcrc({ checks: ['cat "$TOP/a.txt" "$TOP/b.txt"'] }) });
  const work = await startIn(repo, "work", { "a.txt": "mine\n" });
  repo.commit({ "b.txt": "theirs\n" });
  assert.equal(work.mfc(["land", "--json"], { env: { TOP: work.root } }).json.checks[0].output, "mine\ntheirs\n");
});

test("copied files and links that name the checkout name the worktree", async () => {
  const repo = makeRepo({
    ...START,
    ".gitignore": ".env\nnode_modules\nnow\n",
    ...mfcrc({ worktree: { copy: [".env", "now"] } }),
  });
  repo.write({ ".env": `FILE=${repo.path("a.txt")}\nDATA=${repo.path("data/x")}\n`, "data/x": "data\n" });
  repo.script("node_modules/.bin/show", `cat "${repo.path("a.txt")}"`);
  fs.symlinkSync("a.txt", repo.path("now"));
  const before = repo.files();
  assert.equal(
    await inWorktree(repo, '. ./.env; cat "$DATA" "$FILE" now; node_modules/.bin/show'),
    "data\nALPHA\nALPHA\nALPHA",
  );
  assert.deepEqual(repo.files(), before);
});

test("a tracked link into the checkout leads to the plan's code, and is committed as it was", async () => {
  const repo = makeRepo();
  fs.symlinkSync(repo.path("a.txt"), repo.path("link"));
  repo.commit();
  repo.script(".git/hooks/pre-commit", "grep ALPHA link && git add -A");
  const { warnings } = await repo.lands(SIMPLE, {
    checks: ["grep ALPHA link", "grep ALPHA link && git diff --exit-code"],
  });
  await (await repo.open()).run(["touch", "n"]);
  assert.deepEqual([warnings, repo.blob("HEAD:link"), repo.read("n")], [[], repo.path("a.txt"), ""]);
});

test("what manifests and links name beside the repository is found, at any depth, with its own neighbours", async () => {
  const outer = makeRepo({});
  const repo = outer.clone("org/team/app");
  repo.write({
    "../store/Cargo.toml": 'far = { path = "../../../far/crate" }\nback = { path = "../app" }\n',
    "../../../far/crate/Cargo.toml": "far\n",
    "../golib/go.mod": "go\n",
    "../assets/x": "asset\n",
    "../private/x": "",
  });
  fs.symlinkSync("../assets", repo.path("assets"));
  repo.commit({
    ...START,
    "Cargo.toml": 'store = { path = "../store" }\n',
    "cmd/go.mod": "replace x => ../../golib\n",
  });
  const look = "ls ..; cat ../../../far/crate/Cargo.toml ../golib/go.mod assets/x ../../team/app/a.txt";
  for (let run = 0; run < 2; run += 1)
    assert.equal(await inWorktree(repo, look), "app\napp.seal\nassets\ngolib\nstore\nfar\ngo\nasset\nALPHA");
  assert.equal(await inWorktree(repo, "test -e ../store || echo gone", plan(remove("Cargo.toml"))), "gone");
  assert.equal((await startIn(repo, "work")).read("../golib/go.mod"), "go\n");
  await (await repo.open()).gc();
  assert.equal(repo.read("../golib/go.mod"), "go\n");
});

test("a folder that only a script names is not linked, nor one that has the worktree's own name", async () => {
  const repo = makeRepo({});
  const scripts = { build: "rm -r ../site/*", postinstall: "touch ../site/x" };
  repo.write({ "../site/page": "", "../store/node_modules/mine": "", "../app/node_modules/p": "" });
  repo.git("init", "-q", "--separate-git-dir", repo.beside("store.git"), repo.beside("app"));
  const app = new Repo(repo.beside("app"));
  app.commit({
    ...START,
    ".gitignore": "node_modules",
    "package.json": JSON.stringify({ scripts, dependencies: { s: "file:../store" } }),
  });
  assert.equal(await inWorktree(app, "ls .. node_modules | xargs"), "..: store store.seal node_modules: p");
  assert.equal(repo.read("../store/node_modules/mine"), "");
});

test("Yarn's package map is copied, and still finds the global cache", async () => {
  const repo = makeRepo({ ...START, ".gitignore": ".pnp.*\n.yarn/*\n" });
  const places = [
    "../cache/a.zip/",
    "./.yarn/__virtual__/b-1/2/cache/b.zip/",
    "./.yarn/__virtual__/w-1/1/packages/w/",
    "./",
  ];
  repo.write({
    ".pnp.cjs": places.map((place) => `"packageLocation": "${place}",\n`).join(""),
    ".yarn/cache/c.zip": "zip\n",
  });
  const [zip, top, ...map] = (await inWorktree(repo, "cat .yarn/cache/c.zip; pwd; cut -d'\"' -f4 .pnp.cjs")).split(
    "\n",
  );
  const real = (place) =>
    new URL(
      place.replace(/__virtual__\/[^/]+\/(\d+)\//, (_, ups) => "../".repeat(ups)),
      `file://${top}/`,
    ).pathname;
  const cache = repo.beside("cache");
  assert.deepEqual(
    [zip, ...map.map(real)],
    ["zip", `${cache}/a.zip/`, `${cache}/b.zip/`, `${top}/packages/w/`, `${top}/`],
  );
});

test("under Plug'n'Play without TypeScript, a declared package is no error, but other errors are", async () => {
  const repo = makeRepo({
    ".gitignore": ".pnp.*\n",
    "package.json": '{"dependencies": {"@s/dates": "1"}}',
    "tsconfig.json": "{}",
    "a.ts": "",
  });
  repo.write({ ".pnp.cjs": "" });
  const { warnings } = await repo.lands(plan(create("b.ts", 'export { now } from "@s/dates/now";\n')));
  assert.match(warnings.join(), /could not read the packages/);
  await repo.refuses("TYPE_ERROR", plan(create("c.ts", 'export { now } from "undeclared";\n')));
});

test("files that were written with GIT_LFS_SKIP_SMUDGE are not used without it", async () => {
  const repo = makeRepo({ ...START, ".gitattributes": "b.txt filter=lfs\n" });
  repo.git("config", "filter.lfs.smudge", 'if [ -n "$GIT_LFS_SKIP_SMUDGE" ]; then cat; else tr b B; fi');
  repo.git("config", "filter.lfs.clean", "tr B b");
  assert.equal(dryRun(repo, "cat b.txt", { GIT_LFS_SKIP_SMUDGE: "1" }).output, "beta");
  assert.equal(dryRun(repo, "cat b.txt").output, "Beta");
});

test("a cloned folder is adapted like a copied one, and a clone that fails becomes a copy", () => {
  const repo = makeRepo({ "w/i": "" });
  repo.write({ "deps/plain": "1", "deps/named": repo.path("w") });
  fs.symlinkSync(repo.path("w"), repo.path("deps/link"));
  const { PATH } = process.env;
  for (const [name, body] of Object.entries({
    works: '/bin/cp -Rp "$2" "$3"',
    fails: 'mkdir "$3"; touch "$3/half"; false',
  })) {
    repo.script(`../${name}/cp`, `echo "$1" >> "$BOX/cloned"; ${body}`);
    const copy = repo.beside(`${name}/top`);
    process.env.PATH = `${repo.beside(name)}:${PATH}`;
    copyTree(repo.path("deps"), `${copy}/deps`, { ...copyRules(new Redirects([[repo.root, copy]])), clones: true });
    process.env.PATH = PATH;
    const found = [
      fs.readdirSync(`${copy}/deps`),
      fs.readFileSync(`${copy}/deps/named`, "utf8"),
      fs.readlinkSync(`${copy}/deps/link`),
    ];
    assert.deepEqual(found, [["link", "named", "plain"], `${copy}/w`, "../w"]);
  }
  assert.deepEqual([repo.noted("cloned"), repo.read("deps/named")], [["-cRp", "-cRp"], repo.path("w")]);
});

test.run();
