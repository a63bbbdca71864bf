import { unique } from "../../base/collections.js";
import { isPlural, nameOf, type Name } from "./names.js";
import { findPhrases, type Phrase } from "./phrases.js";
import * as words from "./vocabulary.js";

const LONGEST_NAME = 3;

/** The things that a text is about, in its order. `known` are the names that the repository has. */
export function findEntities(text: string, known: ReadonlySet<Name>): Name[] {
  const found = findPhrases(text, known).flatMap((phrase) => {
    const name = entityOf(phrase, known);
    return name === undefined ? [] : { name, isActor: phrase.isActor && words.ACTORS.has(name) };
  });
  const others = found.filter(({ isActor }) => !isActor);
  const names = unique((others.length > 0 ? others : found).map(({ name }) => name));
  // In "Blog posts … each post", both names mean one entity.
  return names.filter((name) => known.has(name) || !names.some((other) => other.endsWith(` ${name}`)));
}

/** Reads a phrase from its end, past words such as `page` and `email`, to the noun that they are about. */
function entityOf(phrase: Phrase, known: ReadonlySet<Name>): Name | undefined {
  const knownUpTo = (end: number): Name | undefined =>
    [LONGEST_NAME, 2, 1].map((length) => nameAt(phrase, end, length)).find((name) => known.has(name));
  let isMarked = false;
  for (let end = phrase.tokens.length; end > 0; end -= 1) {
    const [head, before] = [nameAt(phrase, end), nameAt(phrase, end - 1)];
    if (words.PRODUCTS.has(before) && words.TECHNICAL.has(head)) return undefined;
    const isPassed = [words.FEATURES, words.ATTRIBUTES, words.PRODUCTS].some((set) => set.has(head));
    const [own, owner] = [knownUpTo(end), knownUpTo(end - 1)];
    if (own?.includes(" ")) return own;
    if (owner && (isPassed || words.FACETS.has(head))) continue;
    if (own) return own;
    const isCompound = end > 1 && words.ENDINGS.has(head) && isPlural(phrase.tokens[end - 1]?.word ?? "");
    if (words.FIELDS.has(head) && !isCompound) return owner ?? knownUpTo(end - 2);
    if (words.TECHNICAL.has(head) && !isPassed && !isCompound) return owner;
    if (!isPassed) return isNewEntity(phrase, end, isMarked) ? newName(phrase, end, isMarked) : undefined;
    isMarked ||= words.FEATURES.has(head);
  }
  return undefined;
}

function nameAt({ tokens }: Phrase, end: number, length = 1): Name {
  return nameOf(tokens.slice(Math.max(0, end - length), Math.max(0, end)).flatMap(({ word }) => word.split(" ")));
}

/**
 * An unknown noun is an entity if it is plural, if a word such as `page` follows it, or if it is not part of something
 * else.
 */
function isNewEntity(phrase: Phrase, end: number, isMarked: boolean): boolean {
  const { tokens, lead, next, isMaintenance } = phrase;
  const isCounted = isPlural(tokens[end - 1]?.word ?? "");
  if ((tokens[end - 1]?.isAcronym && !isCounted) || (isMaintenance && !isMarked)) return false;
  if (words.MEANS.has(lead)) return isCounted && isMarked;
  const isPart = /^(with|has|have)$/.test(lead) || (lead.startsWith("add") && next === "to");
  return isCounted || isMarked || !isPart || [...words.ACTS.values()].includes(nameAt(phrase, end));
}

/** The noun before `end`, with the nouns that qualify it. Brands are left out. */
function newName(phrase: Phrase, end: number, isMarked: boolean): Name | undefined {
  const head = phrase.tokens[end - 1];
  let length = 1;
  for (; length < Math.min(end, LONGEST_NAME); length += 1) {
    const token = phrase.tokens[end - length - 1];
    const word = nameAt(phrase, end - length);
    const isBrand = words.PRODUCTS.has(word) || (token?.isCapitalised && !token.isAcronym && !head?.isCapitalised);
    if (isBrand || word === "admin" || (words.FEATURES.has(word) && !/^(api|feature)$/.test(word))) break;
    const mayBegin = words.BEGINNINGS.has(word) && isPlural(head?.word ?? "");
    if (words.TECHNICAL.has(word) && !isMarked && !mayBegin) return undefined;
  }
  const name = nameAt(phrase, end, length);
  return /^[a-z][a-z\d ]{1,59}$/.test(name) && !words.TECHNICAL.has(name) ? name : undefined;
}
