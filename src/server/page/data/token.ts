import { withStorage } from "./storage.js";
import { createStore } from "./store.js";

const KEY = "mfc-token";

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
