import assert from "node:assert/strict";
import { once } from "node:events";
import http from "node:http";
import WebSocket from "ws";
import { makeRepo, SIMPLE, test } from "../support/repo.js";
import { serve } from "../support/server.js";
import { afterTest } from "../support/suite.js";

/** `fetch` will not send another Host. */
async function statusOf({ url, token }, path, headers) {
  const request = http.get(url + path, { agent: false, headers: { authorization: `Bearer ${token}`, ...headers } });
  const [response] = await once(request, "response");
  return response.resume().statusCode;
}

function upgradeStatus({ url }, query, headers) {
  const socket = new WebSocket(`${url}/ws${query}`, { headers }).on("error", () => {});
  afterTest(() => socket.terminate());
  return new Promise((resolve) => {
    socket.on("open", () => resolve(101)).on("unexpected-response", (_, response) => resolve(response.statusCode));
  });
}

test("it listens on loopback with a new token each time, which a check never sees", async () => {
  const repo = makeRepo();
  const [one, two, chosen] = await Promise.all([serve(repo), serve(repo), serve(repo, { env: { MFC_TOKEN: "mine" } })]);
  assert.match(one.url, /^http:\/\/127\.0\.0\.1:\d+$/);
  assert.deepEqual([one.token.length, one.token === two.token, chosen.token], [43, false, "mine"]);
  assert.equal(await statusOf({ url: one.url, token: two.token }, "/api/plans"), 401);
  const { id } = await chosen.expect(201, "POST", "/api/plans", SIMPLE);
  await chosen.expect(200, "POST", `/api/plans/${id}/execute`, { checks: ['test -z "$MFC_TOKEN"'] });

  const refusal = (args, env) => repo.mfc(["serve", "--json", ...args], { env }).json.error.code;
  assert.equal(refusal(["--port", one.port]), "CANNOT_LISTEN");
  assert.deepEqual([refusal(["--port", "70000"]), refusal(["--host", ""])], ["USAGE", "USAGE"]);
  assert.equal(refusal([], { MFC_TOKEN: "two words" }), "USAGE");
});

test("another site's Host or Origin is refused, even with the token", async () => {
  const server = await serve(makeRepo(), { args: ["--allow-host", "mfc.test"] });
  const { port, token, url } = server;
  const cases = [
    [{ host: `localhost:${port}` }, true],
    [{ host: "[::1]:9000", origin: "http://[::1]:9000" }, true],
    [{ host: "MFC.test", origin: "https://mfc.test" }, true],
    [{ origin: url }, true],
    [{ host: `other.test:${port}` }, false],
    [{ host: `other.test:${port}`, origin: `http://other.test:${port}` }, false],
    [{ host: "127.0.0.1.other.test" }, false],
    [{ host: "localhost@other.test" }, false],
    [{ origin: "http://other.test" }, false],
    [{ origin: "http://127.0.0.1:1" }, false],
    [{ origin: "null" }, false],
  ];
  for (const [headers, isLetIn] of cases) {
    const statuses = [
      await statusOf(server, "/", headers),
      await statusOf(server, "/api/status", headers),
      await upgradeStatus(server, `?token=${token}`, headers),
    ];
    assert.deepEqual(statuses, isLetIn ? [200, 200, 101] : [401, 401, 401], JSON.stringify(headers));
  }
});

test("only the page's own files need no token, and only the WebSocket takes it in the address", async () => {
  const server = await serve(makeRepo());
  const bare = (path) => server.request("GET", path, undefined, {});
  const page = await bare("/");
  assert.match(page.headers.get("content-security-policy"), /default-src 'none'.*frame-ancestors 'none'/);
  assert.deepEqual([page.status, page.text.includes(server.token)], [200, false]);
  for (const path of ["/api/openapi.json", `/api/plans?token=${server.token}`, "/%61pi/plans", "/package.json", "/%"])
    assert.equal((await bare(path)).status, 401, path);
  for (const query of ["", "?token=", "?token=wrong", `?token=wrong&token=${server.token}`])
    assert.equal(await upgradeStatus(server, query), 401, query);
  assert.equal(await upgradeStatus(server, `?token=${server.token}&since=-1`), 400);
});

test("bodies, messages and WebSockets have limits", async () => {
  const server = await serve(makeRepo());
  const { error } = await server.expect(413, "POST", "/api/plans", Buffer.alloc(64 * 1024 * 1024 + 1, " "));
  assert.match(error.message, /64 MiB/);

  const watchers = await Promise.all(Array.from({ length: 256 }, () => server.watch()));
  assert.equal(await upgradeStatus(server, `?token=${server.token}`), 409);
  watchers[0].socket.send("x".repeat(2000));
  assert.equal((await once(watchers[0].socket, "close"))[0], 1009);
  assert.deepEqual(await server.expect(200, "GET", "/api/plans"), []);
});

test.run();
