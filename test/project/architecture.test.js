import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { inProject } from "../../scripts/lib/project.mjs";
import { test } from "../support/suite.js";

/** What each part of src may import, besides itself and `model`. */
const MAY_IMPORT = {
  model: [],
  system: [],
  formats: [],
  plan: [],
  git: ["system"],
  store: ["system"],
  analysis: ["plan", "system"],
  engine: ["analysis", "system", "formats", "plan", "git", "store"],
  agent: ["engine", "formats", "plan", "store", "system"],
  api: ["agent", "engine", "system", "formats", "plan", "git", "store"],
  index: ["api", "engine", "formats", "plan"],
  guard: ["formats", "git", "store", "system"],
  mcp: ["index"],
  server: ["index", "system"],
  cli: ["guard", "index", "mcp", "server"],
};
const SOLE_USER = {
  "node:child_process": "system",
  "fs-native-extensions": "system",
  nodegit: "git",
  "nodegit/build/Release/nodegit.node": "git",
  lowdb: "store",
  yargs: "cli",
  yaml: "formats",
  "markdown-it": "formats",
  "@anthropic-ai/sdk": "agent",
  "@modelcontextprotocol/server": "mcp",
  "@modelcontextprotocol/server/stdio": "mcp",
  "ts-morph": "analysis",
  fastify: "server",
  ws: "server",
};
const PURE = ["model", "formats", "plan"];

const partOf = (file) => file.split("/")[0].replace(/\.[jt]s$/, "");
const sources = fs
  .readdirSync(inProject("src"), { recursive: true })
  .filter((file) => file.endsWith(".ts"))
  .map((file) => {
    const text = fs.readFileSync(inProject("src", file), "utf8");
    const imports = [...text.matchAll(/(?:^(?:import|export|\}) .*?from |import\(|\.url\)\()"([^"]+)"/gm)].map(
      (match) => match[1],
    );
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
  const isWrong = ({ file, part }, name) =>
    name.startsWith(".") && ![part, "model", ...MAY_IMPORT[part]].includes(partOf(path.join(path.dirname(file), name)));
  assert.deepEqual(offences(isWrong), []);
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
  assert.deepEqual(
    sources.filter(({ part, text }) => part !== "cli" && forbidden.test(text)).map(({ file }) => file),
    [],
  );
});

test.run();
