// Compiles nodegit once per version, Node ABI and platform, and keeps the result in the user's cache folder.
import { spawn, spawnSync } from "node:child_process";
import fs from "node:fs";
import { createRequire } from "node:module";
import os from "node:os";
import path from "node:path";

const PROGRESS_EVERY_MS = 20_000;

/** Puts a working binary into the nodegit package at `packageDir`, compiling it if the cache has none. */
export async function provideNodegit(packageDir, say) {
  if (loads(packageDir)) return;
  const installed = path.join(packageDir, "build/Release/nodegit.node");
  const cached = cachePath(packageDir);
  if (fs.existsSync(cached)) {
    copyAtomically(cached, installed);
    if (loads(packageDir)) return;
    say("The cached nodegit binary does not load here.");
  }
  say(`Compiling nodegit. This takes a few minutes, once; the result is kept in ${path.dirname(cached)}`);
  await compile(packageDir, say);
  if (!loads(packageDir)) throw new Error(`nodegit compiled but does not load. Run: node -e 'require("nodegit")'`);
  copyAtomically(installed, cached);
  fs.rmSync(path.join(packageDir, "build"), { recursive: true });
  copyAtomically(cached, installed);
}

function cachePath(packageDir) {
  const { version } = JSON.parse(fs.readFileSync(path.join(packageDir, "package.json"), "utf8"));
  const cache = process.env.XDG_CACHE_HOME || path.join(os.homedir(), ".cache");
  const name = `nodegit-${version}-abi${process.versions.modules}-${process.platform}-${process.arch}`;
  return path.join(cache, "mfc-build", name, "nodegit.node");
}

function loads(packageDir) {
  return spawnSync(process.execPath, ["-e", "require(process.argv[1])", packageDir], { stdio: "ignore" }).status === 0;
}

function copyAtomically(from, to) {
  fs.mkdirSync(path.dirname(to), { recursive: true });
  const partial = `${to}.${process.pid}`;
  fs.copyFileSync(from, partial);
  fs.renameSync(partial, to);
}

async function compile(packageDir, say) {
  const scratch = fs.mkdtempSync(path.join(os.tmpdir(), "mfc-nodegit-"));
  const logFile = path.join(scratch, "build.log");
  // Kerberos serves only nodegit's network code, which mfc never calls: build without it.
  fs.writeFileSync(path.join(scratch, "krb5-config"), "#!/bin/sh\n", { mode: 0o755 });
  const env = {
    ...process.env,
    PATH: `${scratch}${path.delimiter}${process.env.PATH}`,
    CFLAGS: "-UGIT_GSSAPI -w",
    CXXFLAGS: "-O0 -w",
    JOBS: String(os.availableParallelism()),
  };
  const gyp = createRequire(path.join(packageDir, "package.json")).resolve("node-gyp/bin/node-gyp.js");
  const log = fs.openSync(logFile, "w");
  const started = Date.now();
  const ticker = setInterval(() => {
    const compiled = fs.readFileSync(logFile, "utf8").match(/^\s+(CC|CXX)\(/gm)?.length ?? 0;
    say(`  still compiling: ${compiled} files in ${Math.round((Date.now() - started) / 1000)} s`);
  }, PROGRESS_EVERY_MS);
  const status = await new Promise((resolve, reject) => {
    spawn(process.execPath, [gyp, "rebuild", ...localHeaders()], { cwd: packageDir, env, stdio: ["ignore", log, log] })
      .on("error", reject)
      .on("exit", resolve);
  }).finally(() => clearInterval(ticker));
  if (status !== 0) {
    const tail = fs.readFileSync(logFile, "utf8").split("\n").slice(-25).join("\n");
    throw new Error(`${tail}\nnodegit did not compile. It needs a C++ compiler, make and Python 3. Log: ${logFile}`);
  }
  fs.rmSync(scratch, { recursive: true });
}

/** Node's own headers, where they are installed beside it, save node-gyp a download. */
function localHeaders() {
  const prefix = path.resolve(fs.realpathSync(process.execPath), "../..");
  return fs.existsSync(path.join(prefix, "include/node/node.h")) ? [`--nodedir=${prefix}`] : [];
}
