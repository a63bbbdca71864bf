import { runOnCommit, withContext, type ConfiguredContext } from "../engine/index.js";
import { readUnicode } from "../formats/unicode.js";
import type { GeneratorConfig } from "../model/config.js";
import { refusal } from "../model/errors/errors.js";
import type { Generator } from "../model/generation.js";
import { describeEnd, succeeded } from "../system/command.js";

const DEFAULT_SECONDS = 1800;
/** The exit statuses of a shell that cannot find or run a program. */
const NOT_RUNNABLE = [126, 127];

function questionIn(text: string): string | undefined {
  try {
    const { question, files } = JSON.parse(text) as { question?: unknown; files?: unknown[] };
    return typeof question === "string" && question.trim() !== "" && !files?.length ? question : undefined;
  } catch {
    return undefined;
  }
}

/** Runs the user's command in a workspace that has the commit. The command gets the request on standard input. */
export function commandGenerator(home: ConfiguredContext, command: string, config: GeneratorConfig): Generator {
  const { output = "stdout", timeoutSeconds = DEFAULT_SECONDS } = config;
  return (request, { commit, signal }) =>
    withContext(home, signal, async (context) => {
      const how = { command, input: `${JSON.stringify(request)}\n`, timeoutSeconds, captures: output === "worktree" };
      const result = await runOnCommit({ ...context, config: home.config }, commit, how);
      if (!succeeded(result)) {
        const code = NOT_RUNNABLE.includes(result.exitCode ?? 0) ? "GENERATOR_UNAVAILABLE" : "GENERATOR_FAILED";
        const hint = "Fix generator.command in .mfcrc. It runs in a worktree, which has only committed files.";
        throw refusal([
          { code, message: `The generator ${describeEnd(result)}.`, detail: result.output.trim().slice(-4000), hint },
        ]);
      }
      const document = { code: "GENERATOR_FAILED", name: "the generator's output" } as const;
      const text = how.captures ? result.stdout.toString() : readUnicode(result.stdout, document).text;
      const question =
        questionIn(text) ?? (how.captures ? questionIn(text.trimEnd().split("\n").at(-1) ?? "") : undefined);
      if (question !== undefined) return { question };
      return { change: how.captures ? JSON.stringify({ files: result.changes }) : text };
    });
}
