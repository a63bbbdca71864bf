import { stripVTControlCharacters } from "node:util";

interface Judgement {
  passed: boolean;
  reason?: string;
  /** False if some of `expected` is prose, which was not checked. */
  isUnderstood: boolean;
}

type Clause = { exitCode: number } | { contains: string } | { count: number; orMore: boolean };

const EXIT = /^(?:exit|exits|return|returns)(?: with)?(?: (?:code|status))?:? (\d+)$/i;
const CONTAINS = /^(?:(?:stdout|output) )?(?:contains|includes):? (?:(['"`])(.*)\1|(\S+))$/i;
const AT_LEAST = /^(?:at least|>=|≥) ?(\d+(?:\.\d+)?)(?: [a-z]+){0,3}$/i;
const EXACTLY = /^(-?\d+(?:\.\d+)?)(?: \([^()]*\))?$/;
/** Matches a quoted passage, which is kept whole, or a separator between two clauses. */
const SEPARATOR = /(?<!\w)(['"`]).{0,1000}?\1(?![^ ,;.])|([,;] (?:and )?| and |[,;](?!\d))/gi;

function splitClauses(text: string): string[] {
  const clauses: string[] = [];
  let start = 0;
  for (const match of text.matchAll(SEPARATOR)) {
    if (match[2] === undefined) continue;
    clauses.push(text.slice(start, match.index));
    start = match.index + match[0].length;
  }
  return [...clauses, text.slice(start)].map((clause) => clause.trim().replace(/\.$/, "")).filter(Boolean);
}

function readClause(written: string): Clause | undefined {
  const text = /^(['"`])(.*)\1$/.exec(written)?.[2] ?? written;
  if (/^ok$/i.test(text)) return { contains: text };
  const [exit, contains, atLeast, exactly] = [EXIT, CONTAINS, AT_LEAST, EXACTLY].map((form) => form.exec(text));
  if (exit) return { exitCode: Number(exit[1]) };
  if (contains) return { contains: contains[2] ?? contains[3] ?? "" };
  const count = (atLeast ?? exactly)?.[1];
  return count === undefined ? undefined : { count: Number(count), orMore: Boolean(atLeast) };
}

function unmetReason(clause: Clause, stdout: string): string | undefined {
  if ("exitCode" in clause) return undefined;
  if ("contains" in clause) {
    return stdout.includes(clause.contains) ? undefined : `the output does not contain "${clause.contains}"`;
  }
  const text = stdout.trimEnd();
  const found = /(?<![\w.])-?\d+(?:\.\d+)?/.exec(text.slice(text.lastIndexOf("\n") + 1))?.[0];
  const wanted = `${clause.orMore ? "at least " : ""}${clause.count}`;
  if (found === undefined) return `expected ${wanted}, but the last line of the output has no number`;
  const fits = clause.orMore ? Number(found) >= clause.count : Number(found) === clause.count;
  return fits ? undefined : `expected ${wanted}, but the last line of the output says ${found}`;
}

/**
 * Judges a command's result. It must exit with 0, unless `expected` names another status. The rest of `expected` can
 * only add conditions.
 */
export function judgeOutput(expected: string, result: { exitCode: number | null; stdout: string }): Judgement {
  const read = splitClauses(expected.trim().replace(/\r?\n/g, "; ")).map(readClause);
  const clauses = read.filter((clause) => clause !== undefined);
  const isUnderstood = clauses.length === read.length;
  const wanted = clauses.find((clause) => "exitCode" in clause)?.exitCode ?? 0;
  if (result.exitCode !== wanted) {
    const ending = result.exitCode === null ? "was stopped before it ended" : `exited with ${result.exitCode}`;
    return { passed: false, reason: `the command ${ending}; expected exit code ${wanted}`, isUnderstood };
  }
  const stdout = stripVTControlCharacters(result.stdout);
  const reasons = clauses.flatMap((clause) => unmetReason(clause, stdout) ?? []);
  if (reasons.length > 0) return { passed: false, reason: reasons.join("; "), isUnderstood };
  return { passed: true, isUnderstood };
}
