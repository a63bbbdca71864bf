// Builds dist/: the library, the program and the type declarations.
import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { build } from "esbuild";
import { requireOnce } from "./packaging/bundle-plugins.mjs";
import { writeManPages } from "./packaging/man-page.mjs";
import { inProject, projectRoot } from "./lib/project.mjs";

const manifest = JSON.parse(fs.readFileSync(inProject("package.json"), "utf8"));
const stampFile = inProject("dist/.sources");
/** Node's loader of ES modules alone would add a quarter to a bare start. */
const COMMON_JS = { format: "cjs", outExtension: { ".js": ".cjs" }, banner: {}, plugins: [requireOnce] };
/** One script, whose bytecode can be cached. Its lazy parts are still not run until they are used. */
const PROGRAM = {
  ...COMMON_JS,
  banner: { js: `"use strict"; const __url_ = require("node:url").pathToFileURL(__filename).href;` },
  define: { "import.meta.url": "__url_" },
  supported: { "dynamic-import": false },
  minifyWhitespace: true,
  lineLimit: 200,
  legalComments: "none",
};
const PAGE = {
  platform: "browser",
  target: "es2022",
  banner: {},
  minify: true,
  jsx: "automatic",
  jsxImportSource: "preact",
};

function sourcesHash() {
  const sources = fs.readdirSync(inProject("src"), { recursive: true }).filter((name) => /\.\w+$/.test(name));
  const files = [
    ...sources.map((name) => `src/${name}`).toSorted(),
    "package.json",
    "tsconfig.json",
    "scripts/build.mjs",
    "scripts/packaging/bundle-plugins.mjs",
  ];
  const hash = createHash("sha256");
  for (const file of [...files, "package-lock.json"]) {
    if (fs.existsSync(inProject(file))) hash.update(file).update(fs.readFileSync(inProject(file)));
  }
  return hash.digest("hex");
}

/** Small dependencies are bundled, which more than halves the start-up. Native and heavy ones load when used. */
async function bundle(entryPoints, options) {
  const { metafile } = await build({
    absWorkingDir: projectRoot,
    entryPoints,
    outdir: "dist",
    bundle: true,
    format: "esm",
    platform: "node",
    target: "node20",
    mainFields: ["module", "main"],
    external: ["@anthropic-ai/sdk", "@modelcontextprotocol/server", "ts-morph", "undici"],
    banner: {
      js: `import { createRequire as __require_ } from "node:module"; const require = __require_(import.meta.url);`,
    },
    metafile: true,
    logLevel: "warning",
    ...options,
    define: { MFC_VERSION: JSON.stringify(manifest.version), ...options?.define },
  });
  return Object.keys(metafile.inputs);
}

/** The licences of bundled packages must travel with them. */
function writeNotices(inputs) {
  const folders = new Set(inputs.flatMap((input) => /^[^:]*node_modules\/(@[^/]+\/)?[^/]+/.exec(input)?.[0] ?? []));
  const notices = [...folders]
    .toSorted((a, b) => a.localeCompare(b))
    .map((folder) => {
      const licence = fs.readdirSync(inProject(folder)).find((name) => /^licen[cs]e/i.test(name));
      const { name, version, license } = JSON.parse(fs.readFileSync(inProject(folder, "package.json"), "utf8"));
      return `${name} ${version}\n\n${licence ? fs.readFileSync(inProject(folder, licence), "utf8") : license}`;
    });
  fs.writeFileSync(inProject("dist/THIRD-PARTY-NOTICES.txt"), notices.join(`\n${"-".repeat(80)}\n`));
}

function writeDeclarations() {
  const tsc = path.join(inProject("node_modules/.bin"), "tsc");
  if (spawnSync(tsc, ["--noCheck"], { cwd: projectRoot, stdio: ["ignore", 2, 2] }).status !== 0) process.exit(1);
}

const hash = sourcesHash();
if (!fs.existsSync(stampFile) || fs.readFileSync(stampFile, "utf8") !== hash) {
  fs.rmSync(inProject("dist"), { recursive: true, force: true });
  const inputs = await Promise.all([
    // Split, so that YAML, Markdown and MCP are not even parsed until they are used.
    bundle({ index: "src/index.ts", "serve-worker": "src/server/worker.ts" }, { splitting: true }),
    bundle({ program: "src/cli/main.ts" }, PROGRAM),
    bundle({ "analysis-worker": "src/analysis/worker.ts" }),
    bundle({ "warm-compiler": "src/analysis/warm/main.ts" }),
    bundle({ "page/main": "src/server/page/main.tsx" }, PAGE),
    bundle({ guard: "src/cli/guard.ts" }, COMMON_JS),
    bundle({ cli: "src/cli/bin.cts" }, { ...COMMON_JS, external: ["./guard.cjs"] }),
  ]);
  fs.chmodSync(inProject("dist/cli.cjs"), 0o755);
  for (const name of ["index.html", "icon.svg"])
    fs.copyFileSync(inProject("src/server/page", name), inProject("dist/page", name));
  writeNotices(inputs.flat());
  writeDeclarations();
  fs.writeFileSync(stampFile, hash);
}
writeManPages();
