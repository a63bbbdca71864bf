import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { inProject } from "../../scripts/lib/project.mjs";
import { test } from "../support/suite.js";

/** What each part of src may import, besides itself and the `SHARED` parts. `base` imports nothing. */
const MAY_IMPORT = {
  base: [],
  model: [],
  system: [],
  formats: [],
  plan: [],
  git: ["system"],
  store: ["system"],
  "agent-clients": ["system"],
  guard: ["agent-clients", "formats", "git", "store", "system"],
  analysis: ["plan", "system"],
  workspace: ["system", "formats", "git", "store"],
  merge: ["workspace", "system", "formats", "plan", "git", "store"],
  checks: ["workspace", "analysis", "system", "formats", "git", "store"],
  engine: ["merge", "checks", "workspace", "agent-clients", "analysis", "system", "formats", "plan", "git", "store"],
  agent: ["engine", "formats", "plan", "store", "system"],
  worktrees: [
    "merge",
    "guard",
    "agent-clients",
    "engine",
    "checks",
    "workspace",
    "system",
    "formats",
    "plan",
    "git",
    "store",
  ],
  operations: [
    "agent-clients",
    "guard",
    "agent",
    "worktrees",
    "engine",
    "checks",
    "workspace",
    "analysis",
    "system",
    "formats",
    "plan",
    "git",
    "store",
  ],
  api: ["operations", "worktrees", "agent", "engine", "system", "formats", "plan", "git", "store"],
  index: ["api", "operations", "engine", "formats", "plan"],
  mcp: ["index"],
  server: ["formats", "git", "index", "system"],
  cli: ["api", "agent-clients", "guard", "index", "mcp", "server", "system"],
};
const SHARED = ["base", "model"];
const SOLE_USER = {
  "node:child_process": "system",
  "fs-native-extensions": "system",
  nodegit: "git",
  "nodegit/build/Release/nodegit.node": "git",
  lowdb: "store",
  yargs: "cli",
  "yargs-parser": "cli",
  yaml: "formats",
  "markdown-it": "formats",
  "@anthropic-ai/sdk": "agent",
  undici: "agent",
  "@modelcontextprotocol/server": "mcp",
  "@modelcontextprotocol/server/stdio": "mcp",
  "ts-morph": "analysis",
  fastify: "server",
  ws: "server",
};
const PURE = ["base", "model", "formats", "plan"];
const MOST_FILES_IN_A_FOLDER = 25;
const IMPORT = /(?:^import |^(?:import|export|\}) (?:.*? )?from |\b(?:import|require)\(|\.url\)\()"([^"]+)"/gm;

const moduleOf = (file) => file.replace(/\.c?[jt]sx?$/, "");
const resolve = (file, name) => moduleOf(path.join(path.dirname(file), name));
const partOf = (file) => moduleOf(file).split("/")[0];
const sources = fs
  .readdirSync(inProject("src"), { recursive: true })
  .filter((file) => /\.(ts|tsx|cts)$/.test(file))
  .map((file) => {
    const text = fs.readFileSync(inProject("src", file), "utf8");
    const imports = Array.from(text.matchAll(IMPORT), (match) => match[1]);
    return { file, part: partOf(file), text, imports };
  });
const offences = (isWrong) =>
  sources.flatMap((source) =>
    source.imports.filter((name) => isWrong(source, name)).map((name) => `${source.file} → ${name}`),
  );

test("imports point one way", () => {
  assert.ok(
    sources.some(({ imports }) => imports.includes("nodegit")),
    "the scan finds imports",
  );
  const allowed = (part) => [part, ...(part === "base" ? [] : SHARED), ...MAY_IMPORT[part]];
  const isWrong = ({ file, part }, name) =>
    name.startsWith(".") && !allowed(part).includes(partOf(resolve(file, name)));
  assert.deepEqual(offences(isWrong), []);
});

/** At least one cycle from each group of modules that import each other. */
function findCycles(graph) {
  const cycles = [];
  const visited = new Set();
  const visit = (module, trail) => {
    if (trail.includes(module)) cycles.push([...trail.slice(trail.indexOf(module)), module].join(" → "));
    if (visited.has(module)) return;
    visited.add(module);
    for (const next of new Set(graph.get(module))) visit(next, [...trail, module]);
  };
  for (const module of graph.keys()) visit(module, []);
  return cycles;
}

test("no imports form a cycle, not even imports of types", () => {
  assert.deepEqual(findCycles(new Map(Object.entries({ a: ["b", "c"], b: ["c"], c: ["b"] }))), ["b → c → b"]);
  const targetsOf = ({ file, imports }) => imports.flatMap((name) => (name.startsWith(".") ? resolve(file, name) : []));
  assert.deepEqual(findCycles(new Map(sources.map((source) => [moduleOf(source.file), targetsOf(source)]))), []);
});

test("the agent reaches the engine through its one entry", () => {
  const isWrong = ({ file, part }, name) => part === "agent" && /^engine\/(?!index$)/.test(resolve(file, name));
  assert.deepEqual(offences(isWrong), []);
});

test("no folder is too full to scan, or named build, which many tools skip", () => {
  const faultsIn = (folder) => {
    const entries = fs.readdirSync(inProject(folder), { withFileTypes: true });
    const count = entries.filter((entry) => entry.isFile()).length;
    return [
      ...(count > MOST_FILES_IN_A_FOLDER ? [`${folder} has ${count} files`] : []),
      ...(path.basename(folder) === "build" ? [`${folder} is named build`] : []),
      ...entries.flatMap((entry) => (entry.isDirectory() ? faultsIn(`${folder}/${entry.name}`) : [])),
    ];
  };
  assert.deepEqual(["src", "test", "scripts"].flatMap(faultsIn), []);
});

test("each outside dependency has one user", () => {
  assert.deepEqual(
    offences(({ part }, name) => (SOLE_USER[name] ?? part) !== part),
    [],
  );
});

test("the pure parts do no I/O", () => {
  assert.deepEqual(
    offences(({ part }, name) => PURE.includes(part) && /^node:(fs|os|net|http)/.test(name)),
    [],
  );
});

test("the library never prints, exits or changes the environment", () => {
  const forbidden = /process\.(stdout|stderr|exit|chdir)|process\.env\S* = |console\./;
  const isProgram = ({ part, file }) => part === "cli" || file === "analysis/warm/main.ts";
  assert.deepEqual(
    sources.filter((source) => !isProgram(source) && forbidden.test(source.text)).map(({ file }) => file),
    [],
  );
});

test.run();
