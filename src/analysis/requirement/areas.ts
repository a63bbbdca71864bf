import { AREAS, type Area } from "../../model/requirement.js";

const AREA_WORDS: Record<Area, RegExp> = {
  database:
    /\b(database|db|(?<!\bhtml )tables?(?! of)|columns?|schemas?|migrations?|sql\w*|postgres\w*|mysql|persist\w*|stor(e|es|ed|ing|age)|saved?|foreign keys?)\b/i,
  api: /\b(apis?(?! (keys?|tokens?))|endpoints?|routes?|controllers?|rest(ful)?|graphql|http|back-?end|(returns?|responds? with|status) [1-5]\d\d)\b|\b(get|post|put|patch|delete) \//i,
  ui: /\b(ui|front-?end|pages?|screens?|forms?|buttons?|components?|modals?|dialogs?|dashboards?|widgets?|charts?|dropdowns?|clicks?|display(s|ed)?|render(s|ed)?)\b/i,
};

/** The areas that a text names or hints at. */
export function areasIn(text: string): Area[] {
  return AREAS.filter((area) => AREA_WORDS[area].test(text));
}

/**
 * A description that hints at no area is taken to be a whole feature. It gets every area in `present`, or all three if
 * that is empty.
 */
export function inferAreas(description: string, criteria: string[], present: Area[]): Area[] {
  const named = areasIn(description);
  const wanted = new Set([
    ...(named.length > 0 ? named : present.length > 0 ? present : AREAS),
    ...criteria.flatMap(areasIn),
  ]);
  if (wanted.has("database") && wanted.has("ui") && (present.length === 0 || present.includes("api")))
    wanted.add("api");
  return AREAS.filter((area) => wanted.has(area));
}
