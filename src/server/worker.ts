// A process that runs the server's requests, one at a time. If the server dies, it stops its work as Ctrl-C would.
import { openRepository } from "../index.js";
import { toMfcError } from "../model/errors/errors.js";
import { failure, type Answer } from "./answer.js";
import { ROUTES } from "./routes/all.js";
import type { FromWorker, Job, ToWorker } from "./workers.js";

const stop = new AbortController();
const { signal } = stop;
let isBusy = false;
const sendToServer = (message: FromWorker): void => void process.send?.(message, undefined, undefined, () => {});

async function work({ root, route, request, isAtBuildLimit }: Job): Promise<void> {
  isBusy = true;
  let isAnswered = false;
  const answer = ({ body, ...head }: Answer): void => {
    if (!isAnswered) sendToServer({ answer: { ...head, body: Buffer.from(JSON.stringify(body)) } });
    isAnswered = true;
  };
  try {
    // Each request opens the repository again, so that it gets only its own events.
    const repository = await openRepository(root);
    repository.on("warning", ({ message }) => sendToServer({ warning: message }));
    for (const { name, run } of ROUTES) {
      if (name === route) answer(await run(request, { repository, signal, isAtBuildLimit, answerEarly: answer }));
    }
  } catch (thrown) {
    const error = toMfcError(thrown, signal);
    if (error.code === "INTERNAL")
      sendToServer({ warning: (error.cause instanceof Error && error.cause.stack) || error.message });
    answer(failure(error));
  }
  isBusy = false;
  sendToServer({ isReusable: !signal.aborted });
}

process.on("message", (message: ToWorker) => void (message === "stop" ? stop.abort() : work(message)));
signal.addEventListener("abort", () => !isBusy && process.connected && process.disconnect());
process.on("disconnect", () => stop.abort());
for (const name of ["SIGINT", "SIGTERM", "SIGHUP"] as const) process.on(name, () => stop.abort());
