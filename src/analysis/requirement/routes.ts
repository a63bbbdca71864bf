import { joinPath } from "../../base/paths.js";
import { exemplar } from "./conventions.js";
import { existing, type Layout } from "./layout.js";
import { plural, type Name } from "./names.js";
import type { Placement } from "./placement.js";
import { registryFor } from "./registry.js";
import { languageOf } from "./roles.js";
import { configuredFile, defaultSpot, sharedSpot, spotByConvention, type Spot } from "./server-files.js";

/** An entity's request handling, each file after those it uses, and the file that makes new routes known. */
export function placeRoutes(
  layout: Layout,
  entity: Name,
  near: string[],
  app: string | undefined,
): { files: Placement[]; registry?: string } {
  const spots = spotsFor(layout, entity, near, app);
  const files = spots.flatMap((spot): Placement[] => {
    const { path, role, convention, isDefault } = spot;
    const verb = existing(layout, path) ? "Update" : "Write";
    const task = `${verb} the ${role === "routes" ? "API routes" : "request handlers"} for ${plural(entity)}`;
    const [service, module] = ["service", "module"].map((kind) => companion(layout, spot, kind, entity));
    return [...(service ?? []), { path, task, model: exemplar(convention, layout), isDefault }, ...(module ?? [])];
  });
  const outer = spots.at(-1);
  return { files, registry: outer && registryFor(layout, outer) };
}

function spotsFor(layout: Layout, entity: Name, near: string[], app: string | undefined): Spot[] {
  const configured = configuredFile(layout, "routes");
  if (configured) return [configured];
  if (app !== undefined && layout.config.routes === undefined) {
    return [
      { path: joinPath(app, "views.py"), role: "controllers" },
      { path: joinPath(app, "urls.py"), role: "routes" },
    ];
  }
  const controller = spotByConvention(layout, "controllers", entity, near);
  const route = spotByConvention(layout, "routes", entity, controller ? [...near, controller.path] : near);
  if (controller && route) {
    const subjectsOf = (spot: Spot): unknown[] => spot.convention?.examples.map(({ subject }) => subject) ?? [];
    const [handled, routed] = [subjectsOf(controller), subjectsOf(route)];
    const arePaired =
      languageOf(route.path) === languageOf(controller.path) && handled.some((subject) => routed.includes(subject));
    if (arePaired) return [controller, route];
    const weightOf = (spot: Spot): number => subjectsOf(spot).length + (existing(layout, spot.path) ? 1e6 : 0);
    return [weightOf(controller) > weightOf(route) ? controller : route];
  }
  return [
    controller ??
      route ??
      sharedSpot(layout, "routes", entity, near) ??
      sharedSpot(layout, "controllers", entity, near) ??
      defaultSpot(layout, "routes", entity),
  ];
}

/** The `users.service.ts` or `users.module.ts` beside `users.controller.ts`, if most controllers have one. */
function companion(layout: Layout, { path, convention }: Spot, kind: string, entity: Name): Placement[] {
  const beside = (file: string): string => file.replace(/\.controller(?=\.\w+$)/, `.${kind}`);
  if (beside(path) === path || !convention) return [];
  const others = convention.examples.flatMap((example) => existing(layout, beside(example.path)) ?? []);
  const isNew = !existing(layout, path);
  const isWanted = isNew
    ? others.length * 2 >= convention.examples.length
    : kind === "service" && existing(layout, beside(path));
  const task = `${isNew ? "Write" : "Update"} the ${kind} for ${plural(entity)}`;
  return isWanted ? [{ path: beside(path), task, model: others[0] }] : [];
}
