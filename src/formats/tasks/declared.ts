import { getOrCreate, required, unique } from "../../base/collections.js";
import type { Problem } from "../../model/errors/errors.js";
import { nearestWord } from "../../model/errors/validate.js";
import { seriesOf, warn, type TaskDraft, type Group } from "./draft.js";
import { isNothing } from "./fields.js";

const RANGE_WORD = /^(?:to|through|thru|-)$/i;
const FILLER = /^(?:and|tasks?|steps?|[&+])$/i;
const MOST_SUGGESTIONS = 50;

/** An id in a form that is the same for `T-15`, `t015` and `T-015`. */
const looseForm = (id: string): string => id.toLowerCase().replace(/(?<!\d)0+(?=\d)|[-_ ]/g, "");

/** The ids that each task says it depends on, with ranges and groups expanded. Unknown ids are added to `problems`. */
export function resolveDeclared(drafts: TaskDraft[], groups: Group[], problems: Problem[]): string[][] {
  const ids = unique(drafts.map(({ task }) => task.id));
  const meanings = new Map<string, string[]>([
    ...ids.map((id): [string, string[]] => [id.toLowerCase(), [id]]),
    ...groups.map(({ id, members }): [string, string[]] => [id, members.map(({ task }) => task.id)]),
    ...ids.map((id): [string, string[]] => [id, [id]]),
  ]);
  const lookUp = (word: string): string[] | undefined => meanings.get(word) ?? meanings.get(word.toLowerCase());
  const sorted = ids.toSorted(new Intl.Collator("en", { numeric: true }).compare);
  const ranks = new Map(sorted.map((id, rank) => [id, rank]));
  const places = new Map(ids.map((id, place) => [id, place]));
  const series = new Set(ids.map((id) => looseForm(seriesOf(id))));
  const byLooseForm = new Map<string, string[]>();
  for (const id of ids) getOrCreate(byLooseForm, looseForm(id), () => []).push(id);

  /** Within one series a range goes by number, and otherwise by the order of the list. */
  const between = (ends: string[]): string[] => {
    const isSeries = unique(ends.map(seriesOf)).length === 1;
    const at = ends.map((id) => required((isSeries ? ranks : places).get(id))).toSorted((a, b) => a - b);
    return (isSeries ? sorted : ids).slice(at[0], required(at.at(-1)) + 1);
  };

  /** Splits a range such as `T004-T007` or `T004-007` into three words. */
  const splitRange = (word: string): string[] => {
    if (lookUp(word) || word.length > 200) return [word];
    const dash = [...word.matchAll(/-/g)].find(({ index }) => lookUp(word.slice(0, index)))?.index;
    if (dash === undefined || !/\d/.test(word.slice(dash))) return [word];
    return [word.slice(0, dash), "-", word.slice(dash + 1)];
  };

  const wordsOf = (text: string): string[] =>
    text
      .replace(/\([^()]*\)/g, " ")
      .replace(/\.{2,3}|[–—…]/g, " - ")
      .split(/[\s,;/"'[\]#]+|<br>/)
      .map((word) => word.replace(/^_|[._:]{1,3}$/g, ""))
      .filter((word) => word !== "" && (lookUp(word) || !FILLER.test(word)))
      .flatMap(splitRange);

  return drafts.map((draft) => {
    const { task, declared } = draft;
    const found = new Set<string>();
    for (const { text, line, ...form } of declared) {
      // A remark may follow "None", and it may still name a task.
      const isNone = !lookUp(text) && /^[_*]*(none|nothing|n\/a|no dependencies)\b/i.test(text);
      const isSentence = form.isSentence || isNone;
      const unknown = (word: string): void => {
        const mayGuess = problems.length < MOST_SUGGESTIONS;
        const others = mayGuess ? ids.filter((id) => id !== task.id) : [];
        const near = byLooseForm.get(looseForm(word))?.[0] ?? nearestWord(word, others);
        const message = `depends on ${word}, which is not in the list${near ? `; did you mean ${near}?` : ""}`;
        const hint = near ? `Write ${near}, or remove the dependency.` : "Name a task's id, or remove the dependency.";
        problems.push({ code: "MISSING_DEPENDENCY", at: task.id, line: line + 1, message, hint });
      };
      if (!lookUp(text) && isNothing(text)) continue;
      const words = lookUp(text) ? [text] : wordsOf(text);
      const isId = (word: string): boolean => /\d/.test(word) && (!isSentence || series.has(looseForm(seriesOf(word))));
      // Where ids have no digits, any word may be one.
      const isStrict = !isSentence && words.every((word) => !/\d/.test(word));
      if (isStrict && words.length > 1 && !words.some(lookUp)) {
        unknown(`"${text}"`);
        continue;
      }
      let previous: string[] = [];
      for (const [at, written] of words.entries()) {
        const before = words[at - 1] ?? "";
        const endsRange = previous.length > 0 && RANGE_WORD.test(before);
        const word = endsRange && /^\d+$/.test(written) ? seriesOf(previous[0] ?? "") + written : written;
        // In a sentence, a number after other words is a count, a version or a requirement.
        const isAside = /^\d/.test(word) && /^\p{L}+$/u.test(before) && !endsRange;
        if (isSentence && isAside) continue;
        const alike = lookUp(word) || isAside ? [] : (byLooseForm.get(looseForm(word)) ?? []);
        if (alike.length === 1) warn(draft, line, `${word} is taken to mean ${alike.join()}`);
        const named =
          isAside && /^phase$/i.test(before) ? undefined : (lookUp(word) ?? (alike.length === 1 ? alike : undefined));
        if (!named && !RANGE_WORD.test(word) && (isStrict || isId(word))) unknown(isAside ? `${before} ${word}` : word);
        if (named && endsRange) {
          for (const id of between([...previous, ...named])) if (id !== task.id) found.add(id);
        } else {
          for (const id of named ?? []) if (id !== task.id || named?.length === 1) found.add(id);
        }
        if (!RANGE_WORD.test(word)) previous = named ?? [];
      }
    }
    return [...found];
  });
}
