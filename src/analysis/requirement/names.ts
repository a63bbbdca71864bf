import { split } from "change-case";
import pluralize from "pluralize";
import { PRODUCTS } from "./vocabulary.js";

/** Lower-case words separated by spaces, with the last in the singular, as in `order item`. */
export type Name = string;

export type Casing = "kebab" | "snake" | "camel" | "pascal";

export function wordsOf(text: string): string[] {
  return split(text).map((word) => word.toLowerCase());
}

/** Words that the library would turn into Latin singulars that no programmer uses. */
const UNCHANGED = /^(data|metadata|media|sms|dns|canvas)$/;

export function singular(word: string): string {
  return UNCHANGED.test(word) || PRODUCTS.has(word) ? word : pluralize.singular(word);
}

export function isPlural(word: string): boolean {
  return singular(word) !== word;
}

export function nameOf(words: string[]): Name {
  return words.map((word, index) => (index === words.length - 1 ? singular(word) : word)).join(" ");
}

export function plural(name: Name): string {
  return name.replace(/\S+$/, (word) => (UNCHANGED.test(word) ? word : pluralize.plural(word)));
}

export function spell(phrase: string, casing: Casing): string {
  if (casing === "kebab" || casing === "snake") return phrase.replaceAll(" ", casing === "kebab" ? "-" : "_");
  const joined = phrase.replace(/ (.)/gu, (_, letter: string) => letter.toUpperCase());
  return casing === "camel" ? joined : joined.replace(/^./u, (letter) => letter.toUpperCase());
}

/** Returns `undefined` for one lower-case word, because that fits three casings. */
export function casingOf(spelling: string): Casing | undefined {
  if (/^\p{Lu}/u.test(spelling)) return "pascal";
  if (/.-./.test(spelling)) return "kebab";
  if (/[^_]_[^_]/.test(spelling)) return "snake";
  return /\p{Lu}/u.test(spelling) ? "camel" : undefined;
}

/** Returns a function that tells whether `text` contains a name as whole words, in the singular or the plural. */
export function mentionsIn(text: string): (name: Name) => boolean {
  const padded = ` ${wordsOf(text).join(" ")} `;
  return (name) => padded.includes(` ${name} `) || padded.includes(` ${plural(name)} `);
}

export function mentions(text: string, name: Name): boolean {
  return mentionsIn(text)(name);
}
