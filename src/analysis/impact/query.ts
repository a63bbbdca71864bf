import { stemmer } from "stemmer";
import { identifiersIn, identifierTerm, isDistinctive, termOf, wordsOf, type Term } from "./words.js";

export interface QueryTerm {
  term: Term;
  /** For a word or a pair, the text that `term` is the hash of. */
  stem: string;
  /** The term as it is written in the text. */
  shown: string;
  kind: "word" | "pair" | "identifier";
  inSubject: boolean;
  weight: number;
}

export interface Query {
  text: string;
  terms: QueryTerm[];
  /** `auth` in "fix(auth): …" or "auth: …". */
  scope: string | undefined;
  /** The words that name a field which the text adds to something: `due date` in "add a due date field to tasks". */
  newField: string | undefined;
}

const TEXT_READ = 8000;
const MOST_TERMS = 250;
const BODY_WEIGHT = 0.35;
const CHANGE_TYPE = /^(feat|fix|chore|refactor|perf|style|build|patch)(?=(\(.*?\))?!?:)/i;
const NEW_FIELD =
  /(?<=\b(?:add\w*|new|introduce) (?:an? |the )?(?<name>(?:[\w`'"-]+ ){1,3}?))(?:field|column|attribute|property)s?(?= (?:to|on|for|of|in)\b)/i;

/** Removes trailers and links, which say nothing about the code. */
export function cleanMessage(message: string): string {
  return message
    .slice(0, TEXT_READ)
    .replace(/^([\w-]+-by|change-(id|plan)|undoes-plan):.*$|https?:\/\/\S+/gim, "")
    .trim();
}

export function scopeOf(subject: string): string | undefined {
  const match = /^\w+\((.+?)\)!?:|^([\w/.-]+):|^\[(.+?)\]/.exec(subject.replace(/^(feat|fix|chore|refactor)!?:/i, ""));
  return (match?.[1] ?? match?.[2] ?? match?.[3])?.toLowerCase();
}

export function parseQuery(given: string): Query {
  const text = cleanMessage(given);
  const terms = new Map<Term, QueryTerm>();
  // In "add a due date field", the word "field" says what is done and not which code is meant, so it is left out.
  text
    .replace(NEW_FIELD, ",")
    .split("\n")
    .forEach((line, number) => {
      const inSubject = number === 0;
      const add = (kind: QueryTerm["kind"], shown: string, stemmed: string): void => {
        const term = kind === "identifier" ? identifierTerm(shown) : termOf(stemmed);
        const known = terms.get(term);
        if (known) known.weight = Math.min(known.weight + 0.1, known.inSubject ? 1.3 : 0.8);
        else terms.set(term, { term, stem: stemmed, shown, kind, inSubject, weight: inSubject ? 1 : BODY_WEIGHT });
      };
      let previous: string | undefined;
      identifiersIn(line.replace(/^[*-] /, "").replace(CHANGE_TYPE, "")).forEach((identifier, position) => {
        const words = wordsOf(identifier);
        const opensSentence = position === 0 && words.length < 2;
        if (words.length > 0 && isDistinctive(identifier) && !opensSentence) add("identifier", identifier, "");
        if (words.length === 0) previous = undefined;
        for (const word of words) {
          add("word", word, stemmer(word));
          if (previous !== undefined) add("pair", `${previous} ${word}`, stemmer(previous) + stemmer(word));
          previous = word;
        }
      });
    });
  const newField = NEW_FIELD.exec(text)?.groups?.["name"]?.trim();
  return { text, newField, terms: [...terms.values()].slice(0, MOST_TERMS), scope: scopeOf(text) };
}
