// Many WebSocket clients while plans land: how late the events are, and whether the server's memory grows.
import assert from "node:assert/strict";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { inProject } from "../../lib/project.mjs";
import { Sandbox } from "../../lib/sandbox.mjs";
import { startServer } from "../../lib/server.mjs";
import { grouped } from "../report.mjs";
import { summarise } from "../timing.mjs";

async function until(isMet, what) {
  for (const deadline = Date.now() + 60_000; !isMet(); await sleep(10)) assert.ok(Date.now() < deadline, what);
}

export async function events({ home, scaled }) {
  const [clientCount, planCount] = [scaled(100), scaled(200)];
  const repo = Sandbox.create(path.join(home, "events"), { "start.txt": "" });
  const server = await startServer(repo.root, {
    node: ["--expose-gc", "--require", inProject("scripts/bench/server/live-memory.cjs")],
    env: { SAMPLES: repo.path("../samples") },
  });
  const samples = () => (repo.read("../samples") ?? "").split("\n").slice(0, -1).map(JSON.parse);
  const delays = [];
  const clients = Array.from({ length: clientCount }, () => ({ seq: 0, landed: 0, isInOrder: true }));
  try {
    for (const client of clients) {
      await server.connect(undefined, ({ seq, type, at }) => {
        delays.push(Date.now() - Date.parse(at));
        client.isInOrder &&= seq === (client.seq += 1);
        if (type === "plan:completed") client.landed += 1;
      });
    }
    for (let count = 1; count <= planCount; count++) {
      const files = [1, 2, 3].map((one) => ({
        path: `${count}/${one}.txt`,
        operation: "create",
        content: `${count}\n`,
      }));
      // Every other plan lands from a process that the server knows nothing of.
      if (count % 2 === 0) {
        await repo.start(["apply", "-", "--check", "true"], { input: { files } }).ended;
      } else {
        const { json } = await server.request("POST", "/api/plans", { files });
        await server.request("POST", `/api/plans/${json.id}/execute`, { checks: ["true"] });
      }
      if (count % Math.ceil(planCount / 4) > 0) continue;
      await until(() => clients.every(({ landed }) => landed === count), `Not every client heard of plan ${count}.`);
      const taken = samples().length;
      process.kill(server.pid, "SIGUSR2");
      await until(() => samples().length > taken, "The server did not report its memory.");
    }
  } finally {
    await server.stop();
  }
  assert.equal(Number(repo.git("rev-list", "--count", "HEAD")), planCount + 1);

  const memory = samples();
  const megabytes = (key) => memory.map((sample) => (sample[key] / 1e6).toFixed(1)).join(", ");
  const isWhole = clients.every(({ seq, isInOrder }) => isInOrder && seq === clients[0].seq);
  const { samples: _all, ...mfc } = summarise(delays);
  return [
    {
      title: `An event's delay, to ${clientCount} WebSocket clients while ${planCount} plans land`,
      note: `${grouped(clients[0].seq)} events each; at each quarter ${megabytes("live")} MB live, ${megabytes("rss")} MB resident`,
      files: planCount * 3,
      memory,
      mfc,
      target: {
        text: "all, in order; live memory within 10%",
        isMet: () => isWhole && memory.at(-1).live <= 1.1 * memory[0].live,
      },
    },
  ];
}
