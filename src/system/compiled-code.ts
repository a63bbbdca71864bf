import { isAscii } from "node:buffer";
import fs from "node:fs";
import path from "node:path";
import vm from "node:vm";
import { crc32 } from "node:zlib";
import { bestEffort, removeOlder, replaceFile } from "./plain-files.js";
import { isPrivateFolder, makePrivateFolder, userCache } from "./user-cache.js";
import Module, { createRequire } from "node:module";

// Loads a large CommonJS file with the bytecode of earlier runs, which spares V8 most of its parsing.
// A cache that is missing, damaged or read-only costs time and nothing else.

/** V8 compiles a function when it first runs, so the first few runs each add what they used. */
const MOST_SAVES = 3;
const KEPT_MS = 30 * 86_400_000;

interface Header {
  /**
   * mfc checks the source and the bytecode itself, because V8 compares only the source's length, and does not verify
   * its own data at all.
   */
  identity: string;
  checksum: number;
  saves: number;
}

type Wrapper = (exports: unknown, require: NodeJS.Require, module: Module, file: string, folder: string) => void;

const unsaved: (() => void)[] = [];

/** Like `require`, and shared with it. Each `use` has bytecode of its own, so that none loads what only another needs. */
export function requireCompiled(given: string, use: string): unknown {
  const file = fs.realpathSync.native(given);
  const require = createRequire(file);
  const folder = userCache(process.env);
  if (require.cache[file] || folder === undefined) return require(file);

  const { size, mtimeMs, ctimeMs } = fs.statSync(file);
  const identity = [file, size, mtimeMs, ctimeMs, process.version, process.arch].join();
  const cache = path.join(folder, "compiled", `${use}-${crc32(file + process.version).toString(36)}`);
  const saved = bestEffort(() => read(cache, identity));
  const script = new vm.Script(wrapped(file), { filename: file, cachedData: saved?.code });
  const saves = saved && !script.cachedDataRejected ? saved.saves : 0;
  if (saves < MOST_SAVES) unsaved.push(() => write(cache, { identity, saves: saves + 1 }, script));

  const module = Object.assign(new Module(file), { filename: file, loaded: true });
  (script.runInThisContext() as Wrapper)(module.exports, require, module, file, path.dirname(file));
  require.cache[file] = module;
  return module.exports;
}

function wrapped(file: string): string {
  const head = "(function (exports, require, module, __filename, __dirname) {";
  const bytes = Buffer.concat([Buffer.from(head), fs.readFileSync(file), Buffer.from("\n})")]);
  return bytes.toString(isAscii(bytes) ? "latin1" : "utf8");
}

/** Call this after the work, when the most has been compiled. */
export function saveCompiledCode(): void {
  for (const save of unsaved.splice(0)) bestEffort(save);
}

function read(cache: string, identity: string): { code: Buffer; saves: number } | undefined {
  if (!isPrivateFolder(path.dirname(cache))) return undefined;
  const bytes = fs.readFileSync(cache);
  const end = bytes.lastIndexOf("\n");
  const [code, header] = [bytes.subarray(0, end), JSON.parse(bytes.toString("utf8", end)) as Header];
  return header.identity === identity && header.checksum === crc32(code) ? { code, saves: header.saves } : undefined;
}

function write(cache: string, header: Omit<Header, "checksum">, script: vm.Script): void {
  const folder = path.dirname(cache);
  if (!makePrivateFolder(folder)) return;
  removeOlder(folder, KEPT_MS);
  const code = script.createCachedData();
  const trailer = Buffer.from(`\n${JSON.stringify({ ...header, checksum: crc32(code) } satisfies Header)}`);
  replaceFile(cache, Buffer.concat([code, trailer]), { mode: 0o600 });
}
