// A one-line change to a compiled project: checked by mfc, against the same build and test in a checkout.
import { spawnSync } from "node:child_process";
import path from "node:path";
import { Sandbox } from "../lib/sandbox.mjs";
import { changeOf } from "./changes.mjs";
import { grouped } from "./report.mjs";
import { mfcApply, scripted } from "./sides.mjs";

const FUNCTIONS = 60;
const upTo = (count, line) => Array.from({ length: count }, (_, at) => line(at));
const entries = (count, entry) => Object.fromEntries(upTo(count, entry));

const PROJECTS = {
  make: (count) => ({
    edited: "part0.c",
    check: "make -s test",
    keep: ["build"],
    files: {
      ".gitignore": "build\n",
      Makefile: `test: build/app\n\tbuild/app
build/app: $(patsubst %.c,build/%.o,$(wildcard *.c))\n\t$(CC) -o $@ $^
build/%.o: %.c\n\tmkdir -p build; $(CC) -O2 -c -o $@ $<\n`,
      "main.c": "int f0_0(int);\nint main(void) { return f0_0(0); }\n",
      ...entries(count, (part) => [
        `part${part}.c`,
        upTo(
          FUNCTIONS,
          (at) => `int f${part}_${at}(int n) { int s = 0; while (n--) s += n * ${at} % 7; return s; }\n`,
        ).join(""),
      ]),
    },
  }),
  cargo: (count) => ({
    edited: "src/lib.rs",
    check: "cargo test --offline --quiet",
    files: {
      ".gitignore": "target\nCargo.lock\n",
      "Cargo.toml": `[package]\nname = "app"\nversion = "0.1.0"\nedition = "2021"\n[dependencies]\n${upTo(count, (part) => `part${part} = { path = "part${part}" }\n`).join("")}`,
      "src/lib.rs": "#[test]\nfn sums() { assert_eq!(part0::f0(1), 0); }\n",
      ...entries(count, (part) => [
        `part${part}/Cargo.toml`,
        `[package]\nname = "part${part}"\nversion = "0.1.0"\nedition = "2021"\n`,
      ]),
      ...entries(count, (part) => [
        `part${part}/src/lib.rs`,
        upTo(FUNCTIONS, (at) => `pub fn f${at}(n: u32) -> u32 { (0..n).map(|i| i * ${at} % 7).sum() }\n`).join(""),
      ]),
    },
  }),
};

export async function incremental({ home, race, scaled }) {
  const rows = [];
  const count = scaled(100);
  for (const [tool, describe] of Object.entries(PROJECTS)) {
    if (spawnSync(tool, ["--version"]).status !== 0) {
      console.error(`${tool} is not installed, so its row is left out.`);
      continue;
    }
    const { edited, check, keep, files } = describe(count);
    const changesIn = (name) => {
      const config = JSON.stringify({ worktree: { keep } });
      const repo = Sandbox.create(path.join(home, `${tool}-${name}`), { ...files, ".mfcrc": config });
      return { repo, next: () => changeOf(repo, [edited], (text, serial) => `${text}// change ${serial}\n`) };
    };
    const [mfc, other, fixed] = await race(
      mfcApply(changesIn("mfc"), `--check '${check}'`, { checks: { [check]: "passed" } }),
      scripted(changesIn("plain"), `git apply --index "$PATCH"; ${check}; git commit -q -m change`),
      mfcApply(changesIn("fixed"), "--check true", { checks: { true: "passed" } }),
    );
    rows.push({
      title: `\`apply --check '${check}'\`, one line in one of ${count} parts`,
      files: Object.keys(files).length,
      mfc,
      against: "The same in a checkout",
      other,
      target: {
        text: `at most 1.5×, plus the ${grouped(fixed.median)} ms of \`--check true\``,
        isMet: () => mfc.median <= 1.5 * other.median + fixed.median,
      },
    });
  }
  return rows;
}
