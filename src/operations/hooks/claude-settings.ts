import fs from "node:fs";
import path from "node:path";
import { SETTINGS_FILE, withGuardHooks, withoutGuardHooks } from "../../formats/settings/claude-hooks.js";
import { messageOf, MfcError } from "../../model/errors/errors.js";
import type { HooksResult } from "../../model/hooks.js";
import { decodeText, encodeText } from "../../base/text.js";
import {
  ifPresent,
  lstat,
  makeParent,
  realPath,
  removeIfEmpty,
  removePartials,
  replaceFile,
} from "../../system/files.js";
import type { Context } from "../../engine/repo/context.js";

type ClaudeSettingsChange = NonNullable<HooksResult["claudeSettings"]>;

const NO_SETTINGS = "{}\n";

/** Merges the guard's hooks into the checkout's settings, and keeps all that is there. */
export function installClaudeGuard(context: Context): ClaudeSettingsChange {
  return changeSettings(context, withGuardHooks);
}

/** Removes only what `installClaudeGuard` adds, and the file if it held nothing else. */
export function uninstallClaudeGuard(context: Context): ClaudeSettingsChange {
  return changeSettings(context, withoutGuardHooks);
}

function changeSettings({ repository }: Context, change: (text: string) => string): ClaudeSettingsChange {
  if (!repository.checkout) {
    const hint = "Run this in the checkout where Claude Code works.";
    throw new MfcError("NOT_A_REPOSITORY", `A bare repository has no ${SETTINGS_FILE}.`, { hint });
  }
  const file = path.join(repository.checkout.root, SETTINGS_FILE);
  const old = decodeText(readSettings(file));
  // A link stays a link, and the file that it names changes.
  const real = realPath(file);
  removePartials(real);
  const before = old.text.trim() === "" ? NO_SETTINGS : old.text;
  const text = change(before);
  if (text === before) return { path: file, changed: false };

  if (text === NO_SETTINGS && real === file) {
    fs.rmSync(file);
    removeIfEmpty(path.dirname(file));
  } else {
    makeParent(real);
    replaceFile(real, encodeText({ ...old, text }), { mode: lstat(real)?.mode, flush: true });
  }
  return { path: file, changed: true };
}

function readSettings(file: string): Buffer {
  try {
    return ifPresent(() => fs.readFileSync(file)) ?? Buffer.of();
  } catch (cause) {
    const hint = "Make it a readable file, or remove it.";
    throw new MfcError("INVALID_CONFIG", `Cannot read ${SETTINGS_FILE}: ${messageOf(cause)}`, { hint, cause });
  }
}
