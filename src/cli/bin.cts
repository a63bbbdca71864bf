#!/usr/bin/env node
// The program's entry. The guard runs on every tool call of an agent, so it is a small bundle of its own.
import type * as CompiledCode from "../system/compiled-code.js";
import type { AgentName } from "../model/agent-clients.js";
import type * as Guard from "./guard.js";

if (process.argv.length === 3 && process.argv[2] === "guard") {
  try {
    process.exitCode = (require("./guard.cjs") as typeof Guard).runGuard(".");
  } catch (error) {
    // Claude Code lets the tool run on any other status.
    process.exitCode = 2;
    process.stderr.write(`mfc guard cannot start. Install git-mfc again.\n${String(error)}\n`);
  }
} else if (!isOnlyAnEdit()) {
  // Every command sets its own status. If Node runs out of work before that happens, it is a bug and not a success.
  process.exitCode = 70;
  const { requireCompiled, saveCompiledCode } = require("../system/compiled-code.js") as typeof CompiledCode;
  // Each of these commands has its own bytecode cache. The rest share one.
  const use = process.argv
    .slice(2)
    .find((word) => /^(apply|land|turn|run|undo|plan|build|log|hooks|mcp|serve)$/.test(word));
  process.on("exit", saveCompiledCode);
  requireCompiled(`${__dirname}/program.cjs`, use ?? "other");
}

/** `turn` is called after every edit too, so the guard's bundle looks first. It hands any other event on. */
function isOnlyAnEdit(): boolean {
  const agent = /^turn --agent (claude|codex|gemini|cursor)( --land)? ?$/.exec(process.argv.slice(2).join(" "))?.[1];
  if (agent === undefined) return false;
  const event = (require("./guard.cjs") as typeof Guard).noteEditQuickly(agent as AgentName);
  if (event !== undefined) process.argv.push(`--event= ${event}`);
  return event === undefined;
}
