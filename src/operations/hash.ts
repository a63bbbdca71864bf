import { chooseTarget, readTarget } from "../git/refs/target.js";
import { required, unique } from "../base/collections.js";
import { refuseIfAny, type Problem } from "../model/errors/errors.js";
import { pathFault } from "../plan/path-rules.js";
import { configure, type Context } from "../engine/repo/context.js";
import { currentHashes, readRepoState } from "../engine/repo/state.js";
import { argumentPath, invalidPath } from "../engine/repo/paths.js";
import { recoverBeforeReading } from "../engine/recovery/recover.js";

/** For each path as given, the hash that `expectedHash` takes. */
export async function hashFiles(context: Context, given: string[], branch?: string): Promise<Record<string, string>> {
  const paths = given.map((name) => argumentPath(context, name));
  refuseIfAny(paths.flatMap((path) => (pathFault(path) ? invalidPath(path, required(pathFault(path))) : [])));
  await recoverBeforeReading(context);
  const { repository, session, config } = await configure(context);
  const current = await readTarget(
    repository,
    session.settings,
    await chooseTarget(repository, branch ?? config.branch),
  );
  const hashes = await currentHashes(await readRepoState(context, current, unique(paths)), unique(paths));
  const missing = (file: string): Problem => {
    const hint = "Check the path. A file that is still to be created needs no hash.";
    return { code: "FILE_MISSING", file, message: `There is no file ${file}.`, hint };
  };
  refuseIfAny(paths.filter((path) => !hashes.get(path)).map(missing));
  return Object.fromEntries(given.map((name, index) => [name, hashes.get(required(paths[index])) ?? ""]));
}
