import assert from "node:assert/strict";
import fs from "node:fs";
import { openRepository } from "git-mfc";
import { create, makeRepo, plan, rewrite, test } from "../support/repo.js";

const SHOP = {
  "README.md": "# Shop\n\nInstall it, then fill a cart and pay the invoice.\n",
  "src/cart.ts": "export function cartTotal(prices: number[]) {\n  return prices.length;\n}\n",
  "src/invoice.ts": "export class InvoicePrinter {\n  dueDate = 0;\n}\n",
  "src/login.ts": "export function checkPassword(password: string) {\n  return password;\n}\n",
  "src/mailer.ts": "export function sendMail(address: string) {\n  return address;\n}\n",
  "src/theme.ts": "export const colour = 1;\n",
  "test/cart.test.ts": 'import { cartTotal } from "../src/cart.js";\ncartTotal([]);\n',
};

const rank = async (repo, text, options) => (await (await repo.open()).impact(text, options)).files;
const pathsOf = (files) => files.map((file) => file.path);
const reasonFor = (files, path) => files.find((file) => file.path === path)?.reason ?? "not listed";
const cacheFiles = (repo) => fs.readdirSync(repo.path(".git/mfc/cache")).toSorted();

function change(repo, paths, message = "more") {
  repo.commit(Object.fromEntries(paths.map((path) => [path, `${repo.read(path) ?? ""}\n`])), message);
}

test("words find files by path, by code and by the names they define", async () => {
  const repo = makeRepo(SHOP);
  const cases = [
    ["Print invoices twice", "src/invoice.ts", /matches "invoices"|defines InvoicePrinter/],
    ["reject short passwords", "src/login.ts", /matches "passwords"|defines checkPassword/],
    ["sendMail should retry", "src/mailer.ts", /defines sendMail/],
    ["tidy src/theme.ts", "src/theme.ts", /the text names src\/theme\.ts/],
    ["explain the cart in README.md", "README.md", /the text names README\.md/],
  ];
  for (const [text, path, reason] of cases) {
    const files = await rank(repo, text);
    assert.equal(files[0].path, path, text);
    assert.match(files[0].reason, reason);
    const scores = files.map((file) => file.score);
    assert.deepEqual(
      scores,
      scores.toSorted((a, b) => b - a),
    );
    assert.ok(files.every((file) => file.score > 0 && file.score <= 1 && file.reason !== ""));
  }
  assert.deepEqual(await rank(repo, "zzyzx qwfp"), []);
  assert.equal((await rank(repo, "cart", { limit: 1 })).length, 1);
});

test("a past commit message finds a file, through a rename", async () => {
  const repo = makeRepo(SHOP);
  change(repo, ["src/theme.ts"], "Support dark mode");
  const commit = repo.head().slice(0, 7);
  repo.git("mv", "src/theme.ts", "src/look.ts");
  repo.commit();
  for (const path of ["src/cart.ts", "src/login.ts", "src/mailer.ts"]) change(repo, [path]);
  const [first] = await rank(repo, "dark mode flickers");
  assert.equal(first.path, "src/look.ts");
  assert.ok(first.reason.includes(`changed in ${commit} "Support dark mode"`), first.reason);
});

test("a touched file brings its test and its companions, and is left out", async () => {
  const repo = makeRepo(SHOP);
  for (let round = 0; round < 3; round += 1) change(repo, ["src/cart.ts", "src/mailer.ts"]);
  change(repo, ["src/cart.ts"]);
  const files = await rank(repo, "", { touch: ["src/cart.ts"] });
  assert.deepEqual(pathsOf(files).slice(0, 2).toSorted(), ["src/mailer.ts", "test/cart.test.ts"]);
  assert.ok(!pathsOf(files).includes("src/cart.ts"));
  assert.match(reasonFor(files, "src/mailer.ts"), /changed together with src\/cart\.ts in 3 of 4 commits/);
  assert.match(reasonFor(files, "test/cart.test.ts"), /a test named for src\/cart\.ts/);
});

