import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { inProject, projectRoot } from "../../scripts/lib/project.mjs";
import { cachePath, provideNodegit } from "../../scripts/packaging/nodegit-binary.mjs";
import { diverged, versions } from "../merge/scene.js";
import { edit, HAS_NODEGIT, makeRepo, NODEGIT_BINARY, plan, scratchFolder, test } from "../support/repo.js";
import { PROJECT } from "../support/typescript.js";

/** Unpacks the package beside its declared dependencies, but for those `leftOut`. Gives its program. */
function install(leftOut = []) {
  const folder = scratchFolder();
  const packing = ["pack", "--ignore-scripts", "--json", "--pack-destination", folder];
  const [{ filename }] = JSON.parse(execFileSync("npm", packing, { cwd: projectRoot, stdio: "pipe" }));
  execFileSync("tar", ["-xzf", filename], { cwd: folder });
  const installed = path.join(folder, "package");
  const { bin, dependencies, exports } = JSON.parse(fs.readFileSync(path.join(installed, "package.json")));
  for (const name of Object.keys(dependencies).filter((one) => !leftOut.includes(one))) {
    const link = path.join(installed, "node_modules", name);
    fs.mkdirSync(path.dirname(link), { recursive: true });
    fs.symlinkSync(inProject("node_modules", name), link);
  }
  assert.ok(fs.existsSync(path.join(installed, exports["."].types)));
  return path.join(installed, bin["git-mfc"]);
}

test("the packed program works with only its declared dependencies, and says how to get nodegit", () => {
  const [program, repo] = [install(), makeRepo(PROJECT)];
  const mfc = (args, input) => JSON.parse(execFileSync(program, [...args, "--json"], { cwd: repo.root, input }));
  const { objectWriterReason, objectWriterHint } = mfc(["doctor"]);
  assert.equal(objectWriterReason, "nodegit is not installed");
  const script = /`node (.*?)`/.exec(objectWriterHint)[1];
  const withoutNpm = spawnSync(process.execPath, [script], { env: { PATH: scratchFolder() }, encoding: "utf8" });
  assert.match(withoutNpm.stderr, /npm could not fetch.*works without nodegit/s);
  const { commit, checks } = mfc(["apply", "-"], JSON.stringify(plan(edit("src/sum.ts", "a + b", "b + a"))));
  assert.deepEqual([commit, checks[0].name, checks[0].status], [repo.head(), "typecheck", "passed"]);
});

test("the packed program finds its parsers", () => {
  const repo = diverged({ "m.go": versions("package p\n«\nfunc a() {}\n¦\nfunc b() {}\n»") });
  const { resolved } = JSON.parse(execFileSync(install(), ["land", "work", "--json"], { cwd: repo.root }));
  assert.deepEqual(resolved, [{ file: "m.go", rule: "both-added" }]);
});

test.given(HAS_NODEGIT, "nodegit")("the packed program uses the nodegit that set-up compiled, if that is safe", () => {
  const [program, repo, cache] = [install(), makeRepo(), scratchFolder()];
  const { optionalDependencies } = JSON.parse(fs.readFileSync(inProject("package.json")));
  const binary = cachePath(optionalDependencies.nodegit, cache);
  fs.mkdirSync(path.dirname(binary), { recursive: true, mode: 0o755 });
  fs.symlinkSync(NODEGIT_BINARY, binary);
  const options = { cwd: repo.root, env: { ...process.env, XDG_CACHE_HOME: cache } };
  const writer = () => JSON.parse(execFileSync(program, ["doctor", "--json"], options)).objectWriter;
  assert.equal(writer(), "nodegit");
  fs.chmodSync(path.dirname(binary), 0o777);
  assert.equal(writer(), "git");
});

test("without the lock module, the program says so and changes nothing", () => {
  const [program, repo] = [install(["fs-native-extensions"]), makeRepo()];
  const mfc = (...args) => spawnSync(program, args, { cwd: repo.root, encoding: "utf8" });
  assert.match(mfc("--version").stdout, /^\d+\.\d+/);
  for (const args of [["doctor"], ["run", "--", "touch", "new"], ["mcp"], ["serve"]]) {
    const { status, stderr } = mfc(...args);
    assert.equal(status, 2, stderr);
    assert.match(stderr, /cannot lock files on this system.*glibc/s);
    assert.doesNotMatch(stderr, /^\s+at /m);
  }
  assert.ok(!fs.existsSync(repo.path(".git/mfc")));
});

test.given(HAS_NODEGIT, "a Node that nodegit compiles for")(
  "a nodegit that does not compile is reported, and a slow failure is not tried again unasked",
  async () => {
    const packageDir = scratchFolder();
    const gyp = path.join(packageDir, "node_modules/node-gyp/bin/node-gyp.js");
    fs.mkdirSync(path.dirname(gyp), { recursive: true });
    fs.writeFileSync(path.join(packageDir, "package.json"), '{"version": "0.0.0"}');
    const attempt = async (output, options) => {
      fs.writeFileSync(gyp, `console.log(${JSON.stringify(output)}); process.exit(1);`);
      const error = await provideNodegit(packageDir, () => {}, options).catch((thrown) => thrown);
      return error.message;
    };
    assert.match(await attempt("no compiler"), /needs a C\+\+ compiler.*build\.log/);
    assert.match(await attempt("  CXX(target) a.o"), /needs a C\+\+ compiler/);
    assert.match(await attempt(""), /did not compile with this Node before/);
    assert.match(await attempt("", { retries: true }), /needs a C\+\+ compiler/);
  },
);

test.run();
