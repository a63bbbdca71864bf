/**
 * The variables that `git rev-parse --local-env-vars` lists, apart from those with settings. Each would point git at
 * the wrong repository.
 */
const LOCATION_VARIABLES = [
  "GIT_ALTERNATE_OBJECT_DIRECTORIES",
  "GIT_COMMON_DIR",
  "GIT_CONFIG",
  "GIT_DIR",
  "GIT_GRAFT_FILE",
  "GIT_IMPLICIT_WORK_TREE",
  "GIT_INDEX_FILE",
  "GIT_INTERNAL_SUPER_PREFIX",
  "GIT_NO_REPLACE_OBJECTS",
  "GIT_OBJECT_DIRECTORY",
  "GIT_PREFIX",
  "GIT_REPLACE_REF_BASE",
  "GIT_SHALLOW_FILE",
  "GIT_WORK_TREE",
];
const SETTING_VARIABLES = ["GIT_CONFIG_PARAMETERS", "GIT_CONFIG_COUNT"];
const PATHSPEC_VARIABLES = ["LITERAL", "GLOB", "NOGLOB", "ICASE"].map((kind) => `GIT_${kind}_PATHSPECS`);

function without(all: NodeJS.ProcessEnv, names: string[]): NodeJS.ProcessEnv {
  const env = { ...all };
  for (const name of names) delete env[name];
  return env;
}

/** For mfc's own git calls, which honour `git -c name=value mfc`. */
export function gitEnvironment(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  return { ...without(env, [...LOCATION_VARIABLES, ...PATHSPEC_VARIABLES, "GIT_DIFF_OPTS"]), GIT_OPTIONAL_LOCKS: "0" };
}

/** For checks and hooks, whose git calls must find the repository of the folder they run in. */
export function commandEnvironment(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  return without(env, [...LOCATION_VARIABLES, ...SETTING_VARIABLES]);
}
