// The option `refuseCommands`: a plan may neither bring commands nor change the files that name them.
import fs from "node:fs";
import path from "node:path";
import { CONFIG_FILE } from "../../formats/settings/config.js";
import { Hooks, MANAGER_FILES } from "../../git/hooks.js";
import { MfcError } from "../../model/errors/errors.js";
import { foldCase, isWithin } from "../../base/paths.js";
import type { PlanInput } from "../../model/plan.js";
import { tolerate } from "../../system/files.js";
import type { Context } from "./context.js";

const UNREACHABLE = ["ENOENT", "ENOTDIR", "EACCES", "EINVAL", "ELOOP", "ENAMETOOLONG"];
const MOST_LINKS = 40;

const HOOK_NAME = /^((pre|post|prepare)-[a-z-]+|(commit|applypatch)-msg|reference-transaction)$/;

export function refuseOwnChecks({ checks }: Pick<PlanInput, "checks">): void {
  if (!checks?.length) return;
  throw new MfcError("COMMANDS_REFUSED", 'The plan has "checks" of its own, and may not bring commands.', {
    hint: 'Send the change without "checks". The project\'s own checks run anyway.',
  });
}

/** Tells whether changing a repository path would change .mfcrc or a git hook, under any spelling or through any link. */
export async function findCommandFiles({ repository, session, root }: Context): Promise<(file: string) => boolean> {
  // No plan can reach the hooks of a bare repository.
  if (!repository.checkout) return (file) => fold(file) === CONFIG_FILE;
  const { folder: hooks } = await Hooks.find(repository.git, repository.commonDir, session.settings);
  // Git reports that folder with its links resolved, but changing one of those links would change the hooks too.
  const configured = path.resolve(root, session.settings.get("core.hookspath") ?? hooks);
  // An included file could set core.hooksPath.
  const includes = session.settings
    .matching(/^include(if\..+)?\.path$/)
    .map(([, file]) => path.resolve(repository.commonDir, file));
  const starts = [
    configured,
    hooks,
    ...includes,
    ...[CONFIG_FILE, ...MANAGER_FILES].map((name) => path.join(root, name)),
  ];
  const inHookFolder = (folder: string): string[] =>
    (tolerate(UNREACHABLE, () => fs.readdirSync(folder)) ?? [])
      .filter((name) => folder !== root || HOOK_NAME.test(name))
      .map((name) => path.join(folder, name));
  const routes = [...starts, ...starts.flatMap(inHookFolder)].map(follow);
  const inside = (place: string): string[] =>
    isWithin(fold(place), fold(root)) ? [path.relative(fold(root), fold(place))] : [];
  const ends = routes.flatMap(({ end }) => inside(end));
  const steps = new Set(routes.flatMap(({ passed }) => passed.flatMap(inside)));
  return (given) => {
    const file = fold(given);
    return steps.has(file) || ends.some((end) => (end === "" ? HOOK_NAME.test(file) : isWithin(file, end)));
  };
}

/** Gives the same spelling to all names that some disk treats as one. */
function fold(file: string): string {
  return foldCase(file.replace(/\p{Cf}/gu, "").toUpperCase());
}

/** Resolves an absolute path that need not exist, and notes every name on the way. */
function follow(start: string): { end: string; passed: string[] } {
  const ahead = start.split("/");
  const passed: string[] = [];
  let end = "/";
  for (let links = 0, name = ahead.shift(); name !== undefined; name = ahead.shift()) {
    const next = path.join(end, name);
    passed.push(next);
    const target = links < MOST_LINKS ? tolerate(UNREACHABLE, () => fs.readlinkSync(next)) : undefined;
    if (target === undefined) {
      end = next;
    } else {
      links += 1;
      ahead.unshift(...target.split("/"));
      if (path.isAbsolute(target)) end = "/";
    }
  }
  return { end, passed };
}
