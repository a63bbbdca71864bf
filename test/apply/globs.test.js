import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mfcrc } from "../support/hooks.js";
import { create, makeRepo, plan, test } from "../support/repo.js";

const PATHS = [
  ["app/(admin)/page.tsx", "app/admin/page.tsx", "app/[id]/page.tsx", "app/[...all]/page.tsx", "x/app/(admin)/a"],
  ["c++/a.cc", "c/a.cc", "a|b", "$x^", "#note", "!bang", "two words.md", "é.md", ".env", "deep/.env.local"],
  ["top.md", "docs/a.md", "docs/in/b.md", "src/docs/c.md", "src/a.ts", "src/a.tsx", "src/in/b.js", "v1", "vx"],
].flat();

const repo = () => makeRepo({ README: "" });

async function protectedBy(one, protect) {
  one.write(mfcrc({ protect }));
  const { error } = await one.apply(plan(...PATHS.map((file) => create(file, ""))), { dryRun: true });
  return (error?.problems ?? []).flatMap(({ code, file }) => (code === "PROTECTED_PATH" ? file : [])).toSorted();
}

test("protect covers what git ignores by the same line", async () => {
  const one = repo();
  const globs = [
    ["app/(admin)/**", "(admin)", "**/(admin)/*", "app/\\[id\\]/**", "c++", "a|b", "$x^", "\\#note", "\\!bang"],
    ["*.md", "/*.md", "docs", "docs/", "/docs", "docs/*.md", "docs/**/b.md", "**/in/**", ".env*", "?.md", "v[0-9]"],
    ["v[!0-9]", "two words.md", "src/*", "*/**", "**"],
  ].flat();
  for (const glob of globs) {
    one.write({ ".git/info/exclude": `${glob}\n` });
    const options = { cwd: one.root, input: PATHS.join("\0"), encoding: "utf8" };
    const ignored = spawnSync("git", ["-c", "core.ignorecase=false", "check-ignore", "-z", "--stdin"], options).stdout;
    // To git, `?` is one byte.
    const comparable = (paths) => paths.filter((file) => file !== "" && !(glob === "?.md" && file === "é.md"));
    const expected = comparable(ignored.split("\0")).toSorted();
    assert.notDeepEqual(expected, [], glob);
    assert.deepEqual(comparable(await protectedBy(one, [glob])), expected, glob);
  }
});

test("a glob matches a name whose accent is encoded otherwise", async () => {
  assert.deepEqual(await protectedBy(repo(), ["é.md".normalize("NFD")]), ["é.md"]);
});

test("braces, choices, names in brackets and exclusions inside a folder go beyond .gitignore", async () => {
  const one = repo();
  for (const [globs, expected] of [
    [["src/**/*.{ts,js}"], ["src/a.ts", "src/in/b.js"]],
    [["{c,c++}/*.cc"], ["c++/a.cc", "c/a.cc"]],
    [["*.@(ts|js)"], ["src/a.ts", "src/in/b.js"]],
    [
      ["app/[id]/**", "./app/[...all]"],
      ["app/[...all]/page.tsx", "app/[id]/page.tsx"],
    ],
    [["/docs", "!docs/in/b.md"], ["docs/a.md"]],
    [
      ["!docs/a.md", "/docs"],
      ["docs/a.md", "docs/in/b.md"],
    ],
    [
      ["*.md", "!*/**"],
      ["top.md", "two words.md", "é.md"],
    ],
  ]) {
    assert.deepEqual(await protectedBy(one, globs), expected, globs.join(" "));
  }
});

test("a check's paths are read in the same way", async () => {
  const paths = ["app/(admin)/**", "app/[id]/**", "app/admin/**", "*.{ts,tsx}", "*.js"];
  const checks = paths.map((glob) => ({ run: `echo '${glob}' >> "$BOX/ran"`, paths: [glob] }));
  const one = makeRepo(mfcrc({ checks }));
  await one.lands(plan(create("app/(admin)/page.tsx", ""), create("app/[id]/page.tsx", "")));
  assert.deepEqual(one.noted("ran"), ["app/(admin)/**", "app/[id]/**", "*.{ts,tsx}"]);
});

test.run();
