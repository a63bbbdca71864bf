import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { inProject } from "../../scripts/lib/project.mjs";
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

test("every link leads to a page and a heading, and the manual's index lists every page", () => {
  const slug = (heading) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-");
  for (const page of [...pages, "CHANGELOG.md"]) {
    for (const [, file, anchor] of read(page).matchAll(/\]\(([\w/.-]*)(?:#([\w-]+))?\)/g)) {
      const headings = read(file ? path.join(path.dirname(page), file) : page).match(/(?<=^#+ ).*/gm);
      assert.ok(!anchor || headings.map(slug).includes(anchor), `${page}: ${file}#${anchor}`);
    }
    assert.ok(/README|CHANGELOG/.test(page) || read("docs/README.md").includes(`(${path.basename(page)})`), page);
  }
});

test("each heading of the troubleshooting page quotes words that the source has", () => {
  const files = fs.readdirSync(inProject("src"), { recursive: true }).filter((name) => name.endsWith(".ts"));
  const source = files.map((name) => read(`src/${name}`)).join("");
  const parts = read("docs/troubleshooting.md")
    .match(/(?<=^### ).*/gm)
    .flatMap((heading) => heading.split(/ ?… ?/));
  assert.deepEqual(
    parts.filter((part) => !source.includes(part)),
    [],
  );
});

test.run();
