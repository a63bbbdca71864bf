import { createStore } from "./store.js";

const KEY = "mfc-token";

/** A browser can forbid storage. The token then lasts until the next reload. */
function withStorage<Result>(use: (storage: Storage) => Result): Result | undefined {
  try {
    return use(sessionStorage);
  } catch {
    return undefined;
  }
}

export const access = createStore<{ token?: string; wasRefused?: boolean }>({
  token: withStorage((storage) => storage.getItem(KEY)) ?? undefined,
});

export function signIn(token: string): void {
  // An HTTP header can carry only these characters.
  if (!/^[ -~]+$/.test(token)) return refuseToken();
  withStorage((storage) => storage.setItem(KEY, token));
  access.set({ token });
}

export function refuseToken(): void {
  withStorage((storage) => storage.removeItem(KEY));
  access.set({ wasRefused: true });
}
