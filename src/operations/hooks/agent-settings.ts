import fs from "node:fs";
import path from "node:path";
import { SHARED_SETTINGS } from "../../agent-clients/claude.js";
import { decodeText, encodeText } from "../../base/text.js";
import type { Context } from "../../engine/repo/context.js";
import { withHooks, withoutHooks, type HookSet } from "../../formats/settings/agent-hooks.js";
import { messageOf, MfcError } from "../../model/errors/errors.js";
import type { HooksResult } from "../../model/hooks.js";
import {
  ifPresent,
  lstat,
  makeParent,
  realPath,
  removeIfEmpty,
  removePartials,
  replaceFile,
} from "../../system/files.js";

type SettingsChange = NonNullable<HooksResult["claudeSettings"]>;

const NO_SETTINGS = "{}\n";

/** Merges the hooks into the checkout's settings, and keeps all that is there. */
export function addHooks(context: Context, set: HookSet): SettingsChange {
  return changeSettings(context, set.file, (text) => withHooks(text, set));
}

/** Removes only what `addHooks` adds, and the file if it held nothing else. */
export function removeHooks(context: Context, set: HookSet): SettingsChange {
  return changeSettings(context, set.file, (text) =>
    text.includes(set.mark) || set.file === SHARED_SETTINGS ? withoutHooks(text, set) : text,
  );
}

function changeSettings({ repository }: Context, name: string, change: (text: string) => string): SettingsChange {
  if (!repository.checkout) {
    const hint = "Run this in the checkout where the agent works.";
    throw new MfcError("NOT_A_REPOSITORY", `A bare repository has no ${name}.`, { hint });
  }
  const file = path.join(repository.checkout.root, name);
  const old = decodeText(readSettings(file, name));
  // If the file is a symbolic link, keep the link and change its target.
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

/** The text of a settings file, or `{}` if it is missing or empty. */
export function settingsText(file: string): string {
  const { text } = decodeText(readSettings(file, file));
  return text.trim() === "" ? NO_SETTINGS : text;
}

function readSettings(file: string, name: string): Buffer {
  try {
    return ifPresent(() => fs.readFileSync(file)) ?? Buffer.of();
  } catch (cause) {
    const hint = "Make it a readable file, or remove it.";
    throw new MfcError("INVALID_CONFIG", `Cannot read ${name}: ${messageOf(cause)}`, { hint, cause });
  }
}
