import fs from "node:fs";
import websocket from "@fastify/websocket";
import fastify, { type FastifyError, type FastifyInstance, type FastifyReply } from "fastify";
import { MfcError, type Repository } from "../index.js";
import { messageOf, toMfcError } from "../model/errors/errors.js";
import { bodyTooLarge, LIMITS } from "../model/limits.js";
import type { Access } from "./access.js";
import { failure, serverError, type Answer } from "./answer.js";
import { socketQuery, streamEvents } from "./event-socket.js";
import { openApiDocument } from "./openapi.js";
import { ROUTES } from "./routes/all.js";
import { checked } from "./routes/route.js";
import type { Workers } from "./workers.js";

const MOST_CONNECTIONS = 512;
const MOST_SOCKETS = 256;

/** The only routes that need no token, since they contain no data from the repository. */
const PAGE_FILES = new Map([
  ["/", { name: "index.html", type: "text/html; charset=utf-8" }],
  ["/main.js", { name: "main.js", type: "text/javascript; charset=utf-8" }],
  ["/main.css", { name: "main.css", type: "text/css; charset=utf-8" }],
  ["/icon.svg", { name: "icon.svg", type: "image/svg+xml" }],
]);

const HEADERS = {
  "cache-control": "no-store",
  "cross-origin-opener-policy": "same-origin",
  "cross-origin-resource-policy": "same-origin",
  "referrer-policy": "no-referrer",
  "x-content-type-options": "nosniff",
};

/** Safari does not count a WebSocket as 'self'. */
function contentPolicy(host: string): string {
  const own = "script-src 'self'; style-src 'self'; img-src 'self'";
  const never = "base-uri 'none'; form-action 'none'; frame-ancestors 'none'";
  return `default-src 'none'; ${own}; connect-src 'self' ws://${host} wss://${host}; ${never}`;
}

function send(reply: FastifyReply, { status, headers, body }: Answer): FastifyReply {
  const json = Buffer.isBuffer(body) ? body : JSON.stringify(body);
  return reply
    .code(status)
    .headers({ ...HEADERS, ...headers, "content-type": "application/json; charset=utf-8" })
    .send(json);
}

function explain(error: FastifyError): MfcError {
  if (error.statusCode === 413) return bodyTooLarge();
  if (error.statusCode === undefined || error.statusCode >= 500) return toMfcError(error);
  return new MfcError("USAGE", error.message, { hint: "Correct the request." });
}

interface Parts {
  repository: Repository;
  access: Access;
  workers: Workers;
  log: (message: string) => void;
}

export async function createApp(parts: Parts): Promise<FastifyInstance> {
  const { access, workers } = parts;
  const app = fastify({
    bodyLimit: LIMITS.httpBodyBytes,
    requestTimeout: 120_000,
    http: { headersTimeout: 10_000, connectionsCheckingInterval: 5000 },
    forceCloseConnections: true,
    return503OnClosing: false,
    routerOptions: { ignoreTrailingSlash: true, maxParamLength: 1000 },
    frameworkErrors: (error, { headers }, reply) =>
      void send(reply, access.checkOrigin(headers) ?? access.checkToken(headers) ?? failure(explain(error))),
  });
  app.server.maxConnections = MOST_CONNECTIONS;
  await app.register(websocket, { options: { maxPayload: 1024, autoPong: false } });

  app.addHook("onRequest", async ({ headers, query, routeOptions: { url = "" } }, reply) => {
    // A body's format is detected from its bytes, so a wrong Content-Type does no harm.
    delete headers["content-type"];
    const inQuery = url === "/ws" ? (query as { token?: unknown }).token : undefined;
    const refusal = access.checkOrigin(headers) ?? (PAGE_FILES.has(url) ? null : access.checkToken(headers, inQuery));
    return refusal ? send(reply, refusal) : undefined;
  });
  // Keep the connection open. Otherwise a client that is still sending would get a broken pipe instead of the answer.
  app.setErrorHandler((error: FastifyError, _, reply) =>
    send(reply.removeHeader("connection"), failure(explain(error))),
  );
  app.setNotFoundHandler(({ method, url }, reply) => {
    const message = `There is no route ${method} ${url.replace(/\?.*/s, "").slice(0, 200)}.`;
    return send(reply, serverError("UNKNOWN_ROUTE", message, "GET /api/openapi.json lists the routes."));
  });

  // Bodies are parsed by the workers, so that a large one holds up no other request.
  app.removeAllContentTypeParsers();
  app.addContentTypeParser("*", { parseAs: "buffer" }, (_, body, done) => done(null, body));
  for (const one of ROUTES) {
    app.route<{ Params: Record<string, string>; Body: Buffer | undefined }>({
      method: one.method,
      url: one.path,
      handler: async ({ params, query, body = Buffer.of() }, reply) =>
        send(reply, await workers.run(one, { params, query, body })),
    });
  }
  let document: object | undefined;
  app.get("/api/openapi.json", (_, reply) => send(reply, { status: 200, body: (document ??= openApiDocument()) }));
  for (const [url, { name, type }] of PAGE_FILES) {
    const bytes = fs.readFileSync(new URL(`./page/${name}`, import.meta.url));
    app.get(url, ({ host }, reply) =>
      reply.headers({ ...HEADERS, "content-type": type, "content-security-policy": contentPolicy(host) }).send(bytes),
    );
  }
  addEventSocket(app, parts);
  return app;
}

function addEventSocket(app: FastifyInstance, { repository, log }: Parts): void {
  const starts = new WeakMap<object, number>();
  app.route({
    method: "GET",
    url: "/ws",
    // Choose the first event before the handshake ends, so that the client misses none once it is connected.
    async preHandler(request, reply) {
      const { since } = checked(socketQuery, request.query);
      starts.set(request, since === undefined ? repository.lastEventSeq() : Number(since));
      if (app.websocketServer.clients.size < MOST_SOCKETS) return undefined;
      return send(reply, serverError("SERVER_BUSY", `${MOST_SOCKETS} WebSockets are open.`, "Close one first."));
    },
    handler() {
      throw new MfcError("USAGE", "/ws is a WebSocket.", { hint: "Connect with a WebSocket client." });
    },
    wsHandler: (socket, request) =>
      streamEvents(socket, repository, starts.get(request) ?? 0).catch((error: unknown) => {
        log(`Cannot read the event log: ${messageOf(error)}`);
        socket.close(1011);
      }),
  });
}
