import { joinPath, splitPath } from "../../base/paths.js";
import { nearness } from "./choose.js";
import { exemplar } from "./conventions.js";
import type { Layout } from "./layout.js";
import { spell, type Name } from "./names.js";
import type { PlannedFile } from "./planned-file.js";
import { languageOf } from "./roles.js";
import {
  configuredFile,
  defaultLocation,
  serverLanguage,
  sharedLocation,
  locationByConvention,
  type Location,
} from "./server-files.js";

/** The files that define an entity: its model, its type, or both if the project has both. */
export function placeTypes(layout: Layout, entity: Name, near: string[], app: string | undefined): PlannedFile[] {
  return locationsFor(layout, entity, near, app).map(({ path, role, convention, isDefault }) => {
    const task = `Define the ${spell(entity, "pascal")} ${role === "models" ? "model" : "type"}`;
    return { path, task, model: exemplar(convention, layout), isDefault };
  });
}

function locationsFor(layout: Layout, entity: Name, near: string[], app: string | undefined): Location[] {
  const configured = configuredFile(layout, "types");
  if (configured) return [configured];
  if (app !== undefined && layout.config.types === undefined)
    return [{ path: joinPath(app, "models.py"), role: "models" }];

  const shared = sharedLocation(layout, "models", entity, near);
  const model = shared?.path.endsWith(".prisma")
    ? shared
    : (locationByConvention(layout, "models", entity, near) ?? shared);
  const beside = [...near, ...(model ? [model.path] : [])];
  const type =
    locationByConvention(layout, "types", entity, beside) ??
    (model ? undefined : sharedLocation(layout, "types", entity, beside));
  if (model) return type && goesWith(layout, type, model) ? [model, type] : [model];
  if (type) return [type];
  const hasNoTypes = serverLanguage(layout) === "js" && layout.config.types === undefined && layout.examples.length > 0;
  return hasNoTypes ? [] : [defaultLocation(layout, "types", entity)];
}

/** Beside a model, a type file is wanted only where other entities have one too. */
function goesWith(layout: Layout, type: Location, model: Location): boolean {
  if (exemplar(type.convention, layout) === undefined) return false;
  const isUsual = type.convention?.examples.some(
    ({ subject }) => layout.sure.has(subject ?? "") || layout.declared.has(subject ?? ""),
  );
  const isAlike = model.path.endsWith(".prisma") || languageOf(type.path) === languageOf(model.path);
  return (
    isAlike && (isUsual === true || nearness(type.path, [model.path]) >= splitPath(type.path)[0].split("/").length - 1)
  );
}
