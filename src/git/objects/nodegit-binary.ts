import { channel } from "node:diagnostics_channel";
import { createRequire } from "node:module";
import path from "node:path";
import { fileURLToPath } from "node:url";
import type { NativeApi } from "nodegit";
import { shellWords } from "../../base/text.js";
import { bestEffort } from "../../system/plain-files.js";
import { homeFolder, isPrivateFolder } from "../../system/user-cache.js";

/** The release that package.json pins, and whose calls nodegit.d.ts describes. */
const RELEASE = "0.28.0-alpha.36";

/** Where scripts/packaging/nodegit-binary.mjs keeps what it has compiled. */
function compiledBinary(): string | undefined {
  const cache = process.env["XDG_CACHE_HOME"] || path.join(homeFolder() ?? "", ".cache");
  const name = `nodegit-${RELEASE}-abi${process.versions.modules}-${process.platform}-${process.arch}`;
  const folder = path.join(cache, "mfc-build", name);
  const isTrusted = path.isAbsolute(folder) && bestEffort(() => isPrivateFolder(folder));
  return isTrusted ? bestEffort(() => createRequire(import.meta.url).resolve(`${folder}/nodegit.node`)) : undefined;
}

/**
 * Loads only the native module. The package's entry point takes three times as long, because it wraps a thousand calls
 * that mfc never makes.
 */
export function loadNodegit(): NativeApi {
  // The command line listens here, to make the load faster; see cli/skip-certificates.ts.
  const listeners = channel("mfc:nodegit-load");
  listeners.publish("start");
  try {
    return createRequire(import.meta.url)("nodegit/build/Release/nodegit.node") as NativeApi;
  } catch (error) {
    // npm drops the package where its own script cannot compile it, and a binary serves only one major release of Node.
    const compiled = compiledBinary();
    if (compiled === undefined) throw error;
    return createRequire(import.meta.url)(compiled) as NativeApi;
  } finally {
    listeners.publish("end");
  }
}

export function howToGetNodegit(): string {
  const command = shellWords(["node", fileURLToPath(new URL("../scripts/get-nodegit.mjs", import.meta.url))]);
  return `nodegit is optional. \`${command}\` compiles it, in minutes, with a C++ compiler, make, Python 3 and a Node before 26.`;
}
