import { isWithin, joinPath, splitPath } from "../../base/paths.js";
import { best, nearness } from "./choose.js";
import { conventionsOf, pathFor, topicFolders, type Convention } from "./conventions.js";
import { WHOLE, type Example } from "./examples.js";
import { configuredFolder, type Layout } from "./layout.js";
import { plural, spell, type Name } from "./names.js";
import type { PlannedFile } from "./planned-file.js";
import { isTemplate } from "./roles.js";
import { serverLanguage } from "./server-files.js";

const COMPONENTS_FOLDER = /^(.*\/)?(_?components?|views|templates)\//i;
const ASKS_FOR_FORM = /\b(forms?|crud|manag\w+|edit\w*|creat\w+|submit\w*)\b/i;

/** A new component for an entity. */
export function placeComponent(
  layout: Layout,
  entity: Name,
  text: string,
  near: string[],
  app: string | undefined,
): PlannedFile {
  const asked = ["list", "card", "chart"].find((kind) =>
    new RegExp(`\\b((${entity}|${plural(entity)}) ${kind}|${kind} of (\\w+ )?${plural(entity)})\\b`, "i").test(text),
  );
  const kind = asked === undefined || ASKS_FOR_FORM.test(text) ? "form" : asked;
  const components = layout.examples.filter(({ role, subject }) => role === "components" && subject !== undefined);
  const convention = best(
    conventionsOf(components.flatMap(inComponentsFolder(layout))),
    (one) => support(one, layout) * (1 + nearness(one.pattern, near) / 2),
  );
  const name = `${entity} ${kind}`;
  const usual = convention ? pathFor(convention, layout, entity, name) : defaultPath(layout, name);
  const path =
    app !== undefined && isTemplate(usual) && layout.config.components === undefined
      ? djangoTemplate(layout, app, name)
      : usual;
  return {
    path,
    task: `Write the ${entity} ${kind} component`,
    model: convention && best(convention.examples, ({ traits }) => (traits.includes(kind) ? 2 : 1))?.path,
    isDefault: !convention && layout.config.components === undefined,
  };
}

/**
 * Moves an example out of a folder that belongs to one topic or page. Such an example shows how to name a component,
 * but not where to put it.
 */
function inComponentsFolder(layout: Layout): (example: Example) => Example | [] {
  return (example) => {
    const { pattern, spellings, traits } = example;
    const home = COMPONENTS_FOLDER.exec(pattern)?.[0];
    const isNamed = pattern.includes(WHOLE) || /\/_?form\./.test(pattern);
    if (!isNamed || /[[$]/.test(pattern)) return [];
    if (home === undefined) return layout.config.components !== undefined || traits.length > 0 ? example : [];
    if (
      topicFolders(pattern.slice(Math.max(0, home.slice(0, -1).lastIndexOf("/")))).length === 0 ||
      layout.config.components !== undefined
    )
      return example;
    const moved = home + pattern.slice(pattern.includes(WHOLE) ? pattern.indexOf(WHOLE) : pattern.lastIndexOf("/") + 1);
    const slots = moved.split("\0").length - 1;
    return slots === 0 || home.includes("\0")
      ? []
      : { ...example, pattern: moved, spellings: spellings.slice(-slots), traits: [] };
  };
}

/** Scores a convention. Forms for entities count most, and generic widgets such as buttons least. */
function support({ pattern, examples }: Convention, layout: Layout): number {
  const weightOf = ({ subject = "", traits, path }: Example): number =>
    (layout.sure.has(subject) && traits.length > 0 ? 1 : 0.05) *
    (traits.includes("form") ? 4 : 1) *
    (/\/(ui|icons?|svg)\//.test(path) ? 0.1 : 1);
  const bySubject = new Map(
    examples.toSorted((a, b) => weightOf(a) - weightOf(b)).map((one) => [one.subject, weightOf(one)]),
  );
  const total = [...bySubject.values()].reduce((sum, weight) => sum + weight, 0);
  const isOneOff = bySubject.size === 1 && !COMPONENTS_FOLDER.test(pattern);
  return total * (isTemplate(pattern) ? 0.2 : 1) * (isOneOff ? 0.2 : 1);
}

/** A Django template goes under the app's name, in the app's own `templates` folder or else in the project's. */
function djangoTemplate(layout: Layout, app: string, name: string): string {
  const own = joinPath(app, "templates");
  const isUsed = (folder: string): boolean => layout.examples.some(({ path }) => isWithin(path, folder));
  return `${[own, "templates"].find(isUsed) ?? own}/${splitPath(app)[1]}/${spell(name, "snake")}.html`;
}

function defaultPath(layout: Layout, name: string): string {
  const used = layout.examples.find(({ role, path }) => role === "components" && !isTemplate(path))?.path;
  const extension = /\.\w+$/.exec(used ?? "")?.[0] ?? (serverLanguage(layout) === "js" ? ".jsx" : ".tsx");
  return joinPath(
    configuredFolder(layout, "components") ?? "frontend/src/components",
    spell(name, "pascal") + extension,
  );
}
