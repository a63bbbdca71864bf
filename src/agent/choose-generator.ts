import type { ConfiguredContext } from "../engine/index.js";
import type { Generator } from "../model/generation.js";
import { claudeGenerator } from "./claude/claude-generator.js";
import { commandGenerator } from "./command-generator.js";

export const GENERATOR_HINT = 'Set ANTHROPIC_API_KEY, or "generator" in .mfcrc.';

/** The command that .mfcrc names, or else the Claude API if a model is named or a key is set. */
export function chooseGenerator(context: ConfiguredContext): Generator | undefined {
  const config = context.config.generator ?? {};
  if (config.command !== undefined) return commandGenerator(context, config.command, config);
  return config.model !== undefined || context.env["ANTHROPIC_API_KEY"]
    ? claudeGenerator(config, context.env)
    : undefined;
}
