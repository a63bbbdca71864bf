import fs from "node:fs";
import path from "node:path";
import type { HookChange, OwnHook } from "../../model/hooks.js";
import { lstat, removePartials, replaceFile, tolerate } from "../../system/files.js";
import type { HookFolder } from "./folder.js";
import { HookScript } from "./script.js";
import { DisplacedHooks } from "./displaced-hooks.js";

type Warn = (message: string) => void;

const SHIM_MODE = 0o755;
const MANAGED = /lefthook|pre-commit\.com/;

/** Follows links. Returns an empty text if there is no file to read. */
function readHook(file: string): string {
  return tolerate(["ENOENT", "ENOTDIR", "EISDIR", "ELOOP"], () => fs.readFileSync(file, "latin1")) ?? "";
}

/** Replaces the file atomically, because git or a shell may be reading the old one. */
function writeHook(file: string, text: string, mode: number, beforeRename?: () => void): void {
  replaceFile(file, Buffer.from(text, "latin1"), { mode: mode & 0o7777, beforeRename });
}

function setAsideEarlier(displaced: DisplacedHooks, name: OwnHook, warn: Warn): void {
  if (!displaced.holds(name)) return;
  warn(`The ${name} hook has changed since mfc's was installed. ${displaced.setAside(name)} is the one from before.`);
}

export function addShim(folder: HookFolder, name: OwnHook, warn: Warn): HookChange {
  const file = path.join(folder.path, name);
  removePartials(file);
  const [script, displaced] = [new HookScript(name, folder.isHusky), new DisplacedHooks(folder.path)];
  const [stat, text] = [lstat(file), readHook(file)];
  const done = (action: HookChange["action"]): HookChange => ({ name, path: file, action });
  if (!stat) {
    const isChained = displaced.holds(name);
    writeHook(file, isChained ? script.chainingShim : script.shim, SHIM_MODE);
    return done(isChained ? "chained" : "installed");
  }
  if (script.isIn(text)) {
    const mode = folder.isHusky ? stat.mode : stat.mode | 0o100;
    if (!stat.isFile() || (script.addTo(text) === text && mode === stat.mode)) return done("unchanged");
    writeHook(file, script.addTo(text), mode);
    return done("updated");
  }
  if (MANAGED.test(text)) {
    warn(`A hook manager wrote ${file}, and may write it again. Have it run \`git mfc hooks run ${name}\` instead.`);
  }
  setAsideEarlier(displaced, name, warn);
  if (stat.isFile() && script.fits(text, stat.mode)) {
    writeHook(file, script.addTo(text), stat.mode);
  } else {
    writeHook(file, script.chainingShim, SHIM_MODE, () => displaced.take(name));
    if (folder.reach === "checkout")
      warn(`The earlier ${name} hook is now in ${displaced.path}, which the new one needs.`);
  }
  return done("chained");
}

/** Returns `undefined` if nothing of mfc's was there. */
export function removeShim(folder: string, name: OwnHook, warn: Warn): HookChange | undefined {
  const file = path.join(folder, name);
  removePartials(file);
  const [script, displaced] = [new HookScript(name), new DisplacedHooks(folder)];
  const [stat, text] = [lstat(file), readHook(file)];
  const isOurs = stat?.isFile() === true && script.isIn(text);
  const rest = isOurs ? script.removeFrom(text) : undefined;
  if (stat && rest !== undefined) writeHook(file, rest, stat.mode);
  const isFree = !stat || (isOurs && rest === undefined);
  if (!isFree) {
    setAsideEarlier(displaced, name, warn);
    return isOurs ? { name, path: file, action: "restored" } : undefined;
  }
  if (displaced.holds(name)) {
    displaced.giveBack(name);
    return { name, path: file, action: "restored" };
  }
  if (!stat) return undefined;
  fs.unlinkSync(file);
  return { name, path: file, action: "removed" };
}
