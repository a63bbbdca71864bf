import { unique } from "../../base/collections.js";
import { commonest, groupBy, nearness } from "./choose.js";
import { ENTITY, isPlainFolder, WHOLE, type Example } from "./examples.js";
import { usualCasing, type Layout } from "./layout.js";
import { casingOf, isPlural, plural, spell, wordsOf, type Casing, type Name } from "./names.js";
import { isRoleFolder, LAYER_OF } from "./roles.js";

/** A way of placing and naming an entity's file, with the files that follow it. */
export interface Convention {
  pattern: string;
  examples: Example[];
}

export function conventionsOf(examples: Example[]): Convention[] {
  const named = examples.filter(({ subject }) => subject !== undefined);
  return [...groupBy(named, ({ pattern }) => pattern)].map(([pattern, all]) => ({ pattern, examples: all }));
}

/** The folders inside a layer's folder that belong to one topic, such as `admin` in `routes/admin/`. */
export function topicFolders(pattern: string): string[] {
  const folders = pattern.split("/").slice(0, -1);
  const top = folders.findIndex(
    (folder, index) => isRoleFolder(folder) && !/^(apps|packages|services)$/.test(folders[index - 1] ?? ""),
  );
  const below = top === -1 ? [] : folders.slice(top + 1);
  return below.filter((folder) => !isPlainFolder(folder) && !folder.includes("\0") && !/^forms?$/i.test(folder));
}

/** How well a convention suits a new entity whose other files are at `near`. */
export function fitness({ pattern, examples }: Convention, layout: Layout, near: string[]): number {
  const subjects = unique(examples.flatMap(({ subject }) => subject ?? []));
  const support = subjects.reduce((sum, subject) => sum + (layout.sure.has(subject) ? 1 : 0.1), 0);
  const isNested = /[[$]/.test(pattern);
  return (
    (Math.sqrt(support) * (1 + nearness(pattern, near))) / 4 ** (topicFolders(pattern).length + (isNested ? 3 : 0))
  );
}

/** The path of `entity` under a convention. `whole` is a component's whole name. */
export function pathFor({ pattern, examples }: Convention, layout: Layout, entity: Name, whole = entity): string {
  const sure = examples.filter(({ subject }) => layout.sure.has(subject ?? ""));
  const known = examples.filter(({ subject }) => layout.known.has(subject ?? ""));
  const voters = [sure, known].find((some) => some.length > 0) ?? examples;
  let position = 0;
  return pattern.replace(new RegExp(`${ENTITY}|${WHOLE}`, "g"), (slot) => {
    const index = position++;
    const spelled = (some: Example[]): string[] => some.flatMap(({ spellings }) => spellings[index] ?? []);
    const casing = casingAmong(spelled(examples)) ?? usualCasing(layout, pattern);
    if (slot === WHOLE) return spell(whole, casing);
    const lastWords = spelled(voters).map((spelling) => wordsOf(spelling).at(-1) ?? "");
    const plurals = lastWords.filter(isPlural).length;
    const singulars = lastWords.filter((word) => !isPlural(word) && plural(word) !== word).length;
    const byDefault = examples.some(({ role }) => LAYER_OF[role] !== "types");
    return spell((plurals === singulars ? byDefault : plurals > singulars) ? plural(entity) : entity, casing);
  });
}

/**
 * The existing file that a new one should imitate. A .d.ts file that is about no entity is skipped, because it
 * describes someone else's module.
 */
export function exemplar(convention: Convention | undefined, layout: Layout): string | undefined {
  const examples = convention?.examples ?? [];
  const sure = examples.find(({ subject }) => layout.sure.has(subject ?? ""));
  return (sure ?? examples.find(({ path }) => !path.endsWith(".d.ts")))?.path;
}

function casingAmong(spellings: string[]): Casing | undefined {
  const casings = spellings.map(casingOf);
  const capitalised = casings.filter((casing) => casing === "pascal").length;
  return capitalised * 2 > casings.length ? "pascal" : commonest(casings.filter((casing) => casing !== "pascal"));
}
