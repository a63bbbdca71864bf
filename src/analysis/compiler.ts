import fs from "node:fs";
import { createRequire } from "node:module";
import path from "node:path";
import type * as TsMorph from "ts-morph";
import { requireCompiled } from "../system/compiled-code.js";
import type { FileView } from "./file-view.js";

export type TypeScript = typeof TsMorph.ts;

/** A TypeScript compiler, and its library files. */
export interface Compiler {
  ts: TypeScript;
  libFolder: string;
  /** The text of each library file by its path, if the files are not on the disk. */
  libs?: Map<string, string>;
  /** Values for the options that a tsconfig leaves out, if this compiler's defaults differ from the project's. */
  defaults?: TsMorph.ts.CompilerOptions;
  /** The project's own `tsc`, if its API cannot be used. `ts` then only works out which projects `tsc` must check. */
  tsc?: { script: string; version: string; nodeOptions?: string[] };
}

const require = createRequire(import.meta.url);
let libs: Map<string, string> | undefined;

/** The size and times of each loaded compiler's file, so that the warm compiler notices an upgrade. */
const stamps = new Map<string, string>();

function loadCompiler(folder: string): TypeScript {
  const file = fs.realpathSync(`${folder}/typescript.js`);
  const { size, mtimeMs, ctimeMs } = fs.statSync(file);
  const stamp = [size, mtimeMs, ctimeMs].join();
  if ((stamps.get(file) ?? stamp) !== stamp) delete require.cache[file];
  stamps.set(file, stamp);
  return requireCompiled(file, "typescript") as TypeScript;
}

/** The part of ts-morph that holds its compiler. */
function loadCommon(): { ts: TypeScript; getLibFiles(): { fileName: string; text: string }[] } {
  const main = createRequire(require.resolve("ts-morph")).resolve("@ts-morph/common");
  loadCompiler(path.dirname(main));
  return require(main) as ReturnType<typeof loadCommon>;
}

export function loadTsMorph(): typeof TsMorph {
  loadCommon();
  return require("ts-morph") as typeof TsMorph;
}

export function bundledCompiler(): Compiler {
  const common = loadCommon();
  const libFolder = "/mfc/typescript/lib";
  libs ??= new Map(common.getLibFiles().map(({ fileName, text }) => [`${libFolder}/${fileName}`, text]));
  return { ts: common.ts, libFolder, libs };
}

/** Turns off what TypeScript 6 made stricter, for a project that does not use that version. */
const DEFAULTS_BEFORE_6 = {
  strict: false,
  types: ["*"],
  noUncheckedSideEffectImports: false,
  ignoreDeprecations: "6.0",
};

/** The project's own TypeScript if it is installed and has an API (5 and 6), so that errors match its `tsc`. */
export function compilerFor(view: FileView, folder: string): Compiler {
  for (let at = folder; at.length >= view.root.length; at = path.dirname(at)) {
    const manifest = path.join(at, "node_modules/typescript/package.json");
    const version = /"version":\s*"([^"]+)/.exec(view.readFile(manifest) ?? "")?.[1] ?? "";
    const major = Number.parseInt(version, 10);
    const script = view.realpath(path.join(manifest, "../bin/tsc"));
    const libFolder = view.realpath(path.join(manifest, "../lib"));
    // Never run a compiler that the plan itself could have written.
    const isInstalled = (file: string): boolean =>
      view.isBorrowed(manifest) && !view.isOwn(file) && view.fileExists(file);
    if ((major === 5 || major === 6) && isInstalled(`${libFolder}/typescript.js`))
      return { ts: loadCompiler(libFolder), libFolder };
    if (major >= 7 && isInstalled(script)) return { ...bundledCompiler(), tsc: { script, version } };
    if (major >= 6) return bundledCompiler();
    if (major > 0 || at === "/") break;
  }
  return { ...bundledCompiler(), defaults: DEFAULTS_BEFORE_6 };
}
