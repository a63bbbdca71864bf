import { useState } from "preact/hooks";
import { withStorage } from "./storage.js";

/** For a browser that forbids storage. */
const inMemory = new Map<string, string>();

/** What the user has entered and not sent yet. It outlasts a reload. Setting `undefined` discards it. */
export function useDraft<Value>(name: string): [Value | undefined, (value: Value | undefined) => void] {
  const [, setVersion] = useState(0);
  const key = `mfc-draft ${name}`;
  const text = inMemory.get(key) ?? withStorage((storage) => storage.getItem(key));
  const set = (value: Value | undefined): void => {
    const next = value === undefined ? "" : JSON.stringify(value);
    inMemory.set(key, next);
    withStorage((storage) => (next ? storage.setItem(key, next) : storage.removeItem(key)));
    setVersion((version) => version + 1);
  };
  return [text ? (JSON.parse(text) as Value) : undefined, set];
}
