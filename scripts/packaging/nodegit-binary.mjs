// Compiles nodegit once per version, Node ABI and platform, and keeps the result in the user's cache folder.
import { spawn, spawnSync } from "node:child_process";
import fs from "node:fs";
import { createRequire } from "node:module";
import os from "node:os";
import path from "node:path";

const PROGRESS_EVERY_MS = 20_000;
/** From here on, V8 lacks calls that nodegit's own sources make, so a newer nan does not help. */
const FIRST_UNFIT_NODE = 26;
const NEEDS = `a C++ compiler, make, Python 3 and a Node before ${FIRST_UNFIT_NODE}`;
const FAILED = "\nThe build gave no binary that loads.\n";

/**
 * Puts a working binary into the nodegit package at `packageDir`, compiling it if the cache has none. A failure that took
 * long is remembered, and thrown again at once unless it `retries`.
 */
export async function provideNodegit(packageDir, say, { retries = false } = {}) {
  const installed = path.join(packageDir, "build/Release/nodegit.node");
  const { version } = JSON.parse(fs.readFileSync(path.join(packageDir, "package.json"), "utf8"));
  const cached = cachePath(version);
  const logFile = path.join(path.dirname(cached), "build.log");
  const isReady = loads(packageDir);
  if (isReady && fs.existsSync(cached)) return;
  // The program loads the binary only from a folder that nobody else can write to.
  fs.mkdirSync(path.dirname(cached), { recursive: true });
  fs.chmodSync(path.dirname(cached), 0o755);
  if (isReady) return copyAtomically(installed, cached);
  if (fs.existsSync(cached)) {
    copyAtomically(cached, installed);
    if (loads(packageDir)) return;
    say("The cached nodegit binary does not load here.");
  }
  // It may be another Node's.
  fs.rmSync(installed, { force: true });
  if (!retries && Number.parseInt(process.versions.node) >= FIRST_UNFIT_NODE) {
    throw new Error(`nodegit ${version} does not compile for Node ${FIRST_UNFIT_NODE} or later.`);
  }
  if (!retries && countCompiled(logFile) > 0 && fs.readFileSync(logFile, "utf8").endsWith(FAILED)) {
    throw new Error(`nodegit did not compile with this Node before. Log: ${logFile}`);
  }
  say(`Compiling nodegit. This takes a few minutes, once; the result is kept in ${path.dirname(cached)}`);
  if (!(await compile(packageDir, logFile, say)) || !loads(packageDir)) {
    fs.appendFileSync(logFile, FAILED);
    fs.rmSync(path.join(packageDir, "build"), { recursive: true, force: true });
    throw new Error(`nodegit did not compile. It needs ${NEEDS}. Log: ${logFile}`);
  }
  copyAtomically(installed, cached);
  fs.rmSync(logFile);
  fs.rmSync(path.join(packageDir, "build"), { recursive: true });
  copyAtomically(cached, installed);
}

/** src/git/objects/nodegit-binary.ts looks here too. */
export function cachePath(version, cache = process.env.XDG_CACHE_HOME || path.join(os.homedir(), ".cache")) {
  const name = `nodegit-${version}-abi${process.versions.modules}-${process.platform}-${process.arch}`;
  return path.join(cache, "mfc-build", name, "nodegit.node");
}

function countCompiled(logFile) {
  return fs.existsSync(logFile) ? (fs.readFileSync(logFile, "utf8").match(/^\s+(CC|CXX)\(/gm)?.length ?? 0) : 0;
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

async function compile(packageDir, logFile, say) {
  const scratch = fs.mkdtempSync(path.join(os.tmpdir(), "mfc-nodegit-"));
  // Kerberos serves only nodegit's network code, which mfc never calls: build without it.
  fs.writeFileSync(path.join(scratch, "krb5-config"), "#!/bin/sh\n", { mode: 0o755 });
  const env = {
    ...process.env,
    PATH: `${scratch}${path.delimiter}${process.env.PATH}`,
    CFLAGS: "-UGIT_GSSAPI -w",
    CXXFLAGS: "-O0 -w",
    JOBS: String(os.availableParallelism()),
    // Under `npm run --silent`, the log would not say why a build failed.
    npm_config_loglevel: "info",
    ...localHeaders(),
  };
  const gyp = createRequire(path.join(packageDir, "package.json")).resolve("node-gyp/bin/node-gyp.js");
  const log = fs.openSync(logFile, "w");
  const started = Date.now();
  const ticker = setInterval(() => {
    say(`  still compiling: ${countCompiled(logFile)} files in ${Math.round((Date.now() - started) / 1000)} s`);
  }, PROGRESS_EVERY_MS);
  const status = await new Promise((resolve, reject) => {
    spawn(process.execPath, [gyp, "rebuild"], { cwd: packageDir, env, stdio: ["ignore", log, log] })
      .on("error", reject)
      .on("exit", resolve);
  }).finally(() => clearInterval(ticker));
  fs.closeSync(log);
  fs.rmSync(scratch, { recursive: true });
  return status === 0;
}

/** Node's own headers, where they are installed beside it, save node-gyp a download. npm's setting may name another Node's. */
function localHeaders() {
  const prefix = path.resolve(fs.realpathSync(process.execPath), "../..");
  const has = (header) => fs.existsSync(path.join(prefix, "include/node", header));
  if (!has("node.h")) return {};
  // A Node that shares libuv and OpenSSL, as conda's does, has their headers beside its own.
  return { npm_config_nodedir: prefix, ...(!has("uv.h") && { CPATH: path.join(prefix, "include") }) };
}
