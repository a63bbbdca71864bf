import { cargo } from "./cargo.js";
import { go } from "./go.js";
import type { Language, Suggestion } from "./language.js";
import { node } from "./node.js";
import { php } from "./php.js";
import { python } from "./python.js";
import { ruby } from "./ruby.js";
import { yarn } from "./yarn.js";

export const LANGUAGES: Language[] = [node, yarn, cargo, go, python, ruby, php];

/** Gives a suggestion for each language that the project at `root` uses. */
export async function suggestionsFor(root: string): Promise<Suggestion[]> {
  const all = await Promise.all(LANGUAGES.map(async (language) => language.suggest?.(root)));
  return all.filter((one) => one !== undefined);
}

export function setupOf(suggestions: Suggestion[]): string | undefined {
  return suggestions.flatMap(({ setup }) => setup ?? []).join(" && ") || undefined;
}
