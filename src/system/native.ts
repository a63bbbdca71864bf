import { createRequire } from "node:module";
import { messageOf, MfcError, systemCode } from "../model/errors/errors.js";

// Kernel locks and the exchange of two files, which Node lacks.

interface Binding {
  tryLock(fd: number, offset: number, length: number, isExclusive: boolean): void;
  unlock(fd: number, offset: number, length: number): void;
  swapSync(a: string, b: string): void;
}

let loaded: Binding | undefined;

/** Throws on a system that the module has no binary for. */
export function loadLockModule(): Binding {
  const system = `${process.platform}-${process.arch}`;
  try {
    // The pinned release's own binary. The package's entry loads a dozen modules to find it.
    const prebuilt = `fs-native-extensions/prebuilds/${system}/fs-native-extensions.node`;
    return (loaded ??= createRequire(import.meta.url)(prebuilt) as Binding);
  } catch (error) {
    const [cause] = messageOf(error).split("\n");
    const message = `mfc cannot lock files on this system (${system}), since fs-native-extensions does not load: ${cause}`;
    const hint =
      "It needs macOS, or Linux with glibc, on x64 or arm64: in a container, take Debian and not Alpine. " +
      "If this is such a system, install git-mfc again.";
    throw new MfcError("UNSUPPORTED_SYSTEM", message, { hint, cause: error });
  }
}

/** A shared lock needs only the right to read, and excludes no other shared one. */
export function tryLock(fd: number, { isShared = false } = {}): boolean {
  try {
    loadLockModule().tryLock(fd, 0, 0, !isShared);
    return true;
  } catch (error) {
    if (systemCode(error) === "EAGAIN") return false;
    throw error;
  }
}

export function unlock(fd: number): void {
  loadLockModule().unlock(fd, 0, 0);
}

export function swap(a: string, b: string): void {
  loadLockModule().swapSync(a, b);
}
