// The real `git mfc serve`, on a free port of loopback.
import assert from "node:assert/strict";
import fs from "node:fs";
import { startServer } from "../../scripts/lib/server.mjs";
import { until } from "./repo.js";
import { afterTest } from "./suite.js";

/** They outlive the server, and would write to the repository while it is being removed. */
async function endBackgroundPlans(repo) {
  if (!fs.existsSync(repo.path(".git/mfc/background"))) return;
  const repository = await repo.open();
  const ids = fs.readdirSync(repo.path(".git/mfc/background"));
  await Promise.allSettled(ids.map((id) => repository.cancel(id)));
  await repository.wait(ids);
}

/** Starts a server that ends with the test. */
export async function serve(repo, options) {
  const server = await startServer(repo.root, options);
  afterTest(() => server.stop().then(() => endBackgroundPlans(repo)));
  return {
    ...server,

    /** Gives the body of an answer that must have `status`. */
    async expect(status, method, path, body) {
      const answer = await server.request(method, path, body);
      assert.equal(answer.status, status, `${method} ${path}: ${answer.text.slice(0, 2000)}`);
      return answer.json;
    },

    /** Opens a WebSocket. `heard(type)` waits for the next event of that type. */
    async watch(since) {
      const events = [];
      const socket = await server.connect(since, (event) => events.push(event));
      afterTest(() => socket.terminate());
      const taken = new Set();
      const heard = async (type) => {
        const next = () => events.find((event) => event.type === type && !taken.has(event));
        await until(next, type);
        return [...taken.add(next())].at(-1);
      };
      return { socket, events, heard };
    },
  };
}
