import assert from "node:assert/strict";
import { edit, makeRepo, plan, test } from "../support/repo.js";
import { tsconfig } from "../support/typescript.js";

/** Each takes `value` from the module "?", and exports a `value` of the same type. */
const ROUTES = {
  named: 'export { value } from "?";',
  star: 'export * from "?";',
  alias: 'import { value as taken } from "?";\nexport { taken as value };',
  inferred: 'import { value as taken } from "?";\nexport const value = [taken][0];',
  namespace: 'import * as all from "?";\nexport declare const value: typeof all.value;',
  required: 'import all = require("?");\nexport import value = all.value;',
  inline: 'export declare const value: typeof import("?").value;',
  whole: 'export declare const value: (typeof import("?"))["value"];',
  local:
    'import type { value as taken } from "?";\ntype A = typeof taken;\ntype B = A;\nexport declare const value: B;',
  heir: `import { value as taken } from "?";
class Base { held!: typeof taken }
export default class Heir extends Base {}
export declare const value: Heir["held"];`,
};
const SOURCE = "export interface Shape { size: number }\nexport declare const value: Shape;\nexport const other = 1;\n";
const CONSUMER = 'import { value } from "?";\nvalue.size.toFixed();\n';
const from = (text, name) => text.replace("?", `./${name}`);
const filesChecked = async (repo, change) =>
  Number(/Files checked: (\d+)/.exec((await repo.lands(plan(change))).checks[0].output)[1]);
const blockedIn = async (repo, change) =>
  (await repo.refuses("TYPE_ERROR", plan(change))).error.problems.map(({ file }) => file).toSorted();

test("a changed type is followed through every pair of ways to pass it on", async () => {
  const files = { "tsconfig.json": tsconfig(), "source.ts": SOURCE };
  for (const [first, one] of Object.entries(ROUTES)) {
    files[`${first}.ts`] = from(one, "source");
    for (const [second, two] of Object.entries(ROUTES)) {
      files[`${first}-${second}.ts`] = from(two, first);
      files[`${first}-${second}.use.ts`] = from(CONSUMER, `${first}-${second}`);
    }
  }
  const consumers = Object.keys(files).filter((file) => file.endsWith(".use.ts"));
  const repo = makeRepo(files);
  assert.deepEqual(await blockedIn(repo, edit("source.ts", "size: number", "size: string")), consumers.toSorted());
});

test("a file that takes only other exports is not checked, even through a barrel", async () => {
  const repo = makeRepo({
    "tsconfig.json": tsconfig(),
    "source.ts": SOURCE,
    "barrel.ts": from(ROUTES.star, "source"),
    "direct.ts": from(CONSUMER, "source"),
    "indirect.ts": from(CONSUMER, "barrel"),
  });
  assert.equal(await filesChecked(repo, edit("source.ts", "other = 1", "other = 2")), 2);
  assert.equal(await filesChecked(repo, edit("source.ts", "size: number", "size: number; more?: 1")), 4);
});

test("default exports, export =, and a name that comes from somewhere else now", async () => {
  const use = (line) => `${line}\nvalue.toFixed();\n`;
  const repo = makeRepo({
    "tsconfig.json": tsconfig(),
    "kinds.ts": "export type Kind = number;\nexport const value = 1;\n",
    "others.ts": 'export type Kind = string;\nexport const value = "";\n',
    "default.ts": 'import type { Kind } from "./kinds";\ndeclare const it: Kind;\nexport default it;\n',
    "default.use.ts": use('import value from "./default";'),
    "assigned.ts": 'import type { Kind } from "./kinds";\ndeclare const it: { value: Kind };\nexport = it;\n',
    "assigned.use.ts": use('import { value } from "./assigned";'),
    "grouped.ts": 'export * as group from "./kinds";\n',
    "grouped.use.ts": use('import { group } from "./grouped";\ndeclare const value: group.Kind;'),
    "barrel.ts": 'export * from "./kinds";\n',
    "barrel.use.ts": use('import { value } from "./barrel";'),
  });
  const users = ["assigned.use.ts", "default.use.ts", "grouped.use.ts"];
  assert.deepEqual(await blockedIn(repo, edit("kinds.ts", "number", "string")), users);
  for (const name of ["default", "assigned", "grouped", "barrel"])
    assert.deepEqual(await blockedIn(repo, edit(`${name}.ts`, "./kinds", "./others")), [`${name}.use.ts`]);
  assert.deepEqual(await blockedIn(repo, edit("barrel.ts", "export *", "export type *")), ["barrel.use.ts"]);
});

test("a type is followed where it was inferred from a file that is not imported, or from a private member", async () => {
  const repo = makeRepo({
    "tsconfig.json": tsconfig({ declaration: true }),
    "source.ts": SOURCE,
    "maker.ts": 'import type { Shape } from "./source";\nexport declare function make(): Shape;\n',
    "made.ts": 'import { make } from "./maker";\nexport const value = make();\n',
    "made.use.ts": from(CONSUMER, "made"),
    "box.ts": "export class Box {\n  private held = { size: 1 };\n}\n",
    "opened.ts": 'import { Box } from "./box";\nexport const value = new Box()["held"];\n',
    "opened.use.ts": from(CONSUMER, "opened"),
    "listed.ts": "interface Hidden { a: 1 }\ndeclare function get(): Hidden;\nexport { get, type Hidden as Shown };\n",
    "listed.use.ts": 'import { get } from "./listed";\nexport const got = get();\n',
  });
  assert.deepEqual(await blockedIn(repo, edit("source.ts", "number", "string")), ["made.use.ts"]);
  assert.deepEqual(await blockedIn(repo, edit("box.ts", "1", '""')), ["opened.use.ts"]);
  assert.deepEqual(await blockedIn(repo, edit("listed.ts", ", type Hidden as Shown", "")), ["listed.use.ts"]);
});

test.run();
