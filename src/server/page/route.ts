import { createStore } from "./data/store.js";
import { signIn } from "./data/token.js";

export type Section = "plans" | "builds";

export interface Route {
  section: Section;
  id?: string;
  /** The previous route. The first route has none, and leaves the focus where the browser put it. */
  from?: Pick<Route, "section" | "id">;
}

export const route = createStore<Route>({ section: "plans" });

export const linkTo = (section: Section, id?: string): string => `#/${section}${id === undefined ? "" : `/${id}`}`;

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
    history.replaceState(null, "", location.pathname + linkTo(from?.section ?? "plans", from?.id));
    signIn(token);
  }
  const [, section, id] = /^#\/(plans|builds)(?:\/([\w-]+))?\/?$/.exec(location.hash) ?? [];
  route.set({ section: section === "builds" ? section : "plans", id, from });
}

export function followAddress(): void {
  readAddress();
  addEventListener("hashchange", () => {
    const { section, id } = route.get();
    readAddress({ section, id });
  });
}
