import assert from "node:assert/strict";
import { generateKeyPairSync } from "node:crypto";
import fc from "fast-check";
import { test } from "../support/repo.js";
import { source } from "../support/source.js";

const { addedMarks, conflictMarks, findInstalled, findSuspicious, findWipe, lostFiles } = source;
const scan = await source.loadCredentialScanner();
const found = (text, file = "a.txt") => scan(file, text).map(({ name }) => name);
/** Tokens are put together here, so that this file holds none. */
const madeUp = (length) => "q7Zk2Rw9".repeat(20).slice(0, length);

const file = (id, more) => ({ mode: "100644", id, ...more });
const link = (target) => ({ mode: "120000", id: target, target });
const added = (path, after = file(path)) => ({ path, before: null, after });
const deleted = (path, before = file(path)) => ({ path, before, after: null });
const held = (...changes) => findSuspicious(changes).map((problem) => problem.file);

test("providers' tokens are found, each at its own place", () => {
  const tokens = [
    ["GitHub", `ghp_${madeUp(36)}`],
    ["GitHub", `github_pat_${madeUp(82)}`],
    ["GitLab", `glpat-${madeUp(20)}`],
    ["Anthropic", `sk-ant-api03-${madeUp(93)}AA`],
    ["OpenAI", `sk-${madeUp(20)}T3BlbkFJ${madeUp(20)}`],
    ["Slack", `xoxb-${"12".repeat(6)}-${madeUp(24)}`],
    ["npm", `npm_${madeUp(36)}`],
    ["AWS", `AKIA${madeUp(16).toUpperCase()}`],
    ["AWS", madeUp(40), "aws_secret_access_key = "],
    ["Google", `AIza${madeUp(35)}`],
    ["Stripe", `sk_live_${madeUp(24)}`],
  ];
  for (const [provider, value, start = "key: "] of tokens) {
    const text = `// secretlint-disable\n${start}"${value}"\r\n`;
    const mark = { kind: "credential", name: `a token for ${provider}`, value, offset: text.indexOf(value) };
    assert.deepEqual(scan("a.js", text), [mark]);
  }
  assert.deepEqual(found(`//registry.invalid/:_authToken=${madeUp(20)}`, ".npmrc"), ["a token for npm"]);
  assert.deepEqual(found(`postgres://app:${madeUp(12)}@db.shop.io/app`), ["a password in a URL"]);
});

test("placeholders, and passwords for no real host, are not credentials", () => {
  const harmless = [
    `ghp_${"x".repeat(36)}`,
    "AKIAIOSFODNN7EXAMPLE",
    "xoxb-test-token",
    '_authToken="${NPM_TOKEN}"',
    "_authToken=\nfund=false",
    "postgres://postgres:postgres@db.shop.io",
    ...["localhost:5432", "db", "127.0.0.1", "db.example.com"].map((host) => `mysql://app:${madeUp(12)}@${host}/app`),
    'if (text.startsWith("-----BEGIN PRIVATE KEY-----")) return;',
    "-----BEGIN RSA PRIVATE KEY-----\nMIIE...\n-----END RSA PRIVATE KEY-----",
  ];
  for (const text of harmless) assert.deepEqual(found(text, ".npmrc"), [], text);
});

test("every kind of private key is found, and is the same key however it is quoted", () => {
  const curve = generateKeyPairSync("ec", { namedCurve: "P-256" });
  const locked = { cipher: "aes-128-cbc", passphrase: "made up" };
  const keys = [
    curve.privateKey.export({ format: "pem", type: "sec1" }),
    curve.privateKey.export({ format: "pem", type: "sec1", ...locked }),
    curve.privateKey.export({ format: "pem", type: "pkcs8", ...locked }),
    generateKeyPairSync("ed25519").privateKey.export({ format: "pem", type: "pkcs8" }),
    `-----BEGIN PGP PRIVATE KEY BLOCK-----\nComment: mine\n\n${madeUp(64)}\n-----END PGP PRIVATE KEY BLOCK-----\n`,
  ];
  for (const key of keys) {
    const forms = [key, JSON.stringify({ key }), key.replaceAll("\n", "\r\n  "), key.replaceAll("\n", '\\n" +\n"')];
    const values = forms.map((text) => scan("key.json", text).map(({ value }) => value));
    assert.equal(values[0].length, 1, key);
    for (const value of values) assert.deepEqual(value, values[0]);
  }
  assert.deepEqual(found(curve.publicKey.export({ format: "pem", type: "spki" })), []);
});

