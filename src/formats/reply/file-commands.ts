// Recognises the commands that would change the repository's files if they were run.
import type { KnownFiles } from "./scanner.js";
import { operandsOf, type Command } from "./shell-line.js";

const EDITS = /^git (?:rm|mv) |(?:^| )(?:g?sed|perl) (?:.* )?(?:-[a-zA-Z]{0,3}i|--in-place)/;
const CHANGES_OPERANDS = /^(?:rm|unlink|mv|truncate|chmod)$/;
const RESTORES = /^git (?:checkout|restore) /;
const WRITES_TEXT = /^(?:cat|echo|printf)$/;

export type Condition = (known: KnownFiles) => Promise<boolean>;

interface CommandContext {
  /** Returns the path from the repository's root, or `undefined` if it is clearly outside the repository. */
  toRepositoryPath: (path: string) => string | undefined;
  /** Whether the command is part of a script that makes the change, and not advice on what to run afterwards. */
  isInScript: () => boolean;
}

/** The folder that a pattern is about: `rm src/*.js` changes src. */
function withoutPattern(path: string): string {
  return /^[^*?{]*(?=\/[^/]*[*?{])/.exec(path)?.[0] ?? path;
}

/** If any of these conditions is true, the command is part of the change and cannot be left out. */
export function conditionsForChange(
  { words, outputs }: Command,
  { toRepositoryPath, isInScript }: CommandContext,
): Condition[] {
  const [name = ""] = words;
  const line = words.join(" ");
  const operands = operandsOf(words);
  const each = (
    paths: string[],
    condition: (path: string, known: KnownFiles) => boolean | Promise<boolean>,
  ): Condition[] =>
    paths
      .flatMap((given) => toRepositoryPath(given) ?? [])
      .map((path) => async (known) => condition(withoutPattern(path), known));
  const written = outputs.map(({ path }) => path);
  const isKept = async (path: string, known: KnownFiles): Promise<boolean> => !(await known.isIgnored(path));
  // A copy of a template, such as .env.example, is a local file and not part of the change.
  const isCopy = /^(?:cp|mv)$/.test(name) && !/\.(?:example|sample|template|dist)\b/.test(operands[0] ?? "");
  return [
    ...each(EDITS.test(line) ? operands.slice(-1) : [], () => true),
    ...each([...(WRITES_TEXT.test(name) ? written : []), ...(isCopy ? operands.slice(-1) : [])], isKept),
    ...each([...written, ...(CHANGES_OPERANDS.test(name) ? operands : [])], (path, known) => known.isTracked(path)),
    ...each(
      CHANGES_OPERANDS.test(name) || RESTORES.test(line) ? operands : [],
      (path, known) => (name === "mv" || isInScript()) && known.isChanged(path),
    ),
    ...each(
      /^(?:touch|ln)$/.test(name) ? operands.slice(-1) : [],
      (path, known) => isInScript() && isKept(path, known),
    ),
  ];
}
