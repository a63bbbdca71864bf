// Two sides change files at random. Whatever mfc then resolves must hold all that both did, and nothing else.
import assert from "node:assert/strict";
import vm from "node:vm";
import fc from "fast-check";
import { parse as parseToml } from "smol-toml";
import { parse as parseYaml } from "yaml";
import { outerEnvironment, test } from "../support/repo.js";
import { diverged, filesIn, land, landed } from "./scene.js";

const each = (items, write, between = "") => items.map(write).join(between);

/** A file is a list of members, each with a name and a list of words. Every word is used once. */
const FORMATS = {
  js: {
    write: (all) =>
      each(all, ({ name, words }) => `function ${name}() {\n${each(words, (w) => `  ${w}();\n`)}}\n`, "\n"),
    parse: (text) => new vm.Script(`{"use strict"; ${text.replaceAll(/^function (\w+)/gm, "let $1 = function")}}`),
  },
  py: {
    write: (all) =>
      each(all, ({ name, words }) => `def ${name}():\n${each(words, (w) => `    ${w}()\n`)}    pass\n`, "\n\n"),
  },
  go: {
    write: (all) =>
      `package p\n${each(all, ({ name, words }) => `\ntype ${name} struct {\n${each(words, (w) => `\t${w} int\n`)}}\n`)}`,
  },
  rs: {
    write: (all) =>
      each(all, ({ name, words }) => `#[test]\nfn ${name}() {\n${each(words, (w) => `    ${w}();\n`)}}\n`, "\n"),
  },
  json: {
    write: (all) =>
      JSON.stringify(
        Object.fromEntries(all.map(({ name, words }) => [name, Object.fromEntries(words.map((w) => [w, 1]))])),
        null,
        2,
      ),
    parse: JSON.parse,
  },
  yml: {
    write: (all) => each(all, ({ name, words }) => `${name}:\n${each(words, (w) => `  ${w}: 1\n`)}`),
    parse: parseYaml,
  },
  toml: {
    write: (all) => each(all, ({ name, words }) => `[${name}]\n${each(words, (w) => `${w} = 1\n`)}`, "\n"),
    parse: parseToml,
  },
  md: { write: (all) => each(all, ({ name, words }) => `- ${name}\n${each(words, (w) => `  - ${w}\n`)}`) },
  txt: { write: (all) => each(all, ({ name, words }) => `${name}\n${each(words, (w) => `  ${w}\n`)}`) },
};

const STEPS = {
  addMember: (all, at, _, word) => all.splice(at % (all.length + 1), 0, { name: `m_${word}`, words: [`w_${word}`] }),
  removeMember: (all, at) => all.length > 1 && all.splice(at % all.length, 1),
  moveMember: (all, at, to) => all.splice(to % all.length, 0, ...all.splice(at % all.length, 1)),
  addWord: (all, at, to, word) => all[at % all.length].words.splice(to, 0, `w_${word}`),
  removeWord: (all, at, to) => all[at % all.length].words.splice(to, 1),
  editWord({ length, ...all }, at, to, word) {
    const { words } = all[at % length];
    if (words[to]) words[to] += word.slice(0, 2);
  },
};

const step = fc.tuple(fc.constantFrom("addMember", "addWord", "editWord", ...Object.keys(STEPS)), fc.nat(2), fc.nat(2));
const steps = fc.array(step, { minLength: 1, maxLength: 3 });
const scene = fc.record({
  format: fc.constantFrom(...Object.keys(FORMATS)),
  ours: steps,
  theirs: steps,
  isWindows: fc.boolean(),
});

function versionsFor({ format, ours, theirs, isWindows }) {
  const after = (list, side) => {
    const all = ["first", "second"].map((name) => ({
      name: `m_${name}`,
      words: [`w_${name}_apple`, `w_${name}_melon`],
    }));
    for (const [count, [kind, at, to]] of list.entries()) STEPS[kind](all, at, to, `${side}${count}${side.repeat(6)}`);
    return FORMATS[format].write(all).replaceAll("\n", isWindows ? "\r\n" : "\n");
  };
  return { base: after([]), ours: after(ours, "o"), theirs: after(theirs, "t") };
}

/** Each name and word, with the name of the member that it is in. */
function ownersIn(text) {
  let owner;
  return (text.match(/\b[mw]_\w+/g) ?? []).map((word) => [word, word.startsWith("m_") ? (owner = word) : owner]);
}

function assertKeepsBothSides(file, sides, result) {
  const [base, ours, theirs] = [sides.base, sides.ours, sides.theirs].map((text) => new Map(ownersIn(text)));
  const isWanted = (word) => !base.has(word) || (ours.has(word) && theirs.has(word));
  const wanted = [...new Map([...ours, ...theirs])].filter(([word]) => isWanted(word));
  const story = JSON.stringify({ file, ...sides, result }, null, 2);
  const sorted = (owners) => owners.map(String).toSorted((a, b) => a.localeCompare(b));
  assert.deepEqual(sorted(ownersIn(result)), sorted(wanted), story);
  assert.equal(sides.base.includes("\r") ? /(?<!\r)\n/.test(result) : result.includes("\r"), false, story);
  assert.equal(result.endsWith("\n") || result === "", sides.base.endsWith("\n"), story);
  assert.doesNotThrow(() => FORMATS[file.split(".")[1]].parse?.(result), story);
}

async function mergeAtRandom(numRuns) {
  const scenes = fc.sample(scene, { seed: Number(outerEnvironment.MFC_TEST_SEED ?? 1), numRuns });
  const files = Object.fromEntries(scenes.map((one, at) => [`${at}.${one.format}`, versionsFor(one)]));
  const repo = diverged(files);
  const refused = filesIn((await land(repo)).error);
  repo.write({ ".mfcrc": '{"resolve": false}' });
  const resolved = filesIn((await land(repo)).error).filter((file) => !refused.includes(file));
  assert.ok(resolved.length > numRuns / 10 && refused.length > numRuns / 10, "both outcomes are common");

  const rest = diverged(Object.fromEntries(resolved.map((file) => [file, files[file]])));
  await landed(rest);
  for (const file of resolved) assertKeepsBothSides(file, files[file], rest.read(file));
}

test.slow("no line that either side added is lost or misplaced, and none that either removed returns", () =>
  mergeAtRandom(Number(outerEnvironment.MFC_TEST_CASES ?? 600)),
);

test.run();
