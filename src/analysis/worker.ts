import { parentPort } from "node:worker_threads";
import { messageOf, MfcError, type Problem } from "../model/errors/errors.js";
import { saveCompiledCode } from "../system/compiled-code.js";
import { importedBy, importsAmongOverrides } from "./import-graph.js";
import { refactor } from "./refactor/refactor.js";
import { checkTypes } from "./typecheck/check-types.js";

// The entry point of the thread that holds the compiler.

const TASKS = { imports: importsAmongOverrides, imported: importedBy, refactor, checkTypes };

export type Tasks = typeof TASKS;
export interface Request {
  task: keyof Tasks;
  input: unknown;
}
export type Reply = { result: unknown } | { problems: Problem[] } | { crash: string };

function answer({ task, input }: Request): Reply {
  try {
    const result = TASKS[task](input as never);
    // Only a type check runs enough of the compiler for its bytecode to be worth saving.
    if (task === "checkTypes") saveCompiledCode();
    return { result };
  } catch (error) {
    return error instanceof MfcError ? { problems: error.problems } : { crash: messageOf(error) };
  }
}

parentPort?.on("message", (request: Request) => parentPort?.postMessage(answer(request)));
