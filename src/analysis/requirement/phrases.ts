import { isPlural, nameOf, singular, wordsOf, type Name } from "./names.js";
import * as words from "./vocabulary.js";

interface Token {
  /** In lower case. An identifier such as `OrderItem` is one token of several words. */
  word: string;
  isAcronym: boolean;
  isCapitalised: boolean;
}

/** A run of nouns, with the words around it. */
export interface Phrase {
  tokens: Token[];
  /** The nearest preposition or verb before it. */
  lead: string;
  next: string;
  /** The phrase names the person who acts or who owns something. */
  isActor: boolean;
  /** Its sentence is about fixing or improving something that exists. */
  isMaintenance: boolean;
}

const LINK_OR_FILE = /\bhttps?:\S+|(?<![\w.-])[\w.-]+\.(?:[jt]sx?|py|go|rb|json|md|sql|ya?ml)\b/g;
const TOKEN = /['’]s\b|[\p{L}\p{N}_]+|[,:()/&]/gu;
const GRANTS = /^(let|allow|enable)s?$/;

/** The noun phrases of an English text. A `known` name counts as a noun wherever it can be one. */
export function findPhrases(text: string, known: ReadonlySet<Name>): Phrase[] {
  const sentences = text.replace(LINK_OR_FILE, " ").split(/[.!?;](?=\s|$)|\n/);
  return sentences.flatMap((sentence) => phrasesOf(tokensOf(sentence), known));
}

function tokensOf(sentence: string): Token[] {
  const isShouted = !/\p{Ll}/u.test(sentence);
  return [...sentence.replace(/['’](t|re|ll|ve)\b/g, "").matchAll(TOKEN)].map(([raw], index) => {
    const lower = raw.toLowerCase();
    const isAcronym = !isShouted && /^\p{Lu}[\p{Lu}\d]+s?$/u.test(raw);
    const isWhole = isAcronym || words.PRODUCTS.has(lower) || !/^[\p{L}\p{N}]/u.test(raw);
    const word = isWhole ? lower : wordsOf(raw).join(" ");
    return { word, isAcronym, isCapitalised: index > 0 && /^\p{Lu}/u.test(raw) };
  });
}

function isFormOf(verbs: ReadonlySet<string>, word: string): boolean {
  const stem = word.replace(/ing$/, "");
  return !words.LOOKALIKES.has(singular(word)) && [singular(word), stem, `${stem}e`].some((base) => verbs.has(base));
}

function isGrammar(word: string): boolean {
  const { DETERMINERS, MODALS, MEANS, FUNCTION_WORDS } = words;
  return !/^\p{L}./u.test(word) || [DETERMINERS, MODALS, MEANS, FUNCTION_WORDS].some((set) => set.has(word));
}

/** `mayBeVerb` is true if the word is where a clause could have its verb. */
function isVerb(word: string, after: string, mayBeVerb: boolean, isKnown: boolean): boolean {
  if (!isKnown && (isFormOf(words.VERBS, word) || isFormOf(words.MAINTENANCE_VERBS, word))) return true;
  if (!mayBeVerb || isPlural(word)) return false;
  const hasObject = !isGrammar(after) && !words.FEATURES.has(singular(after));
  return words.DETERMINERS.has(after) || (hasObject && words.VERB_NOUNS.has(word) && (!isKnown || isPlural(after)));
}

function isModifier(word: string): boolean {
  if (words.LOOKALIKES.has(word) || words.FEATURES.has(word) || words.TECHNICAL.has(word)) return false;
  return words.ADJECTIVES.has(word) || /..(ly|ed|ing|able|ible|ous|ful|less)$/.test(word);
}

/** Splits a sentence at every word that is not a noun. */
function phrasesOf(tokens: Token[], known: ReadonlySet<Name>): Phrase[] {
  const phrases: Phrase[] = [];
  const isMaintenance = tokens.slice(0, 2).some(({ word }) => words.MAINTENANCE_VERBS.has(word));
  let run: Token[] = [];
  let lead = "";
  let verbIsDue = false;
  const close = (next: string): void => {
    const isActor =
      GRANTS.test(lead) || lead === "as" || words.MODALS.has(next) || /^((want|need)s?|['’]s)$/.test(next);
    if (run.length > 0) phrases.push({ tokens: run, lead, next, isActor, isMaintenance });
    run = [];
  };
  for (const [index, token] of tokens.entries()) {
    const { word } = token;
    const [before = "", after = ""] = [tokens[index - 1]?.word, tokens[index + 1]?.word];
    const endsPlural = run.length > 0 && isPlural(before);
    const isDue: boolean = verbIsDue || (endsPlural && GRANTS.test(lead));
    const mayBeVerb = run.length === 0 ? /^(|and|or|to|,)$/.test(before) : endsPlural;
    const isKnown = known.has(nameOf(word.split(" ")));
    if (isGrammar(word) && !(isDue && words.ACTS.has(word))) {
      verbIsDue =
        words.MODALS.has(word) ||
        (word === "to" && (GRANTS.test(lead) || /^(want|need|able|ability|way)s?$/.test(before))) ||
        (verbIsDue && /^(not|also|only)$/.test(word));
      close(word);
      if (word === "," && lead === "as") lead = "";
      if (words.MEANS.has(word) || /^(with|for|of|to|on)$/.test(word)) lead = word;
    } else if (isDue ? !word.endsWith("ly") || words.ACTS.has(word) : isVerb(word, after, mayBeVerb, isKnown)) {
      close(word);
      lead = word;
      verbIsDue = false;
      const act = words.ACTS.get(word);
      if (act) phrases.push({ tokens: [{ ...token, word: act }], lead, next: "", isActor: false, isMaintenance });
    } else if (!isKnown && isModifier(word) && !known.has(nameOf([word, after]))) {
      close(word);
    } else {
      if (endsPlural && !words.FEATURES.has(singular(word))) close(word);
      run.push(token);
    }
  }
  close("");
  return phrases;
}
