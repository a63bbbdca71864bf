// A reply lands whole or not at all: what stands beside a change is read, refused with its line, or harmless.
import assert from "node:assert/strict";
import { beginPatch, block, diffOf, fence, lines, testCases } from "../support/formats.js";
import { testCasesInMemory } from "./in-memory.js";
import { makeRepo, test } from "../support/repo.js";

const F = { "a.py": "a\nb\n", "src/old.py": "old\n", "run.sh": "true\n", ".gitignore": ".env\n" };
const DONE = { "a.py": "A\nb\n" };
const BLOCK = block("a\n", "A\n");
const CHANGE = `a.py\n${fence(BLOCK, "python")}\n`;
const PATCH = beginPatch("*** Update File: a.py", "@@", "-a", "+A");
const DIFF = diffOf("a.py", "@@ -1,2 +1,2 @@", "-a", "+A", " b");
const written = (path, content, more = "") =>
  `<write_to_file>\n<path>${path}</path>\n<content>\n${content}</content>\n${more}</write_to_file>\n`;
const cat = (path, content) => `cat > ${path} <<'EOF'\n${content}EOF\n`;
const each = (list, toCase) => Object.fromEntries(list.map(toCase));
const TRICKY = lines("<<<<<<< SEARCH", "```", "--- a/x", "+++ b/x", "*** End Patch", "$HOME </content>", "");

testCases({
  "write_to_file beside replace_in_file": [
    F,
    `${written("n.py", "n\n")}<replace_in_file>\n<path>a.py</path>\n<diff>\n${BLOCK}</diff>\n</replace_in_file>\n`,
    { ...DONE, "n.py": "n\n" },
  ],
  "cat beside a patch, and a command that is not run": [
    F,
    fence(`mkdir -p lib\n${cat("lib/n.py", "n\n")}apply_patch <<'EOF'\n${PATCH}EOF\npytest\n`, "bash"),
    { ...DONE, "lib/n.py": "n\n" },
    /command at line 14 was not run/,
  ],
  "a tracked folder that a command removes": [F, CHANGE + fence("rm -r src/\n", "sh"), "INVALID_PLAN", /line 11/],
  "cat of a file that git ignores": [
    F,
    CHANGE + fence(cat(".env", "KEY=yours\n"), "sh"),
    "INVALID_PLAN",
    /ignores \.env/,
  ],
  "a plan beside a file that it lacks": [
    F,
    `Create \`n.py\`:\n${fence("n\n", "python")}${fence('{"files": [{"path": "a.py", "operation": "delete"}]}\n', "json")}`,
    "INVALID_PLAN",
    /meant for n\.py/,
  ],
});

