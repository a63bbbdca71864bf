// Real commits as test cases for `impact`. A row is {split, commit, modified}, with `touch` or `isFeature`.
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { pathToFileURL } from "node:url";
import { build } from "esbuild";
import { projectRoot } from "../lib/project.mjs";
import { makeTemporaryFolder } from "../lib/sandbox.mjs";

const SOURCE = /\.([cm]?[jt]sx?|vue|svelte|py|go|rs|java|kt|rb|php|cs|swift|c|h|cc|cpp|sql|prisma)$/;

const FEATURE = /^(feat|add(ed)? |✨)/i;

export function git(repository, ...args) {
  const env = { ...process.env, GIT_NO_LAZY_FETCH: "1" };
  return execFileSync("git", ["-C", repository, ...args], { encoding: "utf8", env, maxBuffer: 1 << 30 }).trimEnd();
}

export function readRows(file, split) {
  const lines = fs.readFileSync(file, "utf8").split("\n").filter(Boolean);
  return lines.map((line) => JSON.parse(line)).filter((row) => split === "all" || row.split === split);
}

/** The latest commits that modified a file, each with the paths that it modified. */
export function modifyingCommits(repository, count) {
  const options = ["-z", "--min-parents=1", "--max-parents=1", "--no-renames", "--name-only", "--diff-filter=M"];
  const records = git(repository, "log", ...options, `-n${count}`, "--format=%x01%H %s", "HEAD").split("\x01");
  return records.slice(1).map((record) => {
    const [header, ...paths] = record.split(/\0\n?/).filter(Boolean);
    return { commit: header.split(" ", 1)[0], subject: header.slice(header.indexOf(" ") + 1), paths };
  });
}

/** As good as random, but the same every time. */
export function pickOne(paths, commit) {
  return paths[createHash("sha256").update(commit).digest().readUInt32BE() % paths.length];
}

/**
 * The newest commits that modified 3 to 15 source files: first the `score` rows, then older ones to `tune` on. With
 * `features`, only those whose subject says that they add something.
 */
export function sampleRows(repository, { score, tune, features }) {
  return modifyingCommits(repository, (score + tune) * 30)
    .map(({ paths, ...rest }) => ({ ...rest, modified: paths.filter((name) => SOURCE.test(name)) }))
    .filter(
      ({ modified, subject }) => modified.length >= 3 && modified.length <= 15 && (!features || FEATURE.test(subject)),
    )
    .slice(0, score + tune)
    .map(({ commit, modified }, at) => ({
      split: at < score ? "score" : "tune",
      commit,
      ...(features ? { isFeature: true } : { touch: pickOne(modified, commit) }),
      modified,
    }));
}

/** A feature is asked for in one line, as a user would. */
export function questionOf(repository, row) {
  const format = `--format=%P%n${row.isFeature ? "%s" : "%B"}`;
  const [parent, ...message] = git(repository, "log", "-1", format, row.commit).split("\n");
  return { parent, text: message.join("\n") };
}

export function scratchFolder() {
  const folder = makeTemporaryFolder();
  process.on("exit", () => fs.rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** Loads modules of src/ that the library does not export. */
export async function loadInternals(...modules) {
  const outfile = path.join(scratchFolder(), "internals.mjs");
  const contents = modules.map((name) => `export * from "./src/${name}.ts";`).join("\n");
  const from = JSON.stringify(path.join(projectRoot, "package.json"));
  await build({
    stdin: { contents, resolveDir: projectRoot },
    outfile,
    bundle: true,
    format: "esm",
    platform: "node",
    mainFields: ["module", "main"],
    define: { MFC_VERSION: '"source"', "import.meta.url": from },
    banner: { js: `import { createRequire as __require_ } from "node:module"; const require = __require_(${from});` },
  });
  return import(pathToFileURL(outfile).href);
}
