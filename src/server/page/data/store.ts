import { useLayoutEffect, useState } from "preact/hooks";

/** A value that lives outside the components. */
export interface Store<Value> {
  get: () => Value;
  set: (value: Value) => void;
  /** Returns a function that stops listening. */
  listen: (listener: (value: Value) => void) => () => void;
}

export function createStore<Value>(value: Value): Store<Value> {
  const listeners = new Set<(value: Value) => void>();
  return {
    get: () => value,
    set(next) {
      value = next;
      for (const listener of listeners) listener(next);
    },
    listen(listener) {
      listeners.add(listener);
      return () => void listeners.delete(listener);
    },
  };
}

export function useStore<Value>(store: Store<Value>): Value {
  const [, setValue] = useState(store.get());
  useLayoutEffect(() => store.listen(setValue), [store]);
  return store.get();
}
