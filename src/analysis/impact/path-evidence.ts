import { unique } from "../../base/collections.js";
import type { Corpus } from "./corpus.js";
import { columnOf, damped, rawAndRelative, type Column, type Evidence } from "./evidence.js";
import { withoutExtension } from "./file-kinds.js";
import { coverage, matchesOf, explainMatches, total, weightedByHistory } from "./matches.js";
import type { Query } from "./query.js";
import type { TermHistory } from "./term-history.js";
import { stemsIn } from "./words.js";

/** Whether one word is the start of the other, as with "auth" and "authentication". */
function isAbbreviation(a: string, b: string): boolean {
  return a !== b && Math.min(a.length, b.length) > 3 && (a.startsWith(b) || b.startsWith(a));
}

export function pathEvidence(corpus: Corpus, query: Query, history: TermHistory): Evidence {
  const { files, byNameStem: names, byFolderStem: folders } = corpus;
  const terms = query.terms.filter(({ kind }) => kind !== "identifier");
  const inName = matchesOf(corpus, terms, ({ stem }) => names.get(stem) ?? []);
  const inFolder = matchesOf(corpus, terms, ({ stem }) => folders.get(stem) ?? []);
  const inPath = matchesOf(corpus, terms, ({ stem }) =>
    unique([names, folders].flatMap((index) => index.get(stem) ?? [])),
  );
  const singles = [...new Set(files.flatMap(({ nameStems }) => nameStems))];
  const nearName = matchesOf(corpus, terms, ({ stem, kind }) =>
    kind === "word" ? singles.filter((one) => isAbbreviation(one, stem)).flatMap((one) => names.get(one) ?? []) : [],
  );
  const weights = new Map(terms.map(({ stem, weight }) => [stem, Math.min(weight, 1)]));
  const covered = (stems: string[]): number =>
    weights.get(stems.join("")) ?? stems.reduce((sum, stem) => sum + (weights.get(stem) ?? 0) / stems.length, 0);
  const scope = stemsIn(query.scope ?? "");
  return {
    columns: {
      ...rawAndRelative("name", total(corpus, inName), 2),
      ...rawAndRelative("folder", total(corpus, inFolder), 2),
      pathCovers: coverage(corpus, inPath),
      nearName: damped(total(corpus, nearName), 2),
      nameCovered: columnOf(files, ({ nameStems }) => covered(nameStems)),
      provenName: damped(total(corpus, weightedByHistory(inName, history, 0.12)), 1),
      provenFolder: damped(total(corpus, weightedByHistory(inFolder, history, 0.12)), 1),
      lastFolder: columnOf(files, ({ folderStems }) => covered(folderStems.slice(-1))),
      scopeInPath: columnOf(files, ({ nameStems, folderStems }) =>
        scope.reduce(
          (sum, one) => sum + Number(nameStems.includes(one) || folderStems.includes(one)) / scope.length,
          0,
        ),
      ),
    },
    explain: explainMatches("its path matches", [...inName, ...inFolder, ...nearName]),
  };
}

/**
 * Files that the text names, as `cart.ts` or `shop/cart` names src/shop/cart.ts. A name that fits many files counts
 * less.
 */
export function mentionEvidence({ files }: Corpus, query: Query): Evidence & { named: Column } {
  const named = new Float32Array(files.length);
  const given = new Map<number, string>();
  const words = new Set(query.text.split(/[\s`'",:;]+/).map((word) => word.replace(/^(\(|\.?\/)|[.)]+$/g, "")));
  for (const word of words) {
    if (!/.[./].|^[A-Z]{6,}$|file$/.test(word)) continue;
    const isNamed = (path: string): boolean => path.endsWith(`/${word}`) || withoutExtension(path).endsWith(`/${word}`);
    const fitting = [...files.keys()].filter(
      (file) => files[file]?.path.includes(word) && isNamed(`/${files[file].path}`),
    );
    const exact = fitting.filter((file) => withoutExtension(files[file]?.path ?? "") === withoutExtension(word));
    const chosen = exact.length > 0 ? exact : fitting;
    for (const file of chosen) {
      named[file] = Math.max(named[file] ?? 0, 1 / chosen.length);
      given.set(file, word);
    }
  }
  const explain = (file: number): string | undefined =>
    given.has(file) ? `the text names ${given.get(file)}` : undefined;
  return { columns: { named }, named, explain };
}
