// The type check of a one-file change, against `tsc --noEmit` from the very compiler that mfc loads there.
import assert from "node:assert/strict";
import fs from "node:fs";
import { createRequire } from "node:module";
import path from "node:path";
import { inProject } from "../lib/project.mjs";
import { Sandbox } from "../lib/sandbox.mjs";
import { changeOf } from "./changes.mjs";
import { atMost, grouped } from "./report.mjs";
import { age } from "./repositories.mjs";
import { assertExit, mfcApply, shell } from "./sides.mjs";
import { summarise } from "./timing.mjs";
import { EDITS, typescriptProject } from "./typescript-project.mjs";

/** Installs the TypeScript inside ts-morph as the project's own, and gives its version. */
function installCompiler(repo) {
  const require = createRequire(createRequire(import.meta.url).resolve("ts-morph"));
  const { getLibFiles, ts } = require("@ts-morph/common");
  const compiler = path.join(require.resolve("@ts-morph/common"), "../typescript.js");
  new Sandbox(repo.path("node_modules/typescript")).write({
    "package.json": JSON.stringify({ name: "typescript", version: ts.version }),
    "lib/typescript.js": fs.readFileSync(compiler),
    "lib/tsc.js": 'const ts = require("./typescript.js");\nts.executeCommandLine(ts.sys, () => {}, ts.sys.args);\n',
    ...Object.fromEntries(getLibFiles().map(({ fileName, text }) => [`lib/${fileName}`, text])),
  });
  for (const name of ["node_modules/@types/node", "node_modules/undici-types"])
    fs.cpSync(inProject(name), repo.path(name), { recursive: true, dereference: true });
  return ts.version;
}

export function makeProject(root, size) {
  const { files, models } = typescriptProject(size);
  const repo = Sandbox.create(root, files);
  age(repo);
  return { repo, models, version: installCompiler(repo) };
}

export async function typecheck({ home, race, scaled }) {
  const size = scaled(1000);
  const { repo, models, version } = makeProject(path.join(home, "typescript-project"), size);
  let turn = 0;
  const changing = (edit) => ({ repo, next: () => changeOf(repo, [models[(turn += 37) % models.length]], edit) });
  const seen = { body: [], signature: [] };
  const applying = (kind) =>
    mfcApply(changing(EDITS[kind]), "", {
      checks: { typecheck: "passed" },
      inspect({ checks: [{ output, durationMs }] }) {
        assert.ok(output.startsWith(`TypeScript ${version},`), output);
        seen[kind].push({ durationMs, files: Number(/Files checked: (\d+)/.exec(output)[1]) });
      },
    });
  const full = () => ({
    run: () => shell(repo, "node node_modules/typescript/lib/tsc.js --noEmit"),
    verify: assertExit,
  });
  const [body, signature, other] = await race(applying("body"), applying("signature"), full);

  const row = (kind, what, mfc) => {
    const medianOf = (key) => grouped(summarise(seen[kind].slice(-mfc.samples.length).map((one) => one[key])).median);
    return {
      title: `\`apply\` with the type check, ${what}`,
      note: `the check alone: ${medianOf("durationMs")} ms, ${medianOf("files")} files`,
      files: size,
      mfc,
      against: `\`tsc --noEmit\` ${version}`,
      other,
      target: atMost(0.4),
    };
  };
  return [row("body", "one function's body", body), row("signature", "one exported type", signature)];
}

/** A statement at the start of the first exported function. */
const addStatement = (text, number) =>
  text.replace(/^export (?:const \w+ = .*=>|function .*) \{\n/m, `$&  void ${number};\n`);

/** A one-line change with the warm compiler, against the project's own incremental `tsc` after the same change. */
export async function warm({ source, home, race, scaled, project }) {
  const repo = project
    ? source.open({ withDependencies: true })
    : makeProject(path.join(home, "warm-project"), scaled(1000)).repo;
  const files = repo
    .git("ls-files", "src/*.ts")
    .split("\n")
    .filter((file) => !/\.(test|spec|d)\.ts$/.test(file) && addStatement(repo.read(file), 0) !== repo.read(file));
  const changes = () => {
    let turn = 0;
    return { repo, next: () => changeOf(repo, [files[(turn += 37) % files.length]], addStatement) };
  };
  const tsc = `node node_modules/typescript/lib/tsc.js -p "$PROJECT" --noEmit --incremental --tsBuildInfoFile "$HOME/build-info"`;
  const env = { PROJECT: project ?? "tsconfig.json" };
  const [forMfc, forTsc] = [changes(), changes()];
  const incremental = () => {
    // It first catches up with what mfc has landed, so that each side is timed for one change.
    assertExit(shell(repo, tsc, env));
    repo.git("apply", forTsc.next().patch);
    repo.commit();
    return { run: () => shell(repo, tsc, env), verify: assertExit };
  };
  const [mfc, other] = await race(mfcApply(forMfc, "", { checks: { typecheck: "passed" } }), incremental);
  const megabytes = grouped(repo.mfc(["doctor", "--json"]).json.compiler.memoryBytes / 2 ** 20);
  const size = project ? source.size : scaled(1000);
  return [
    {
      title: "`apply` of one line, type check included",
      note: `the compiler holds ${megabytes} MB`,
      files: size,
      mfc,
      against: "Incremental `tsc`",
      other,
      target: atMost(0.4),
    },
  ];
}
