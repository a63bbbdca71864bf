import { once } from "node:events";
import { isIPv6, type AddressInfo } from "node:net";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { discoverRepository } from "../git/repository.js";
import { MfcError, openRepository } from "../index.js";
import { messageOf } from "../model/errors/errors.js";
import { bestEffort, makeParent, readText, replaceFile } from "../system/plain-files.js";
import { Access, chooseToken, isLoopback } from "./access.js";
import { createApp } from "./app.js";
import { Workers } from "./workers.js";

interface ServeOptions {
  folder: string;
  host?: string;
  /**
   * Default: the last port used for this repository, so that an open page finds the server again, or else a free one.
   */
  port?: number;
  /** Further names that the Host header may have. */
  allowedHosts?: string[];
  onListening: (address: { url: string; token: string }) => void;
  /** Reports warnings and errors that are not part of a response. */
  log: (message: string) => void;
  signal: AbortSignal;
}

/** Time for the last answers and events to go out. */
const SHUTDOWN_DELAY_MS = 100;

/** Serves until `signal` fires, and ends once all work has been stopped. */
export async function serve(options: ServeOptions): Promise<void> {
  const { host = "127.0.0.1", port, allowedHosts = [], log, signal } = options;
  // Checks and generators run a plan's code, which must not be handed the token.
  const { MFC_TOKEN: given, ...env } = process.env;
  const token = chooseToken(given);
  const repository = await openRepository(options.folder);
  const workers = new Workers(repository.root, env, log);
  const app = await createApp({ repository, access: new Access(token, host, allowedHosts), workers, log });
  try {
    const portFile = path.join((await discoverRepository(repository.root, env)).stateDir, "server-port");
    const listen = (wanted: number): Promise<unknown> => app.listen({ host, port: wanted });
    const listening =
      port === undefined ? listen(Number(readText(portFile) ?? 0)).catch(() => listen(0)) : listen(port);
    await listening.catch((error: unknown) => {
      const hint = "Choose another --port or --host. With neither, mfc takes a free port on loopback.";
      throw new MfcError("CANNOT_LISTEN", `Cannot listen: ${messageOf(error)}.`, { hint, cause: error });
    });
    const name = ["0.0.0.0", "::"].includes(host) ? "127.0.0.1" : isIPv6(host) ? `[${host}]` : host;
    const taken = (app.server.address() as AddressInfo).port;
    bestEffort(() => (makeParent(portFile), replaceFile(portFile, `${taken}\n`)));
    options.onListening({ url: `http://${name}:${taken}`, token });
    if (!isLoopback(host))
      log("Other machines can connect, without encryption. Whoever has the token can run commands.");
    if (!signal.aborted) await once(signal, "abort");
  } finally {
    await workers.close();
    await sleep(SHUTDOWN_DELAY_MS);
    for (const socket of app.websocketServer.clients) {
      socket.close(1001);
      socket.terminate();
    }
    await app.close();
  }
}
