// Works in two worktrees of a scratch repository. One lands; the other fails its test, is fixed, and lands too.
import { spawnSync } from "node:child_process";
import path from "node:path";
import { isolateEnvironment, Sandbox } from "./lib/sandbox.mjs";

const cart = (sum) => `export const total = (prices) => ${sum};\n`;
const testFor = (wanted) =>
  [
    'import { total } from "./cart.mjs";',
    `const [found, wanted] = [total([40, 60]), ${wanted}];`,
    "if (found !== wanted) console.log(`cart.mjs: the total is ${found}, not ${wanted}`);",
    "process.exitCode = found === wanted ? 0 : 1;\n",
  ].join("\n");

const shop = Sandbox.create(path.join(isolateEnvironment(), "shop"), {
  ".mfcrc": '{ "checks": [{ "name": "tests", "run": "node test.mjs" }] }\n',
  "sum.mjs": "export const sum = (numbers) => numbers.reduce((a, b) => a + b);\n",
  "cart.mjs": `import { sum } from "./sum.mjs";\n${cart("sum(prices)")}`,
  "test.mjs": testFor(100),
  "notes.txt": "Ideas\n",
});
shop.write({ "notes.txt": "Ideas\n- an edit that is not committed\n" });

function show(place, ...args) {
  const quoted = args.map((word) => (word.includes(" ") ? `"${word}"` : word));
  console.log(`\n${path.basename(place.root)}$ git ${quoted.join(" ")}`);
  return spawnSync("git", ["--no-pager", ...args], { cwd: place.root, stdio: ["ignore", 1, 1] }).status;
}

function start(name) {
  console.log(`shop$ git mfc start ${name}`);
  const { stdout } = shop.mfc(["start", name]);
  console.log(stdout);
  return new Sandbox(stdout.trim());
}

const [tax, empty] = [start("tax"), start("empty-cart")];
tax.write({
  "tax.mjs": "export const TAX = 0.2;\n",
  "cart.mjs": `import { sum } from "./sum.mjs";\nimport { TAX } from "./tax.mjs";\n${cart("sum(prices) * (1 + TAX)")}`,
  "test.mjs": testFor(120),
});
empty.write({ "sum.mjs": "export const sum = (numbers) => numbers.reduce((a, b) => a + b, 1);\n" });
console.log("Both worktrees are edited, with any tool. Nothing is committed.");
show(shop, "mfc", "status");
const statuses = [show(tax, "mfc", "land", "-m", "Add tax")];

console.log("\nThe other work is merged with that, and has a mistake:");
const before = JSON.stringify(shop.snapshot());
statuses.push(show(empty, "mfc", "land", "-m", "Allow an empty cart"));
const isUnchanged = JSON.stringify(shop.snapshot()) === before;

console.log("\nOnce that is corrected:");
empty.write({ "sum.mjs": "export const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);\n" });
statuses.push(show(empty, "mfc", "land", "-m", "Allow an empty cart"));

console.log("\nTwo new commits, and the edit in the main checkout is still there:");
show(shop, "log", "--oneline");
show(shop, "status", "--short");
process.exitCode = statuses.join() === "0,1,0" && isUnchanged ? 0 : 1;
