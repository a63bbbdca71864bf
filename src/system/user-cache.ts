import os from "node:os";
import path from "node:path";
import { bestEffort } from "./plain-files.js";

/** `undefined` for a user who has none, such as a service. */
export function homeFolder(): string | undefined {
  const home = bestEffort(() => os.homedir());
  return home && path.isAbsolute(home) ? home : undefined;
}

/** mfc's part of the user's cache folder, if there is one. */
export function userCache({ XDG_CACHE_HOME: xdg }: NodeJS.ProcessEnv): string | undefined {
  if (xdg && path.isAbsolute(xdg)) return path.join(xdg, "mfc");
  const home = homeFolder();
  return home && path.join(home, process.platform === "darwin" ? "Library/Caches" : ".cache", "mfc");
}
