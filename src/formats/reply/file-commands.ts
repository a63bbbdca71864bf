// Commands that would change the repository's files, if they were run.
import type { Known } from "./scanner.js";
import { operandsOf, type Command } from "./shell-line.js";

const EDITS = /^git (?:rm|mv) |(?:^| )(?:g?sed|perl) (?:.* )?(?:-[a-zA-Z]{0,3}i|--in-place)/;
const CHANGES_ITS_OPERANDS = /^(?:rm|unlink|mv|truncate|chmod)$/;
const TAKES_BACK = /^git (?:checkout|restore) /;
const WRITES_TEXT = /^(?:cat|echo|printf)$/;

export type Condition = (known: Known) => Promise<boolean>;

interface Setting {
  /** A path from the root, or `undefined` for one that is surely not in the repository. */
  place: (path: string) => string | undefined;
  /** The command belongs to a script that makes the change, and not to advice for afterwards. */
  isInScript: () => boolean;
}

/** The folder that a pattern is about: `rm src/*.js` changes src. */
function withoutPattern(path: string): string {
  return /^[^*?{]*(?=\/[^/]*[*?{])/.exec(path)?.[0] ?? path;
}

/** The conditions, each of which would mean that leaving the command out leaves out part of the change. */
export function changesOf({ words, outputs }: Command, { place, isInScript }: Setting): Condition[] {
  const [name = ""] = words;
  const line = words.join(" ");
  const operands = operandsOf(words);
  const each = (paths: string[], condition: (path: string, known: Known) => boolean | Promise<boolean>): Condition[] =>
    paths.flatMap((given) => place(given) ?? []).map((path) => async (known) => condition(withoutPattern(path), known));
  const written = outputs.map(({ path }) => path);
  const isKept = async (path: string, known: Known): Promise<boolean> => !(await known.isIgnored(path));
  // The copy of a template, such as .env.example, is the user's own.
  const isCopy = /^(?:cp|mv)$/.test(name) && !/\.(?:example|sample|template|dist)\b/.test(operands[0] ?? "");
  return [
    ...each(EDITS.test(line) ? operands.slice(-1) : [], () => true),
    ...each([...(WRITES_TEXT.test(name) ? written : []), ...(isCopy ? operands.slice(-1) : [])], isKept),
    ...each([...written, ...(CHANGES_ITS_OPERANDS.test(name) ? operands : [])], (path, known) => known.isTracked(path)),
    ...each(
      CHANGES_ITS_OPERANDS.test(name) || TAKES_BACK.test(line) ? operands : [],
      (path, known) => (name === "mv" || isInScript()) && known.isChanged(path),
    ),
    ...each(
      /^(?:touch|ln)$/.test(name) ? operands.slice(-1) : [],
      (path, known) => isInScript() && isKept(path, known),
    ),
  ];
}
