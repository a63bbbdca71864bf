#!/usr/bin/env node
// The program's entry. The guard runs on every tool call of an agent, so it is a small bundle of its own.
import type * as CompiledCode from "../system/compiled-code.js";
import type * as Agents from "../model/agent-clients.js";
import type * as Guard from "./guard.js";

if (process.argv.length === 3 && process.argv[2] === "guard") {
  try {
    process.exitCode = (require("./guard.cjs") as typeof Guard).runGuard(".");
  } catch (error) {
    // Claude Code blocks the tool only on status 2.
    process.exitCode = 2;
    process.stderr.write(`mfc guard cannot start. Install git-mfc again.\n${String(error)}\n`);
  }
} else if (!isHandledByGuard()) {
  // Every command sets its own status. If Node runs out of work before that happens, it is a bug and not a success.
  process.exitCode = 70;
  const { requireCompiled, saveCompiledCode } = require("../system/compiled-code.js") as typeof CompiledCode;
  // Each of these commands has its own bytecode cache. The rest share one.
  const use = process.argv
    .slice(2)
    .find((word) => /^(apply|land|turn|run|undo|plan|build|log|hooks|mcp|serve)$/.test(word));
  // A background job ends after its result has been given, when its caller may be removing the cache folder.
  if (!process.send) process.on("exit", saveCompiledCode);
  requireCompiled(`${__dirname}/program.cjs`, use ?? "other");
}

/**
 * `turn` also runs at every prompt, edit and command, so the guard's small bundle handles those events. Any other event
 * has now been read from standard input, so it is passed to the whole program as an argument.
 */
function isHandledByGuard(): boolean {
  const [, agent, land, isAsync] =
    /^turn --agent (\w+)( --land)?( --async)? ?$/.exec(process.argv.slice(2).join(" ")) ?? [];
  const known = (require("../model/agent-clients.js") as typeof Agents).AGENT_NAMES.find((name) => name === agent);
  if (known === undefined) return false;
  const event = (require("./guard.cjs") as typeof Guard).noteQuickly(known, !!land, !!isAsync);
  if (event !== undefined) process.argv.push(`--event= ${event}`);
  return event === undefined;
}
