import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { createRequire } from "node:module";
import { pathToFileURL } from "node:url";
import { buildSync } from "esbuild";
import fc from "fast-check";
import { inProject } from "../../scripts/lib/project.mjs";
import { makeRepo, outerEnvironment, scratchFolder, SIMPLE, test } from "../support/repo.js";

test("cached bytecode is used, and one that is damaged or not private costs nothing but time", () => {
  const [repo, cache] = [makeRepo(), scratchFolder()];
  const folder = path.join(cache, "mfc/compiled");
  const logs = () => assert.equal(repo.mfc(["log", "--json"], { env: { XDG_CACHE_HOME: cache } }).stdout, "[]\n");
  for (let run = 0; run < 3; run += 1) logs();
  const file = path.join(folder, fs.readdirSync(folder)[0]);
  const sound = fs.readFileSync(file);
  logs();
  assert.ok(fs.readFileSync(file).equals(sound), "a sound cache is not written again");

  for (const damaged of [Buffer.from(sound).fill(7, 1000, 200_000), sound.subarray(0, 5000), Buffer.of()]) {
    fs.writeFileSync(file, damaged);
    logs();
    assert.ok(!fs.readFileSync(file).equals(damaged), "a damaged cache is replaced");
  }
  fs.rmSync(file);
  fs.chmodSync(folder, 0o777);
  logs();
  assert.deepEqual(fs.readdirSync(folder), []);
});

test("checks get the user's own SSL_CERT_FILE, or none", () => {
  const repo = makeRepo();
  const args = ["apply", "-", "--json", "--dry-run", "--check", 'echo "${SSL_CERT_FILE-none}"'];
  const seen = (env) => repo.mfc(args, { input: SIMPLE, env }).json.checks[0].output;
  assert.deepEqual([seen({}), seen({ SSL_CERT_FILE: "/my/certificates" })], ["none\n", "/my/certificates\n"]);
});

function loadParsers() {
  const outfile = path.join(scratchFolder(), "parsers.cjs");
  const contents = ["arguments", "command-list", "simple-arguments"]
    .map((name) => `export * from "./${name}.js";`)
    .join("");
  buildSync({
    stdin: { contents, resolveDir: inProject("src/cli") },
    outfile,
    bundle: true,
    platform: "node",
    mainFields: ["module", "main"],
    external: ["../../mcp/serve.js", "../../server/serve.js", "@anthropic-ai/sdk", "ts-morph"],
    define: { MFC_VERSION: '"0"', "import.meta.url": JSON.stringify(pathToFileURL(inProject("dist/cli.cjs"))) },
  });
  return createRequire(import.meta.url)(outfile);
}

test("a command line means the same to yargs's parser alone as to all of yargs", async () => {
  const { COMMANDS, protectValues, parseSimpleArguments, parseWithYargs } = loadParsers();
  const odd = [
    "",
    "-",
    "--",
    "-1",
    "- a",
    "help",
    "true",
    "false",
    '"a"',
    "'a' b",
    "a=b",
    "a\nb",
    "1e3",
    "0x10",
    "log",
  ];
  const value = fc.oneof(
    fc.constantFrom("a", "b.txt", "007", "merge", "failed", "install", "run", "pre-commit", "zsh"),
    fc.constantFrom(...odd),
  );
  const linesOf = ({ name, options }) => {
    const flag = fc.constantFrom(
      "-C",
      "-m",
      "-n",
      ...["json", "repo", ...Object.keys(options ?? {})].map((key) => `--${key}`),
    );
    const part = fc.oneof(
      value,
      flag,
      fc.tuple(flag, value),
      fc.tuple(flag, value).map((pair) => pair.join("=")),
    );
    return fc.tuple(fc.array(part, { maxLength: 1 }), fc.constant(name), fc.array(part, { maxLength: 4 }));
  };
  const meaning = ({ command: { name, operands, options }, args }) => {
    const keys = ["--", "repo", "json", ...Object.keys({ ...operands, ...options })];
    const camelCase = keys.map((key) => key.replace(/(?<=\w)-(.)/g, (_, letter) => letter.toUpperCase()));
    return [name, [...keys, ...camelCase].map((key) => [key, args[key]])];
  };
  const parseSimply = (words) => {
    try {
      return parseSimpleArguments(words, COMMANDS);
    } catch {
      return undefined;
    }
  };
  const sampling = {
    seed: Number(outerEnvironment.MFC_TEST_SEED ?? 1),
    numRuns: Number(outerEnvironment.MFC_TEST_CASES ?? 1000),
  };
  const compared = new Set();
  for (const line of fc.sample(fc.oneof(...COMMANDS.map(linesOf)), sampling)) {
    const words = protectValues(line.flat(2));
    const simple = parseSimply(words);
    if (!simple) continue;
    const full = await parseWithYargs(words, () => {}).catch((error) =>
      assert.fail(`${JSON.stringify(words)}: ${error}`),
    );
    assert.deepEqual([words, meaning(simple)], [words, full && meaning(full)]);
    compared.add(simple.command.name);
  }
  assert.ok(compared.size > COMMANDS.length / 2, "ordinary lines need only the parser");
  assert.ok(parseSimply(["--repo=.", "apply", "-", "--json", "--dry-run", "--check=true"]));
});

test.run();
