// Tells from the text of a command whether the program that it starts is installed.
import path from "node:path";
import type { Context } from "../engine/repo/context.js";
import { commandEnvironment } from "../git/exec/environment.js";
import { readText } from "../system/files.js";
import { runProcess } from "../system/process.js";
import { packageScripts } from "../workspace/languages/node.js";

/** Captures the program, after any assignments to variables, and its arguments. */
const FIRST_WORD = /^\s*(?:(?!PATH=)\w+=\S*\s+)*([\w./+-]+)(?:\s+(.*)|$)/s;
const RUNS_SCRIPT = /^(npm|pnpm|yarn|bun)$/;
const HAS_MODULE = "import importlib.util as u, sys; sys.exit(not u.find_spec(sys.argv[1]))";

/** A sentence for each command whose program is missing in the checkout. */
export async function missingPrograms(context: Context, commands: string[]): Promise<string[]> {
  const env = commandEnvironment(context.env);
  const missing = await Promise.all(commands.map((command) => findMissing(context, command, env)));
  return commands.flatMap((command, at) =>
    missing[at]
      ? `\`${command}\` cannot run, since ${missing[at]} is not installed. Install it, or change the command in .mfcrc.`
      : [],
  );
}

async function findMissing(
  context: Context,
  command: string,
  env: NodeJS.ProcessEnv,
  isScript = false,
): Promise<string | undefined> {
  const { root: cwd, signal } = context;
  const [, program, rest = ""] = FIRST_WORD.exec(command) ?? [];
  if (program === undefined) return undefined;
  const works = async (script: string, ...args: string[]): Promise<boolean> =>
    (await runProcess("/bin/sh", ["-c", script, ...args], { cwd, env, signal })).status === 0;
  if (!(await works('command -v "$0"', program))) return program;

  const module = /^[^=\s]*python[\d.]* /.test(command) ? /^-m (\w+)/.exec(rest)?.[1] : undefined;
  if (module !== undefined)
    return (await works('"$0" -B -c "$1" "$2"', program, HAS_MODULE, module)) ? undefined : module;
  const script = RUNS_SCRIPT.test(program) && packageScripts(cwd)?.[/^(?:run )?(\S+)/.exec(rest)?.[1] ?? ""];
  // Under Plug'n'Play, only Yarn knows the packages' programs.
  if (typeof script !== "string" || isScript || readText(path.join(cwd, ".pnp.cjs")) !== undefined) return undefined;
  return findMissing(
    context,
    script,
    { ...env, PATH: `${cwd}/node_modules/.bin${path.delimiter}${env["PATH"]}` },
    true,
  );
}