test("imports are followed through barrels, aliases and workspace packages, and in other languages", async () => {
  const repo = makeRepo({
    ...SHOP,
    "web/tsconfig.json": '{ // aliases\n"compilerOptions": {"paths": {"money/*": ["../core/src/*"]}}}',
    "core/package.json": '{"name": "@shop/core", "main": "dist/index.js"}',
    "core/src/index.ts": 'export * from "./tax.js";\nexport * from "./other.js";\n',
    "core/src/tax.ts": "export const rate = 1;\n",
    "core/src/other.ts": "export const misc = 1;\n",
    "web/by-alias.ts": 'import { rate } from "money/tax";\n',
    "web/by-package.ts": 'import {\n  rate,\n} from "@shop/core";\n',
    "web/unrelated.ts": 'import { misc } from "@shop/core";\n',
    "py/pkg/store.py": "def save():\n    pass\n",
    "py/pkg/views.py": "from .store import save\n",
    "py/run.py": "from pkg import store\n",
    "rs/src/wire.rs": "pub fn send() {}\n",
    "rs/src/net/peer.rs": "use crate::wire::send;\n",
    "java/com/shop/Order.java": "class Order {}\n",
    "java/com/app/Till.java": "import com.shop.Order;\n",
    "go/disk/disk.go": "package disk\n\nfunc OpenVolume() {}\n",
    "go/cmd/boot.go": "package main\n\nfunc main() { disk.OpenVolume() }\n",
  });
  const around = (path) => rank(repo, "", { touch: [path], limit: 100 });
  assert.ok(
    pathsOf(await around("core/src/tax.ts"))
      .slice(0, 3)
      .includes("core/src/index.ts"),
  );
  const importers = {
    "core/src/tax.ts": ["web/by-alias.ts", "web/by-package.ts"],
    "py/pkg/store.py": ["py/pkg/views.py", "py/run.py"],
    "rs/src/wire.rs": ["rs/src/net/peer.rs"],
    "java/com/shop/Order.java": ["java/com/app/Till.java"],
  };
  for (const [path, expected] of Object.entries(importers)) {
    const files = await around(path);
    assert.deepEqual(
      pathsOf(files.filter(({ reason }) => reason.includes(`imports from ${path}`))).toSorted(),
      expected,
    );
    assert.ok(
      expected.every((one) => pathsOf(files).slice(0, 5).includes(one)),
      pathsOf(files).join(),
    );
  }
  assert.match(reasonFor(await around("go/disk/disk.go"), "go/cmd/boot.go"), /mentions OpenVolume, which go\/disk/);
});

test("binary, generated and vendored files are skipped, and a huge one is known by its path", async () => {
  const repo = makeRepo({
    "src/widget.ts": "export const widget = 1;\n",
    "src/widget-table.ts": "export const gadget = 1;\n".repeat(50_000),
    "src/widget.dat": Buffer.from("widget\0widget"),
    "src/widget.gen.go": "// Code generated by a tool. DO NOT EDIT.\nvar widget = 1\n",
    "src/widget.bundle.js": "var widget=1;".repeat(1000),
    "src/made/widget.ts": "export const widget = 1;\n",
    "vendor/widget.js": "widget\n",
    "widget.png": "widget",
    "package-lock.json": '{"widget": 1}',
    "package.json": "[".repeat(100_000),
    "tsconfig.json": '{"compilerOptions": {"paths": 3',
    ".gitattributes": "src/made/** linguist-generated\n",
  });
  fs.symlinkSync("src/widget.ts", repo.path("widget-link.ts"));
  repo.commit();
  assert.deepEqual(pathsOf(await rank(repo, "widget")).toSorted(), ["src/widget-table.ts", "src/widget.ts"]);
  assert.deepEqual(await rank(repo, "gadget"), []);
  assert.equal((await rank(repo, "widget", { touch: ["src/widget.gen.go"] }))[0].path, "src/widget.ts");
  assert.equal((await rank(repo, "widget")).length, 2);
});

test("it reads HEAD, in an empty, bare or shallow repository too, and changes nothing", async () => {
  assert.deepEqual(await rank(makeRepo({}), "cart"), []);
  const repo = makeRepo({ ...SHOP, "src/größe \n.ts": "export const größe = 1;\n" });
  change(repo, ["src/theme.ts"], "Support dark mode");
  change(repo, ["src/cart.ts"]);
  repo.write({ "src/login.ts": "zzyzx\n", "src/cart-view.ts": "zzyzx\n" });
  const before = repo.snapshot();
  assert.deepEqual(await rank(repo, "zzyzx"), []);
  assert.equal((await rank(repo, "Größe"))[0].path, "src/größe \n.ts");
  assert.match((await rank(repo, "", { touch: ["src/cart-view.ts"] }))[0].path, /cart/);
  assert.deepEqual([repo.snapshot(), repo.leftovers()], [before, []]);
  assert.deepEqual(await rank(repo.clone("bare", "--bare"), "cart"), await rank(repo, "cart"));
  const shallow = repo.clone("shallow", "--depth=1");
  assert.equal((await rank(shallow, "invoice"))[0].path, "src/invoice.ts");
  assert.deepEqual(await rank(shallow, "dark mode"), []);
  shallow.git("fetch", "-q", "--unshallow");
  assert.equal((await rank(shallow, "dark mode"))[0].path, "src/theme.ts");
});

