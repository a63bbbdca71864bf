import { createStore } from "./data/store.js";
import { signIn } from "./data/token.js";

export const SECTIONS = { worktrees: "Worktrees", plans: "Landings", builds: "Builds" } as const;
export type Section = keyof typeof SECTIONS;

export interface Route {
  section: Section;
  /** A plan's or a build's id, or a worktree's path. */
  id?: string;
  /** The snapshot of the worktree that is being reviewed. */
  snapshot?: string;
  /** The filter of the section's list, as a query string. */
  filter: string;
  /** The previous route. The first route has none, and leaves the focus where the browser put it. */
  from?: Pick<Route, "section" | "id">;
}

export const route = createStore<Route>({ section: "worktrees", filter: "" });

function addressOf({ section, id, snapshot, filter }: Route): string {
  const steps = [section, id, snapshot].flatMap((step) => (step ? encodeURIComponent(step) : []));
  return `#/${steps.join("/")}${filter && `?${filter}`}`;
}

/** A link within the present section keeps its filter. */
export function linkTo(section: Section, id?: string): string {
  return addressOf({ section, id, filter: section === route.get().section ? route.get().filter : "" });
}

/** Adds no step to the browser's history, and leaves the focus where it is. */
function amend(change: Partial<Route>): void {
  route.set({ ...route.get(), ...change });
  history.replaceState(null, "", location.pathname + addressOf(route.get()));
}

export function setFilter(key: string, value: string): void {
  const query = new URLSearchParams(route.get().filter);
  if (value === "") query.delete(key);
  else query.set(key, value);
  amend({ filter: query.toString() });
}

/** With `undefined`, the review starts again from what the worktree holds now. */
export function setReviewed(path: string, snapshot: string | undefined): void {
  if (route.get().id === path) amend({ snapshot });
}

export function goTo(section: Section, id?: string): void {
  location.hash = linkTo(section, id);
}

function decoded(text: string | undefined): string | undefined {
  try {
    return text && decodeURIComponent(text);
  } catch {
    return text;
  }
}

/** Extracts the token from an address that `git mfc serve` printed. */
export function tokenIn(address: string): string | undefined {
  return decoded(/#token=(.*)$/.exec(address)?.[1]);
}

function readAddress(from?: Route["from"]): void {
  const token = tokenIn(location.hash);
  if (token !== undefined) {
    history.replaceState(null, "", location.pathname + linkTo(from?.section ?? "worktrees", from?.id));
    signIn(token);
  }
  const [, section = "worktrees", id, snapshot, filter = ""] =
    /^#\/(worktrees|plans|builds)(?:\/([^/?]+))?(?:\/(\w+))?\/?(?:\?(.*))?$/.exec(location.hash) ?? [];
  // Any other id becomes part of a request's path, so it must not contain special characters.
  const isSafe = section === "worktrees" || /^[\w-]*$/.test(id ?? "");
  route.set({ section: section as Section, id: isSafe ? decoded(id) : undefined, snapshot, filter, from });
}

export function followAddress(): void {
  readAddress();
  addEventListener("hashchange", () => {
    const { section, id } = route.get();
    readAddress({ section, id });
  });
}
