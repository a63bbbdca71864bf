// The text of a hook with and without mfc's blocks. It is all Latin-1, so that any bytes survive.
import fs from "node:fs";
import type { OwnHook } from "../../model/hooks.js";

const ANY_BLOCK = /^# >>> mfc [^]*?^# <<< mfc\r?\n/gm;
const SHELL_SHEBANG = /^#! *\S*\/(?:env +(?:-S +)?)?(?:ba|da|k|z)?sh(?: [^\r\n]*)?\n/;
/** A script that passes its own text to another program may be only partly shell, or may depend on its line numbers. */
const READS_ITSELF = /\b(?:exec|tail|sed|awk)\b.*\$\{?0\}?"?(?:\s|$)/m;

/** A file of the package's `hooks` folder, which lies beside the bundle's. */
function shipped(name: string): string {
  return fs.readFileSync(new URL(`../hooks/${name}`, import.meta.url), "latin1");
}

function blockPattern(name: OwnHook): RegExp {
  return new RegExp(`^# >>> mfc ${name}:[^]*?^# <<< mfc\\r?\\n`, "m");
}

export class HookScript {
  /** The whole hook, where there is no other. */
  readonly shim: string;
  private readonly block: string;

  constructor(
    private readonly name: OwnHook,
    /** husky runs every script with `sh -e`, whatever its mode and its first line. */
    private readonly isHusky = false,
  ) {
    this.shim = isHusky ? shipped(name).replace('"$0" "$@"', 'sh -e "$0" "$@"') : shipped(name);
    this.block = blockPattern(name).exec(this.shim)?.[0] ?? "";
  }

  /** The shim, followed by the lines that run a hook which was moved to the folder of displaced hooks. */
  get chainingShim(): string {
    const chain = shipped("earlier-hook.sh").replace("HOOK_NAME", this.name);
    return (
      this.shim + (this.isHusky ? chain.replace("[ -x", "[ -f").replace('then "$hook"', 'then sh -e "$hook"') : chain)
    );
  }

  isIn(text: string): boolean {
    return blockPattern(this.name).test(text);
  }

  /** Whether mfc's block can be inserted into this hook, so that the hook need not be moved. */
  fits(text: string, mode: number): boolean {
    return this.isHusky || ((mode & 0o100) !== 0 && SHELL_SHEBANG.test(text) && !READS_ITSELF.test(text));
  }

  addTo(text: string): string {
    if (this.isIn(text)) return text.replace(blockPattern(this.name), () => this.block);
    return text.replace(/^(?:#![^\n]*\n)?/, (shebang) => shebang + this.block);
  }

  /** Returns `undefined` if all of it was mfc's. */
  removeFrom(text: string): string | undefined {
    const rest = text.replace(ANY_BLOCK, "");
    return rest === this.shim.replace(ANY_BLOCK, "") ? undefined : rest;
  }
}