test("a partial clone is ranked from what it has, and nothing is fetched", async () => {
  const repo = makeRepo(SHOP);
  change(repo, ["src/theme.ts"], "Support dark mode");
  repo.git("config", "uploadpack.allowFilter", "true");
  const clones = [repo.clone("no-blobs", "--bare", "--filter=blob:none"), repo.clone("no-trees", "--filter=tree:0")];
  for (const clone of clones) {
    const before = clone.git("count-objects", "-v");
    assert.equal((await rank(clone, "invoice"))[0].path, "src/invoice.ts");
    assert.equal(clone.git("count-objects", "-v"), before);
  }
});

test("the cache follows HEAD, survives damage and parallel use, and goes with gc", async () => {
  const repo = makeRepo(SHOP);
  change(repo, ["src/cart.ts"]);
  const runs = await Promise.all([1, 2, 3].map(() => repo.start(["impact", "cart", "--json"]).ended));
  const expected = await rank(repo, "cart");
  for (const run of runs) assert.deepEqual(run.json, { files: expected });
  const names = cacheFiles(repo);
  assert.deepEqual(names, ["impact-corpus", "impact-files", "impact-history"]);
  const damages = [
    (bytes) => bytes.slice(0, -20),
    (bytes) => bytes.replaceAll("src/cart.ts", "src/dart.ts"),
    (bytes) => bytes.replace(/"format":\d+/, '"format":999'),
    () => "",
  ];
  for (const damage of damages) {
    for (const name of names.map((one) => `.git/mfc/cache/${one}`)) {
      repo.write({ [name]: Buffer.from(damage(repo.read(name, "latin1")), "latin1") });
    }
    assert.deepEqual(await rank(repo, "cart"), expected);
  }
  repo.commit({ "src/theme.ts": "export const zzyzx = 1;\n" });
  const warm = await rank(repo, "zzyzx");
  assert.equal(warm[0].path, "src/theme.ts");
  assert.deepEqual(cacheFiles(repo), names);
  await (await repo.open()).gc();
  assert.ok(!fs.existsSync(repo.path(".git/mfc/cache")));
  repo.write({ ".git/mfc/cache": "a file in the way" });
  assert.deepEqual(await rank(repo, "zzyzx"), warm);
});

test("bad input is refused with a hint", async () => {
  const repository = await openRepository(makeRepo(SHOP).root);
  const cases = [
    [" ", {}, "USAGE", /Describe the change/],
    [undefined, {}, "USAGE", /Describe the change/],
    ["cart", { limit: 0 }, "USAGE", /option/],
    ["cart", { touch: ["src/carts.ts"] }, "FILE_MISSING", /Did you mean src\/cart\.ts/],
    ["cart", { touch: ["src"] }, "NOT_A_FILE", /files in it/],
    ["cart", { touch: ["../outside.ts"] }, "INVALID_PATH", /inside the checkout/],
  ];
  for (const [text, options, code, hint] of cases)
    await assert.rejects(repository.impact(text, options), { code, hint });
  await assert.rejects(repository.impact("cart", { signal: AbortSignal.abort() }), { code: "INTERRUPTED" });
});

test("the command takes paths from the current folder, and prints reasons", () => {
  const repo = makeRepo(SHOP);
  const { json } = repo.mfc(["impact", "cart", "total", "--touch", "cart.ts", "--limit", "1", "--json"], {
    cwd: "src",
  });
  assert.deepEqual(pathsOf(json.files), ["test/cart.test.ts"]);
  assert.deepEqual(Object.keys(json.files[0]), ["path", "score", "reason"]);
  assert.match(repo.mfc(["impact", "invoice", "-n", "1"]).stdout, /^ *\d+% {2}src\/invoice\.ts\n {6}\S.*\n$/);
  assert.match(repo.mfc(["impact", "zzyzx"]).stdout, /No committed file matches/);
  assert.equal(repo.mfc(["impact"]).status, 2);
});

test("a forgotten file is one that nearly always changes with a planned one", async () => {
  const repo = makeRepo(SHOP);
  const repository = await repo.open();
  const warn = async (...paths) => {
    const changes = paths.map((path) => (repo.read(path) === null ? create : rewrite)(path, "export {};\n"));
    return (await repository.plan(plan(...changes))).validationResult.warnings;
  };
  change(repo, ["src/cart.ts", "src/theme.ts"]);
  for (let round = 0; round < 3; round += 1) change(repo, ["src/cart.ts", "src/invoice.ts"]);
  assert.deepEqual(await warn("src/cart.ts"), []);
  for (let round = 0; round < 6; round += 1) change(repo, ["src/cart.ts", "src/invoice.ts"]);
  assert.deepEqual(await warn("src/cart.ts", "src/new.ts"), [
    "src/invoice.ts is not in the plan, but changed together with src/cart.ts in 9 of 10 commits",
  ]);
  assert.deepEqual(await warn("src/cart.ts", "src/invoice.ts"), []);
  repo.commit({ "src/invoice.ts": null });
  assert.deepEqual(await warn("src/cart.ts"), []);
});

test.run();
