// Runs a lockfile's own tool, so that it writes the lockfile again for the merged manifests.

import fs from "node:fs";
import path from "node:path";
import { listSome } from "../base/collections.js";
import { splitPath } from "../base/paths.js";
import { clipStart, shellWords, toLf } from "../base/text.js";
import { PLAIN_INDEX } from "../git/checkout/index-file.js";
import { commandEnvironment } from "../git/exec/environment.js";
import type { Sides } from "../git/objects/merge.js";
import type { GitSession } from "../git/session.js";
import { describeEnd, runCommand, succeeded } from "../system/command.js";
import { removeTree } from "../system/files.js";
import type { LockfileRecipe } from "../workspace/languages/lockfile.js";
import { has, textOf } from "../workspace/languages/project-files.js";
import type { MergePlace } from "./conflict.js";
import { movedPackages } from "./pins.js";

const TOOL_SECONDS = 180;
const MOST_OUTPUT = 2000;

export interface LockfileConflict {
  file: string;
  versions: Sides<Buffer>;
  /** The lockfile with git's conflict markers. */
  marked: Buffer;
}

/** Runs the tool in a temporary copy of the tree, and takes nothing from there but the lockfile. */
export async function regenerate(
  { session, git, signal }: MergePlace,
  tree: string,
  { file, versions, marked }: LockfileConflict,
  recipe: LockfileRecipe,
  texts: Sides<string>,
): Promise<Buffer | { reason: string; output?: string }> {
  const scratch = session.scratch();
  const [root, index] = [path.join(scratch, "tree"), path.join(scratch, "index")];
  const [folder, lockfile] = splitPath(file);
  try {
    fs.mkdirSync(root);
    const copy = git.with({ cwd: root, workTree: root, index, settings: [...PLAIN_INDEX, "core.bare=false"], signal });
    await copy.text(["read-tree", "--reset", "-u", "--no-recurse-submodules", tree], {
      env: { GIT_LFS_SKIP_SMUDGE: "1" },
    });
    fs.writeFileSync(path.join(root, file), recipe.draft?.(texts) ?? toLf(marked.toString()));
    writeSettings(session, root, folder, recipe);
    const manifest = recipe.pinnedIn && textOf(root, folder, recipe.pinnedIn);
    const pinned = manifest ? { base: manifest, ours: manifest, theirs: manifest } : texts;

    const command = recipe.command(texts.ours);
    const env = { ...commandEnvironment(git.env), ...recipe.env };
    const result = await runCommand(command, {
      cwd: path.join(root, folder),
      env,
      signal,
      timeoutSeconds: TOOL_SECONDS,
    });
    const [name, output] = [`\`${shellWords(command)}\``, clipStart(result.output.trim(), MOST_OUTPUT)];
    if (!succeeded(result)) return { reason: `${name} ${describeEnd(result)}.`, output };
    const text = toLf(textOf(root, file));
    if (text === "" || /^<{7} /m.test(text)) return { reason: `${name} did not write it.`, output };
    const moved = movedPackages(recipe, pinned, toLf(textOf(root, folder, recipe.pinnedIn ?? lockfile)));
    if (moved.length > 0) return { reason: `${name} would also change ${listSome(moved)}.` };
    return Buffer.from(versions.ours.includes("\r\n") ? text.replaceAll("\n", "\r\n") : text);
  } finally {
    removeTree(scratch);
  }
}

function writeSettings({ repository }: GitSession, root: string, folder: string, recipe: LockfileRecipe): void {
  const write = (name: string, text: string): void => {
    // What is there may be a link, which must not be written through.
    fs.rmSync(path.join(root, folder, name), { force: true });
    fs.writeFileSync(path.join(root, folder, name), text, { mode: 0o600 });
  };
  const { localSettings, addedSettings: [name, line] = [] } = recipe;
  const local = localSettings && repository.checkout ? textOf(repository.checkout.root, folder, localSettings) : "";
  if (localSettings && local !== "" && !has(root, folder, localSettings)) write(localSettings, local);
  if (name) write(name, `${textOf(root, folder, name)}\n${line}\n`);
}