testCasesInMemory({
  "write_to_file replaces a file, in its line endings": [{ f: "a\r\n" }, written("f", "b\n"), { f: "b\r\n" }],
  "write_to_file holds any text": [F, written("n", TRICKY, "<line_count>7</line_count>\n"), { n: TRICKY }],
  "write_to_file on one line of prose": [
    F,
    "Sure.<write_to_file><path>n</path><content>n</content></write_to_file><write_to_file><path>e</path><content></content></write_to_file>",
    { n: "n\n", e: "" },
  ],
  "a block edits a file that was written above": [
    F,
    `${written("src/old.py", `a\n${TRICKY}`)}src/old.py\n${BLOCK}`,
    { "src/old.py": `A\n${TRICKY}` },
  ],
  "write_to_file with left-out code": [F, written("a.py", "# ... rest unchanged\n"), "PLACEHOLDER"],
  "write_to_file that is cut off": [F, CHANGE + written("n", "n\n").slice(0, -20), "INVALID_PLAN", /line 10/],
  "write_to_file that runs into the next": [
    F,
    written("n", "n\n").replace("</content>", "") + written("m", "m\n"),
    "INVALID_PLAN",
    /not complete/,
  ],
  "write_to_file with a fence round its text": [F, written("n", fence("n\n")), "INVALID_PLAN", /wrapper/],

  ...each(
    ["cat > n <<'EOF'", 'cat <<"EOF" >n', "$ cat <<EOF > ./n", "tee n <<'EOF' >/dev/null", "cat <<EOF | tee n"],
    (line) => [line, [F, `${CHANGE}${line}\nn\nEOF\n`, { ...DONE, n: "n\n" }]],
  ),
  "cat holds any text": [F, fence(cat("'my file'", TRICKY), "sh"), { "my file": TRICKY }],
  "cat with <<- loses its tabs": [F, "cat > n <<-end\n\tn\n\tend\n", { n: "n\n" }],
  "cat under a sentence that names its file": [
    F,
    `Create \`n.py\`:\n${fence(cat("n.py", "n\n"), "sh")}`,
    { "n.py": "n\n" },
  ],
  "cat saves a patch that is then applied": [F, fence(`${cat("fix.diff", DIFF)}git apply fix.diff\n`, "sh"), DONE],
  "cat outside the repository is no change": [F, CHANGE + fence(cat("/tmp/t.py", "t\n"), "sh"), DONE, /not a change/],
  ...each(
    [
      ["cat >> a.py <<'EOF'\nc\nEOF\n", /adds to the end/],
      ["cat > n <<EOF\n$HOME\nEOF\n", /would expand/],
      [cat("$DIR/n", "n\n"), /would expand/],
      [`[ -f n ] || ${cat("n", "n\n")}`, /depends on other commands/],
      [`if true; then\n${cat("n", "n\n")}fi\n`, /depends on other commands/],
      ["cat > n <<'EOF'\nn\n", /cut off/],
      [`#!/bin/sh\n${cat("n", "n\n")}`, /part of an example/],
      [`cd "$(mktemp -d)"\n${cat("run.sh", "n\n")}`, /not a folder/],
      [`${cat("n", "n\n")}sh n; rm n\n`, /would change files/],
      [`${cat("run.sh", "n\n")}git checkout run.sh\n`, /would change files/],
      [`${cat("n", "n\n")}chmod +x n\n`, /would change files/],
      [`${cat("p/n.py", "n\n")}touch p/__init__.py\n`, /would change files/],
      [`${cat("/tmp/n", "n\n")}mv /tmp/n n\n`, /would change files/],
      [cat("patches/x.patch", DIFF), /file to keep, or a patch/],
    ],
    ([script, why]) => [`refused: ${JSON.stringify(script)}`, [F, CHANGE + fence(script, "bash"), "INVALID_PLAN", why]],
  ),
  "cat in a try-out": [F, `${CHANGE}Try it:\n${fence(cat("run.sh", "n\n"), "sh")}`, "INVALID_PLAN", /example/],
  "cat in a script that is itself a file": [
    F,
    `Create \`setup.sh\`:\n${fence(cat("n", "n\n"), "bash")}`,
    "INVALID_PLAN",
    /meant for setup\.sh/,
  ],

  ...each(
    [
      "rm src/old.py",
      "git mv src/old.py src/new.py",
      "mv -f src/old.py new.py && pytest",
      "cd src && rm old.py",
      "rm src/*.py",
      "sed -i '' 's/a/b/' a.py",
      "find . -name '*.py' | xargs perl -pi -e 's/a/b/' --",
      "echo 'x = 1' >> new.py",
      "sort a.py > run.sh",
      "chmod +x run.sh",
      "cp a.py copy.py",
      "bash -lc 'rm run.sh'",
      "rm -f \\\n  run.sh",
      "rm src/{old,older}.py",
      "cd ~/shop && git rm run.sh",
      "python - <<'EOF'\nopen('a.py', 'w').write('')\nEOF",
    ],
    (command) => [
      `a command that changes files: ${JSON.stringify(command)}`,
      [F, CHANGE + fence(`${command}\n`, "bash"), "INVALID_PLAN", /line 1[12].*would change files/s],
    ],
  ),
  ...each(
    [
      "rm -rf node_modules dist/* && npm install",
      "cp .env.example .env",
      "pytest a.py > out.log 2>&1",
      "pytest | tee test.log",
      "echo A=1 >> .env",
      "echo 'export A=1' >> ~/.bashrc",
      "sed -n 1,5p a.py",
      "diff -u a.py run.sh",
      "cd src && python old.py",
    ],
    (command) => [`a harmless command: ${command}`, [F, fence(`${command}\n`, "sh") + CHANGE, DONE, /not a change/]],
  ),

  ...each(
    [
      ["Create `lib/n.py` with this:", "python", "n"],
      ["Create a new file `n.cfg`:", "", "n"],
      ["Here is `n.py`:", "python", "n"],
      ["Save this as n.py:", "python", "n"],
      ["**lib/n.py** (new)", "", "n"],
      ["### lib/n.py\n\nIt holds the units.", "python", "n"],
      ["Also add this to `a.py`:", "python", "c"],
      ["Create a `Makefile`:", "make", "all:"],
      ["Create `.env`:", "bash", "A=1"],
      ["And:", 'python title="n.py" linenums="1"', "n"],
      ["And:", "python:lib/n.py", "n"],
      ["### Step 2: Create `n.py`\n\nAdd the following:", "python", "n"],
      ["Add this to run.sh so that it works:", "", "n"],
      ["Also add this to the same file:", "python", "n"],
      ["`a.py` also needs this import:", "python", "n"],
      ["Add a component called `Button.tsx`:", "typescript", "n"],
      ["**Dockerfile**", "", "FROM x"],
      ["Save the following as `compose.yml`:", "", "n"],
      ["Add this to your `.gitignore`:", "text", "n"],
      ["Then add this at the top of `a.py`:", "python", "n"],
      ["And:", "sh", "#!/bin/sh\n# bin/go.sh - starts it\nn"],
      ["And:", "lib/n.py", "n"],
      ["And:", "python", "# lib/n.py\nn"],
      ["And:", "js", "// filepath: n.js\nn"],
      ["And:", "", "lib/n.py\nn"],
      ["Ersetze danach den Inhalt von run.sh durch diesen Text:", "", "false"],
      ["Ersetze run.sh durch:", "bash", "echo neu"],
      ["Lege `notizen.txt` an:", "text", "n"],
      ["Ajoutez aussi ceci :", "python", "c"],
      ["然后将src/old.py替换为：", "text", "n"],
      ["Añade a `src/old.py` la misma línea:", "python", "b"],
      ["Danach sieht es so aus:", "python", "A\n# ...\nc"],
      ["Und:", "bash", "KEY=1"],
      ["Use `Math.max` like so:", "js", "Math.max(1, 2)"],
      ["The answer:", "json", '{"path": "a.txt", "content": "a"}'],
    ],
    ([above, info, code]) => [
      `code that cannot be placed: ${JSON.stringify([above, info, code])}`,
      [F, `${CHANGE}${above}\n\n${fence(`${code}\n`, info)}`, "INVALID_PLAN", /line 1[24].*--ignore-code-blocks/s],
    ],
  ),
  "plain text beside a change to a file of plain text": [
    { "a.txt": "a\n" },
    `a.txt\n${BLOCK}Und am Ende:\n${fence("c\n", "text")}`,
    "INVALID_PLAN",
  ],
  "more code in a change's own block": [
    F,
    `a.py\n${fence(`${BLOCK}\nprint(1)\n`, "python")}`,
    "INVALID_PLAN",
    /line 9/,
  ],
  "indented code in another language": [F, `${CHANGE}Dazu kommt:\n\n    n = 1\n`, "INVALID_PLAN", /line 12/],
  "a list's item that goes on is no code": [F, `${CHANGE}1. Why:\n\n    It is shorter.\n`, DONE],
  "a whole file as indented code": [F, `${CHANGE}Create \`lib/n.py\`:\n\n    n\n`, "INVALID_PLAN", /lib\/n\.py/],
  ...each(
    [
      ["Now `a.py` reads:", "python", "A\nb"],
      ["To try `src/old.py`, run:", "bash", "python src/old.py"],
      ["Die Ausgabe:", "text", "ok"],
      ["Die Tests für `a.py`:", "", "# alle\npytest -q"],
      ["Ejemplo:", "", "$ ./run.sh\nok"],
      ["Der Fehler war:", "", 'Traceback (most recent call last):\n  File "a.py", line 1'],
      ["Führe aus:\n```sh\nmake\n```\nDas ergibt:", "", "fertig"],
      ["Danach sieht es so aus:", "python", "  A\n\n  # ...\n  b"],
      ["After the change, `a.py` looks like this:", "python", "A\nb"],
      ["The problem is in `a.py`, so I'll fix that. Current code:", "python", "a"],
      ["`old` is already defined in `src/old.py`:", "python", "old"],
      ["Save the diff as `fix.patch` and apply it:", "bash", "git apply fix.patch"],
      ["Run `run.sh`:", "bash", "./run.sh"],
      ["It was here:", "1:2:src/old.py", "old"],
    ],
    ([above, info, code]) => [
      `an example: ${above}`,
      [F, `${CHANGE}${above}\n\n${fence(`${code}\n`, info)}`, DONE, /not a change/],
    ],
  ),
  ...each(
    [
      "Finally, delete `src/old.py`.",
      "Delete `run.sh` and `src/old.py`.",
      "3. **Delete** `run.sh` entirely.",
      "### Step 2: Remove the `src/` folder",
      "Delete file: run.sh",
      "Rename `run.sh` → `go.sh`",
      "Then run `git rm run.sh`.",
      "<execute_command><command>rm run.sh</command></execute_command>",
      "--- START OF FILE n.py ---\nn",
      "lib/n.py\nCopy code\nn",
    ],
    (words) => [`a change in words: ${JSON.stringify(words)}`, [F, `${CHANGE}${words}\n`, "INVALID_PLAN", /line 10/]],
  ),
  "a commit's message asks for nothing": [
    F,
    `commit ${"1".repeat(40)}\nAuthor: A <a@example.com>\n\n    Remove run.sh, later\n\n    sed -i s/a/A/ a.py\n\n${DIFF}`,
    DONE,
  ],
  "nor does one of hg's": [F, `# HG changeset patch\n# User A\nTidy\n\n${cat("run.sh", "n\n")}\n${DIFF}`, DONE],
  "a deletion in words that a change makes": [
    F,
    `Delete \`src/old.py\`:\n${beginPatch("*** Delete File: src/old.py")}`,
    { "src/old.py": null },
  ],
  "removing a name from a file is no deletion": [F, `Remove \`run.sh\` from the list.\n\n${CHANGE}`, DONE],

  ...each(
    [
      "<insert_content>\n<path>a.py</path>\n<content>\nc\n</content>\n</insert_content>",
      "<delete_file><path>src/old.py</path></delete_file>",
      '<file path="README.md">\nn\n</file>',
      '{"name": "delete_file", "arguments": {"target_file": "run.sh"}}',
      '<boltAction type="file" filePath="n.py">\nn\n</boltAction>',
      '<invoke name="Write">\n<parameter name="file_path">n.py</parameter>\n</invoke>',
      '{"name": "write_file", "arguments": {"path": "n.py", "content": "n"}}',
      JSON.stringify({ command: ["apply_patch", beginPatch("*** Delete File: run.sh")] }),
      `Then: ${JSON.stringify(diffOf("run.sh", "@@", "-true", "+false"))}`,
    ],
    (call) => [`another tool's call: ${JSON.stringify(call)}`, [F, `${CHANGE}${call}\n`, "INVALID_PLAN", /line 1[01]/]],
  ),
  "a call for another file above a change": [F, `<rm><path>run.sh</path></rm>\n${PATCH}`, "INVALID_PLAN", /run\.sh/],
  "a call that only reads": [F, `${CHANGE}<read_file>\n<path>run.sh</path>\n</read_file>\n`, DONE],

  ...each(
    [
      `<path>run.sh</path>\n<diff>${block("true\n", "false\n").trim()}</diff>`,
      `<edit><path>run.sh</path><diff>------- SEARCH\ntrue\n=======\nfalse\n+++++++ REPLACE</diff></edit>`,
      `<path>run.sh</path>\n<content><![CDATA[${block("true\n", "false\n").trim()}]]></content>`,
      `<patch>${beginPatch("*** Update File: run.sh", "-true", "+false").trim()}</patch>`,
      `<diff>${diffOf("run.sh", "@@", "-true", "+false")}</diff>`,
    ],
    (text) => [
      `a marker beside a tag: ${JSON.stringify(text)}`,
      [F, `${CHANGE}${text}\n`, { ...DONE, "run.sh": "false\n" }],
    ],
  ),
  "a closing tag on a diff's last line": [
    F,
    `<diff>\n${diffOf("a.py", "@@", "-a", "+A</diff>")}`,
    "INVALID_PLAN",
    /line 6.*could be the file's text/s,
  ],

  "a draft in reasoning": [
    F,
    `<think>\nrun.sh\n${block("true\n", "false\n")}\`\`\`\n<<<<<<< SEARCH\nOr run.sh</think>a.py\n${BLOCK}`,
    DONE,
    /Lines 1 to 10 are reasoning/,
  ],
  "a plan after reasoning with another": [
    F,
    '<thinking>{"files": []}</thinking>{"files": [{"path": "run.sh", "operation": "delete"}]}',
    { "run.sh": null },
  ],
  "reasoning names no file": [F, `<think>\na.py\n</think>\n${BLOCK}`, "INVALID_PLAN", /names no file/],
  "nothing but reasoning": [F, `<think>\n${CHANGE}</think>\nDone.`, "INVALID_PLAN", /outside its reasoning/],
  "reasoning with no end": [F, `<think>\n${CHANGE}`, "INVALID_PLAN", /cut off/],
  "reasoning with no beginning": [F, `${PATCH}</think>\n${DIFF}`, "INVALID_PLAN", /may be drafts/],
  "reasoning that ends in mid-line": [F, `${PATCH}So.</think>Here it is.\n${DIFF}`, "INVALID_PLAN", /may be drafts/],
  "sentences about the tags": [
    F,
    `<think> tags go:\n${PATCH}So do </think> tags.\n`,
    "INVALID_PLAN",
    /may not be drafts/,
  ],
  "reasoning with no beginning and no draft": [F, `Hm.\n</think>\n${DIFF}`, DONE],
  "the tags of reasoning as a file's text": [F, `n\n${block("", "<think>\n</think>\n")}`, { n: "<think>\n</think>\n" }],

  ...each(
    [
      "diff -r 0123456789ab logo.png\nBinary file logo.png has changed",
      "diff -r 0123456789ab -r ba9876543210 empty.txt",
      `Index: logo.png\n${"=".repeat(67)}\nCannot display: file marked as a binary type.`,
      `Index: run.sh (deleted)\n${"=".repeat(67)}`,
      "=== renamed file 'run.sh' => 'go.sh'",
      "Files a/run.sh and b/run.sh differ",
    ],
    (part) => [
      `a diff that leaves out ${JSON.stringify(part)}`,
      [F, `${DIFF}${part}\nThat is all.\n`, "INVALID_PLAN", /leaves out/],
    ],
  ),
  "a file that svn leaves out above another": [
    F,
    `Index: empty\n${"=".repeat(67)}\nIndex: a.py\n${"=".repeat(67)}\n${DIFF}`,
    "INVALID_PLAN",
    /line 1\b/,
  ],
  "CVS announces a file twice": [F, `Index: a.py\n${"=".repeat(67)}\ndiff -u -r1.1 a.py\n${DIFF}`, DONE],
});

test("a refusal lists every block that cannot be placed, and --ignore-code-blocks leaves them out", () => {
  const repo = makeRepo(F);
  const examples = fence('<include file="base.xml"/>\n', "xml") + fence('<Route path="/users" />\n', "jsx");
  const input = `${CHANGE}Beispiele:\n${examples}Danach:\n${fence("A\nb\n", "python")}`;
  const { error } = repo.mfc(["apply", "-", "--json"], { input }).json;
  assert.deepEqual(
    error.problems.map(({ line }) => line),
    [11, 14],
  );
  const { warnings } = repo.mfc(["apply", "-", "--json", "--ignore-code-blocks"], { input }).json;
  assert.match(warnings.join(), /line 11 is not a change.*line 14 is not/);
  assert.equal(repo.read("a.py"), DONE["a.py"]);
});

test.run();
