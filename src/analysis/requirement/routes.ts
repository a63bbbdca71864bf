import { joinPath } from "../../base/paths.js";
import { exemplar } from "./conventions.js";
import { existing, type Layout } from "./layout.js";
import { plural, type Name } from "./names.js";
import type { PlannedFile } from "./planned-file.js";
import { registryFor } from "./registry.js";
import { languageOf } from "./roles.js";
import {
  configuredFile,
  defaultLocation,
  sharedLocation,
  locationByConvention,
  type Location,
} from "./server-files.js";

/** The files that handle an entity's requests, in dependency order, and the file that registers new routes. */
export function placeRoutes(
  layout: Layout,
  entity: Name,
  near: string[],
  app: string | undefined,
): { files: PlannedFile[]; registry?: string } {
  const locations = locationsFor(layout, entity, near, app);
  const files = locations.flatMap((location): PlannedFile[] => {
    const { path, role, convention, isDefault } = location;
    const verb = existing(layout, path) ? "Update" : "Write";
    const task = `${verb} the ${role === "routes" ? "API routes" : "request handlers"} for ${plural(entity)}`;
    const [service, module] = ["service", "module"].map((kind) => companion(layout, location, kind, entity));
    return [...(service ?? []), { path, task, model: exemplar(convention, layout), isDefault }, ...(module ?? [])];
  });
  const outer = locations.at(-1);
  return { files, registry: outer && registryFor(layout, outer) };
}

function locationsFor(layout: Layout, entity: Name, near: string[], app: string | undefined): Location[] {
  const configured = configuredFile(layout, "routes");
  if (configured) return [configured];
  if (app !== undefined && layout.config.routes === undefined) {
    return [
      { path: joinPath(app, "views.py"), role: "controllers" },
      { path: joinPath(app, "urls.py"), role: "routes" },
    ];
  }
  const controller = locationByConvention(layout, "controllers", entity, near);
  const route = locationByConvention(layout, "routes", entity, controller ? [...near, controller.path] : near);
  if (controller && route) {
    const subjectsOf = (location: Location): unknown[] =>
      location.convention?.examples.map(({ subject }) => subject) ?? [];
    const [handled, routed] = [subjectsOf(controller), subjectsOf(route)];
    const arePaired =
      languageOf(route.path) === languageOf(controller.path) && handled.some((subject) => routed.includes(subject));
    if (arePaired) return [controller, route];
    return [handled.length > routed.length ? controller : route];
  }
  return [
    controller ??
      route ??
      sharedLocation(layout, "routes", entity, near) ??
      sharedLocation(layout, "controllers", entity, near) ??
      defaultLocation(layout, "routes", entity),
  ];
}

/** The `users.service.ts` or `users.module.ts` beside `users.controller.ts`, if most controllers have one. */
function companion(layout: Layout, { path, convention }: Location, kind: string, entity: Name): PlannedFile[] {
  const beside = (file: string): string => file.replace(/\.controller(?=\.\w+$)/, `.${kind}`);
  if (beside(path) === path || !convention) return [];
  const others = convention.examples.flatMap((example) => existing(layout, beside(example.path)) ?? []);
  const task = `Write the ${kind} for ${plural(entity)}`;
  return others.length * 2 >= convention.examples.length ? [{ path: beside(path), task, model: others[0] }] : [];
}
