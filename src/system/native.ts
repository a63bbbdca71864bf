import { createRequire } from "node:module";
import { systemCode } from "../model/errors/errors.js";

// Kernel locks and the exchange of two files, which Node lacks.

interface Binding {
  tryLock(fd: number, offset: number, length: number, isExclusive: boolean): void;
  unlock(fd: number, offset: number, length: number): void;
  swapSync(a: string, b: string): void;
}

// The pinned release's own binary. The package's entry loads a dozen modules to find it.
const prebuilt = `fs-native-extensions/prebuilds/${process.platform}-${process.arch}/fs-native-extensions.node`;
const binding = createRequire(import.meta.url)(prebuilt) as Binding;

/** A shared lock needs only the right to read, and excludes no other shared one. */
export function tryLock(fd: number, { isShared = false } = {}): boolean {
  try {
    binding.tryLock(fd, 0, 0, !isShared);
    return true;
  } catch (error) {
    if (systemCode(error) === "EAGAIN") return false;
    throw error;
  }
}

export function unlock(fd: number): void {
  binding.unlock(fd, 0, 0);
}

export function swap(a: string, b: string): void {
  binding.swapSync(a, b);
}
