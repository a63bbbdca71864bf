// The entry point of the thread that holds the compiler.
import { parentPort } from "node:worker_threads";
import { messageOf, MfcError, type Problem } from "../model/errors/errors.js";
import { saveCompiledCode } from "../system/compiled-code.js";
import { importedBy, importsAmongOverrides } from "./import-graph.js";
import { refactor } from "./refactor/refactor.js";
import { checkTypes } from "./typecheck/check-types.js";

const TASKS = { imports: importsAmongOverrides, imported: importedBy, refactor, checkTypes };

export type Tasks = typeof TASKS;
export type Reply = { result: unknown } | { problems: Problem[] } | { crash: string };

function answer({ task, input }: { task: keyof Tasks; input: never }): Reply {
  try {
    const result = TASKS[task](input);
    // No other task runs enough of the compiler for its bytecode to be worth keeping.
    if (task === "checkTypes") saveCompiledCode();
    return { result };
  } catch (error) {
    return error instanceof MfcError ? { problems: error.problems } : { crash: messageOf(error) };
  }
}

parentPort?.on("message", (request: unknown) => parentPort?.postMessage(answer(request as never)));
