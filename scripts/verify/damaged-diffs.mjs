// Damages a repository's real diffs as models do, and counts what mfc and `git apply --recount` make of them.
//   node scripts/verify/damaged-diffs.mjs REPOSITORY [--commits 200] [--verbose]
import { isUtf8 } from "node:buffer";
import path from "node:path";
import { parseArgs } from "node:util";
import { openRepository } from "git-mfc";
import { asDiff, borrow, gitBytes, lastCommits } from "./history.mjs";
import { isolateEnvironment } from "../lib/sandbox.mjs";

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { commits: { type: "string", default: "200" }, verbose: { type: "boolean" } },
});
if (positionals.length !== 1) {
  console.error("Usage: node scripts/verify/damaged-diffs.mjs REPOSITORY [--commits N] [--verbose]");
  process.exit(2);
}

let seed = 1;
const pick = (items) => items[(seed = (seed * 48_271) % 2_147_483_647) % items.length];
const HEADER = /^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/gm;

function wrongCounts(diff) {
  const off = (count = "1") => (count === "0" ? 0 : Math.max(Number(count) + pick([-3, -2, -1, 1, 2, 3]), 1));
  return diff.replace(
    HEADER,
    (_, old, oldCount, next, count) => `@@ -${old},${off(oldCount)} +${next},${off(count)} @@`,
  );
}

function noNumbers(diff) {
  return diff.replace(new RegExp(`${HEADER.source}.*`, "gm"), "@@");
}

const RESTYLINGS = [
  (indentation) => indentation.replaceAll("  ", "    ").replaceAll("\t", "    "),
  (indentation) =>
    indentation.includes("\t") ? indentation.replaceAll("\t", "  ") : indentation.replaceAll("  ", "\t"),
  (indentation) => `  ${indentation}`,
];

/** A new file is left alone: nothing could tell how it was meant to be indented. */
function otherIndentation(diff) {
  return diff
    .split(/^(?=diff --git )/m)
    .map((part) => {
      const [restyle, body] = [pick(RESTYLINGS), part.indexOf("\n@@")];
      if (body === -1 || part.includes("\n--- /dev/null\n")) return part;
      return (
        part.slice(0, body) +
        part.slice(body).replace(/\n([-+ ])([ \t]*)(?=\S)/g, (_, mark, space) => `\n${mark}${restyle(space)}`)
      );
    })
    .join("");
}

const DAMAGES = {
  "wrong counts": wrongCounts,
  "no line numbers": noNumbers,
  "other indentation": otherIndentation,
  "wrong counts, other indentation": (diff) => wrongCounts(otherIndentation(diff)),
};

const source = path.resolve(positionals[0]);
const repo = borrow(source, isolateEnvironment(), { bare: true });
const repository = await openRepository(repo.root);

/** Each gives the resulting tree, or nothing for a refusal. */
const TOOLS = {
  async mfc(diff, step) {
    repo.git("update-ref", "HEAD", step.parent);
    const { error } = await repository.apply(`Here is the change:\n\n\`\`\`\`diff\n${diff}\`\`\`\`\n`, {
      skipChecks: true,
    });
    if (error && values.verbose) console.log(`  ${step.commit} ${error.message}`);
    return error ? undefined : repo.git("rev-parse", "HEAD^{tree}");
  },
  "git apply --recount"(diff, step) {
    repo.git("read-tree", step.parent);
    return gitBytes(repo, ["apply", "--cached", "--recount"], { input: diff }) && repo.git("write-tree");
  },
};

function judge(tree, step) {
  if (!tree || tree === step.tree) return tree ? "correct" : "refused";
  return /^@@/m.test(repo.git("diff", "-w", tree, step.tree)) ? "wrong" : "indented otherwise";
}

const table = {};
for (const step of lastCommits(repo, values.commits)) {
  const bytes = asDiff(repo, step);
  if (!bytes || !isUtf8(bytes) || !bytes.includes("\n@@") || bytes.includes("\nGIT binary patch\n")) continue;
  // A model knows no blob ids, which would otherwise vouch for the result.
  const diff = bytes.toString().replace(/^index \w+\.\.\w+( 1[02]\d+)?\n(?=--- )/gm, "");
  for (const [damage, spoil] of Object.entries(DAMAGES)) {
    const damaged = spoil(diff);
    for (const [tool, apply] of Object.entries(TOOLS)) {
      const verdict = judge(await apply(damaged, step), step);
      (table[`${damage}: ${tool}`] ??= { correct: 0, refused: 0, "indented otherwise": 0, wrong: 0 })[verdict] += 1;
      if (values.verbose && tool === "mfc" && verdict !== "correct")
        console.log(`${verdict}: ${damage}: ${step.commit} ${repo.head()}`);
    }
  }
}
console.table(table);
