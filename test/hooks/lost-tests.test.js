import assert from "node:assert/strict";
import { source } from "../support/source.js";
import { test } from "../support/suite.js";

const lost = (...files) =>
  source
    .lostTests(files.map(([path, before, after]) => ({ path, before, after })))
    .map(({ path, how }) => `${how} ${path}`);

/** By file: how to write a test of some name, and ways to keep it from running. */
const LANGUAGES = {
  "src/cart.test.ts": [
    (name) => `test("${name}", () => {\n  check();\n});\n`,
    (text) => text.replace("test", "test.skip"),
    (text) => text.replace("test", "test.only"),
    (text) => `x${text}`,
    (text) => text.replace(", ()", ", { skip: true }, ()"),
  ],
  "spec/cart_spec.rb": [(name) => `  it '${name}' do\n    check\n  end\n`, (text) => text.replace("check", "skip")],
  "tests/test_cart.py": [
    (name) => `def test_${name}():\n    check()\n`,
    (text) => `@pytest.mark.skip(reason="later")\n${text}`,
    (text) => `@pytest.mark.xfail\n${text}`,
    (text) => `@unittest.skip("later")\n${text}`,
  ],
  "cart_test.go": [
    (name) => `func Test${name}(t *testing.T) {\n\tcheck()\n}\n`,
    (text) => text.replace("check", "t.Skip"),
  ],
  "src/cart.rs": [
    (name) => `    #[test]\n    fn ${name}() {\n        check();\n    }\n`,
    (text) => `    #[ignore]\n${text}`,
  ],
  "src/test/CartTest.java": [
    (name) => `  @Test\n  void ${name}() {\n    check();\n  }\n`,
    (text) => `  @Disabled\n${text}`,
  ],
};

for (const [path, [write, ...skips]] of Object.entries(LANGUAGES)) {
  test(`${path}: a deleted or skipped test is found, and a changed, renamed or moved one is not`, () => {
    const [one, two] = [write("Sums"), write("Rounds")];
    const commented = two.replace(/^/gm, /\.(py|rb)$/.test(path) ? "# " : "// ");
    for (const after of [one, one + commented, "", null]) {
      assert.deepEqual(lost([path, one + two, after]), [`deleted ${path}`], after);
    }
    assert.deepEqual(lost([path, `import cart\n${one}`, "import cart\n"]), [`deleted ${path}`]);
    for (const skip of skips)
      assert.deepEqual(lost([path, one + two, one + skip(two)]), [`skipped ${path}`], skip(two));
    const kept = [one + two.replace("check", "verify"), one + write("Floors"), (two + one).replaceAll("\n", "\r\n")];
    for (const after of kept) assert.deepEqual(lost([path, one + two, after]), [], after);
    const other = path.replace(/cart/i, "Shop");
    assert.deepEqual(lost([path, one + two, one], [other, null, two]), []);
    assert.deepEqual(lost([path, one + two, one], [other, null, write("Other")]), [`deleted ${path}`]);
  });
}

test("a file that its runner would no longer find has lost its tests", () => {
  const text = 'it("sums", () => {});\n';
  for (const to of ["test/cart.test.js.off", "test/cart.js"])
    assert.deepEqual(lost(["test/cart.test.js", text, null], [to, null, text]), ["deleted test/cart.test.js"]);
  assert.deepEqual(lost(["test/cart.test.js", text, null], ["src/cart.test.ts", null, text]), []);
});

test("a script is one test", () => {
  const [path, text] = ["tests/total.sh", "#!/bin/sh\ngrep -q 12 total.txt\n"];
  for (const after of [null, "", "#!/bin/sh\ntrue\n"]) assert.deepEqual(lost([path, text, after]), [`deleted ${path}`]);
  assert.deepEqual(lost([path, text, `exit 0\n${text}`]), [`skipped ${path}`]);
  assert.deepEqual(lost([path, text, text.replace("12", "13")]), []);
  assert.deepEqual(lost([path, text, null], ["tests/sum.sh", null, text]), []);
});

test.run();
