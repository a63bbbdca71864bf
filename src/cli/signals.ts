import os from "node:os";
import { EXIT_CODES } from "../model/errors/errors.js";

/** One Ctrl-C can arrive twice, because git passes it on. So only a later signal cuts the clean-up short. */
const FORCE_EXIT_AFTER_MS = 2000;

interface Interruption {
  signal: AbortSignal;
  /** Turns the status of an interrupted command into the one that shells expect for that signal. */
  exitStatus(status: number): number;
}

export function watchSignals(): Interruption {
  const controller = new AbortController();
  let first: { status: number; at: number } | undefined;
  for (const name of ["SIGINT", "SIGTERM", "SIGHUP"] as const) {
    process.on(name, () => {
      first ??= { status: 128 + os.constants.signals[name], at: performance.now() };
      controller.abort();
      if (performance.now() - first.at > FORCE_EXIT_AFTER_MS) process.exit(first.status);
    });
  }
  return {
    signal: controller.signal,
    exitStatus: (status) => (status === EXIT_CODES.INTERRUPTED ? (first?.status ?? status) : status),
  };
}
