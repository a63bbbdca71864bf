import assert from "node:assert/strict";
import path from "node:path";
import { pages, read } from "../support/examples.js";
import { test } from "../support/suite.js";

test("every error code is documented with its exit status", () => {
  const codes = [...read("src/model/errors/codes.ts").matchAll(/^ {2}([A-Z_]+): (\d+),$/gm)];
  assert.ok(codes.length > 50);
  const missing = codes.filter(
    ([, code, status]) => !new RegExp(`^\\| ${status}\\b.*\`${code}\``, "m").test(read("docs/results.md")),
  );
  assert.deepEqual(
    missing.map(([, code]) => code),
    [],
  );
});

test("every link leads to a page and a heading, and the README lists every page", () => {
  const slug = (heading) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-");
  for (const page of pages) {
    for (const [, file, anchor] of read(page).matchAll(/\]\(([\w/.-]*)(?:#([\w-]+))?\)/g)) {
      const headings = read(file ? path.join(path.dirname(page), file) : page).match(/(?<=^#+ ).*/gm);
      assert.ok(!anchor || headings.map(slug).includes(anchor), `${page}: ${file}#${anchor}`);
    }
    assert.ok(page === "README.md" || read("README.md").includes(`(${page})`), page);
  }
});

test.run();