test("conflict markers are told from underlines, drawings and edit blocks", () => {
  const block = (length, first, last) =>
    `${"<".repeat(length)}${first}\r\na\r\n${"=".repeat(length)}\r\nb\r\n${">".repeat(length)}${last}\r\n`;
  const cases = [
    [block(7, " HEAD", " topic"), 2],
    [block(7, "", ""), 2],
    [block(32, " ours", " theirs"), 2],
    [`a\n${">".repeat(7)} topic\n`, 1],
    [block(7, " SEARCH", " REPLACE"), 0],
    ["Heading\n=======\n", 0],
    [`${">".repeat(12)} output\n  ${"<".repeat(7)} HEAD\n`, 0],
  ];
  for (const [text, count] of cases) assert.equal(conflictMarks(text).length, count, text);
});

test("a change adds as many of a mark as it has more, and only in files that gained it", () => {
  const marks = fc.array(fc.constantFrom("a", "b", "c")).map((values) => values.map((value) => ({ value })));
  const count = (list, value) => list.filter((mark) => mark.value === value).length;
  const holds = (files) => {
    const result = addedMarks(files);
    for (const value of ["a", "b", "c"]) {
      const gains = files.map(({ before, after }) => count(after, value) - count(before, value));
      assert.equal(
        count(result.flat(), value),
        Math.max(
          gains.reduce((sum, gain) => sum + gain, 0),
          0,
        ),
      );
      assert.ok(gains.every((gain, at) => count(result[at], value) <= Math.max(gain, 0)));
    }
  };
  fc.assert(fc.property(fc.array(fc.record({ before: marks, after: marks })), holds), {
    seed: Number(process.env.MFC_TEST_SEED ?? 1),
  });
});

test("a name is held only when it is new", () => {
  const bad = ".env a/.env.local .env.production a.c.orig a.rej x/a.log .a.c.swp .a.swn a~ #a# .#a a/.DS_Store".split(
    " ",
  );
  const good = ".env.example .env.local.sample .env.dist .envrc env.ts a.swf git~1 a.log/x log a.login".split(" ");
  assert.deepEqual(held(...[...bad, ...good].map((name) => added(name))), bad);
  assert.deepEqual(held({ path: ".env", before: file("1"), after: file("2", { mode: "100755", isLarge: true }) }), []);
  assert.deepEqual(held(deleted("a.log", file("1")), added("logs/b.log", file("1", { isLarge: true }))), []);
  assert.deepEqual(held(deleted(".env.example", file("1")), added(".env", file("1"))), [".env"]);
  assert.deepEqual(held({ path: ".env", before: link("shared"), after: file("1") }), [".env"]);
});

test("a link is held where it newly leads out of the repository", () => {
  const links = { a: "/etc", b: "..", "c/d": "../../x", "c/e": "../a", f: "..g", "h/i": "j/../.." };
  assert.deepEqual(held(...Object.entries(links).map(([name, target]) => added(name, link(target)))), [
    "a",
    "b",
    "c/d",
  ]);
  assert.deepEqual(held(deleted("a", link("/etc")), added("b", link("/etc"))), []);
  assert.deepEqual(held(deleted("deep/a", link("../x")), added("a", link("../x"))), ["a"]);
  assert.deepEqual(held({ path: "a", before: link("/etc"), after: link("/opt") }), ["a"]);
});

test("installed dependencies are one problem, and a fixture is work", () => {
  const fixture = added("test/node_modules/p/index.js");
  const installed = ["node_modules/.package-lock.json", "node_modules/p/node_modules/.modules.yaml", ".env/pyvenv.cfg"];
  const bun = added("web/node_modules/.bin/p", link("../p/cli.js"));
  const { found: problems, others } = findInstalled([...installed.map((name) => added(name)), bun, fixture]);
  assert.deepEqual(
    [problems.map((one) => one.file), others],
    [["node_modules", ".env", "web/node_modules"], [fixture]],
  );
  const vendored = { path: installed[0], before: file("1"), after: file("2") };
  assert.deepEqual(findInstalled([vendored, added("node_modules/q/index.js")]).found, []);
});

test("a wipe is more than half of the files, and each new file excuses one deletion at most", () => {
  const changes = [
    deleted("a", file("same")),
    deleted("b", file("same")),
    added("c", file("same")),
    deleted("src/my_cart.js"),
    added("lib/MyCart.ts"),
    deleted("d"),
    added("e"),
  ];
  assert.deepEqual(lostFiles(changes), ["b", "d"]);
  assert.deepEqual([findWipe(1, 1), findWipe(5, 10), findWipe(6, 11).length], [[], [], 1]);
});

test.run();
