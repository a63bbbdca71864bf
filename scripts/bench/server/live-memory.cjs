// For `node --expose-gc --require`: on SIGUSR2, adds the bytes that are still in use to the file $SAMPLES.
const fs = require("node:fs");

process.on("SIGUSR2", () => {
  globalThis.gc();
  const { heapUsed, external, rss } = process.memoryUsage();
  fs.appendFileSync(process.env.SAMPLES, `${JSON.stringify({ live: heapUsed + external, rss })}\n`);
});
