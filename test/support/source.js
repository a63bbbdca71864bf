// Node cannot load TypeScript, so source-exports.js is bundled, once for each run of the tests.
import fs from "node:fs";
import path from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { home, sharedFolder } from "./repo.js";

const bundle = path.join(sharedFolder ?? home, "source.mjs");

if (!fs.existsSync(bundle)) {
  const { build } = await import("esbuild");
  // Another test file may be building it too, or already reading it.
  const partial = `${bundle}.${process.pid}`;
  await build({
    entryPoints: [fileURLToPath(new URL("./source-exports.js", import.meta.url))],
    outfile: partial,
    bundle: true,
    format: "esm",
    platform: "node",
    target: "node20",
    mainFields: ["module", "main"],
    banner: { js: 'import { createRequire } from "node:module"; const require = createRequire(import.meta.url);' },
  });
  fs.renameSync(partial, bundle);
}

export const source = await import(pathToFileURL(bundle));
