import fs from "node:fs";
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

/** Whether only this user can write to the folder. mfc runs code from, and trusts data in, no other kind. */
export function isPrivateFolder(folder: string): boolean {
  const stat = fs.lstatSync(folder);
  return stat.isDirectory() && stat.uid === process.getuid?.() && (stat.mode & 0o022) === 0;
}

/**
 * Creates the folder. Returns false instead if it would be inside a checkout, which mfc must not change, or in another
 * user's home, as under sudo.
 */
export function makePrivateFolder(folder: string): boolean {
  const chain = folder.split("/").map((_, at, parts) => parts.slice(0, at + 1).join("/") || "/");
  const nearest = chain.findLast((one) => fs.existsSync(one)) ?? "/";
  if (fs.statSync(nearest).uid !== process.getuid?.() || chain.some((one) => fs.existsSync(`${one}/.git`)))
    return false;
  fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
  return isPrivateFolder(folder);
}
