/**
 * Runs a program to its end, and returns its output, or `undefined` if it fails. This is for the hooks that run at each
 * of an agent's edits. Most of them start no program, so `child_process` is only loaded here.
 */
export function runAndWait(
  program: string,
  args: string[],
  options: { cwd: string; env: NodeJS.ProcessEnv; timeout: number; input?: string },
): string | undefined {
  const { spawnSync } = process.getBuiltinModule("node:child_process");
  const { status, stdout } = spawnSync(program, args, {
    ...options,
    encoding: "utf8",
    maxBuffer: Infinity,
    stdio: [options.input === undefined ? "ignore" : "pipe", "pipe", "ignore"],
  });
  return status === 0 ? stdout : undefined;
}
