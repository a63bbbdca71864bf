import type { CallToolResult, McpServer, ServerContext } from "@modelcontextprotocol/server";
import type { Readable, Writable } from "node:stream";
import { openRepository } from "../index.js";
import { toMfcError } from "../model/errors/errors.js";
import { LIMITS } from "../model/limits.js";
import { VERSION } from "../model/version.js";
import { changeTools } from "./change-tools.js";
import { failure } from "./failure.js";
import { lookupTools } from "./lookup-tools.js";
import { reportProgress } from "./progress.js";
import { readFilesTool } from "./read-files.js";
import { snapshotTools } from "./snapshot-tools.js";
import { syncTool } from "./sync-tool.js";
import type { Tool } from "./tool.js";

interface ServeOptions {
  folder: string;
  allowCommands: boolean;
  input: Readable;
  output: Writable;
  /** Reports warnings and errors that are not part of a tool's answer. */
  log: (message: string) => void;
  signal: AbortSignal;
}

function instructionsFor(root: string): string {
  return [
    `These tools change files in the git repository at ${root}. All paths are relative to that folder.`,
    "If you edit with your own tools, call land_changes when you are done. Otherwise read the files with read_files, then send the whole change, however many files it has, in one apply_changes call.",
    "It is checked in a separate copy, and then either becomes one commit and appears in the files, or nothing changes.",
    'After a failure there is nothing to clean up: send only the correction, with "fix".',
    "A STALE_FILE error means that someone changed a file after you read it: read it again, and rework your change.",
  ].join(" ");
}

/** Serves one client until its input closes or `signal` fires, and ends once every call has been stopped. */
export async function serve({ folder, allowCommands, input, output, log, signal }: ServeOptions): Promise<void> {
  const { root } = await openRepository(folder);
  // The bundler would move a static import to the start of every command.
  const [sdk, stdio] = await Promise.all([
    import("@modelcontextprotocol/server"),
    import("@modelcontextprotocol/server/stdio"),
  ]);
  const tools = [readFilesTool, ...changeTools(allowCommands), ...lookupTools, ...snapshotTools, syncTool];
  const hashes = new Map<string, string>();
  const running = new Set<Promise<CallToolResult>>();

  const answer = async (tool: Tool, args: unknown, { mcpReq: request }: ServerContext): Promise<CallToolResult> => {
    const progress = reportProgress(request);
    try {
      // Each call opens the repository again, so that it gets only its own events.
      const repository = await openRepository(root);
      repository.on("*", progress.onEvent);
      repository.on("warning", ({ message }) => log(message));
      return await tool.run(args, { repository, hashes, signal: request.signal });
    } catch (error) {
      return failure(toMfcError(error, request.signal));
    } finally {
      progress.stop();
    }
  };
  const createServer = (): McpServer => {
    const server = new sdk.McpServer({ name: "mfc", version: VERSION }, { instructions: instructionsFor(root) });
    for (const tool of tools) {
      server.registerTool(tool.name, tool.listing, (args, context) => {
        const call = answer(tool, args, context).finally(() => running.delete(call));
        running.add(call);
        return call;
      });
    }
    return server;
  };

  const transport = new stdio.StdioServerTransport(input, output, { maxBufferSize: LIMITS.planBytes });
  const connection = stdio.serveStdio(createServer, { transport, onerror: (error) => log(error.message) });
  await new Promise<void>((resolve) => {
    const abortCalls = transport.onclose;
    transport.onclose = (): void => (abortCalls?.(), resolve());
    signal.addEventListener("abort", () => resolve());
    if (signal.aborted) resolve();
  });
  await connection.close();
  await Promise.all(running);
  input.destroy();
}
