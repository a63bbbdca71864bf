import { createStore } from "./data/store.js";
import { signIn } from "./data/token.js";

export const SECTIONS = { worktrees: "Worktrees", plans: "Plans", builds: "Builds" } as const;
export type Section = keyof typeof SECTIONS;

export interface Route {
  section: Section;
  id?: string;
  /** The filter of the section's list, as a query string. */
  filter: string;
  /** The previous route. The first route has none, and leaves the focus where the browser put it. */
  from?: Pick<Route, "section" | "id">;
}

export const route = createStore<Route>({ section: "worktrees", filter: "" });

/** A link within the present section keeps its filter. */
export function linkTo(
  section: Section,
  id?: string,
  filter = section === route.get().section ? route.get().filter : "",
): string {
  return `#/${section}${id === undefined ? "" : `/${id}`}${filter && `?${filter}`}`;
}

/** Adds no step to the browser's history, and leaves the focus where it is. */
export function setFilter(key: string, value: string): void {
  const query = new URLSearchParams(route.get().filter);
  if (value === "") query.delete(key);
  else query.set(key, value);
  route.set({ ...route.get(), filter: query.toString() });
  history.replaceState(null, "", location.pathname + linkTo(route.get().section, route.get().id));
}

export function goTo(section: Section, id?: string): void {
  location.hash = linkTo(section, id);
}

/** Extracts the token from an address that `git mfc serve` printed. */
export function tokenIn(address: string): string | undefined {
  const token = /#token=(.*)$/.exec(address)?.[1];
  try {
    return token && decodeURIComponent(token);
  } catch {
    return token;
  }
}

function readAddress(from?: Route["from"]): void {
  const token = tokenIn(location.hash);
  if (token !== undefined) {
    history.replaceState(null, "", location.pathname + linkTo(from?.section ?? "worktrees", from?.id));
    signIn(token);
  }
  const [, section = "worktrees", id, filter = ""] =
    /^#\/(plans|builds)(?:\/([\w-]+))?\/?(?:\?(.*))?$/.exec(location.hash) ?? [];
  route.set({ section: section as Section, id, filter, from });
}

export function followAddress(): void {
  readAddress();
  addEventListener("hashchange", () => {
    const { section, id } = route.get();
    readAddress({ section, id });
  });
}
