import type { ServerContext } from "@modelcontextprotocol/server";
import { clip } from "../base/text.js";
import type { MfcEvent } from "../index.js";

/** Far shorter than a client's timeout, which each notification resets. */
const HEARTBEAT_MS = 2000;

interface Progress {
  onEvent: (event: MfcEvent) => void;
  stop: () => void;
}

function describe(event: MfcEvent): string | undefined {
  if (event.type === "plan:executing") return "Building the commit";
  if (event.type === "check:started") return `Running ${event.name}`;
  return event.type === "plan:progress" || event.type === "plan:waiting" ? event.message : undefined;
}

/** If the client asked for progress, sends each step of one call, and repeats the latest step while it runs. */
export function reportProgress({ _meta: meta, notify, signal }: ServerContext["mcpReq"]): Progress {
  const progressToken = meta?.progressToken;
  if (progressToken === undefined) return { onEvent() {}, stop() {} };
  let progress = 0;
  let message = "Working";
  const send = (): void => {
    if (signal.aborted) return;
    progress += 1;
    // A client that has gone away ends the call through its signal.
    notify({ method: "notifications/progress", params: { progressToken, progress, message } }).catch(() => {});
  };
  const heartbeat = setInterval(send, HEARTBEAT_MS);
  return {
    onEvent(event) {
      const step = describe(event);
      if (step === undefined) return;
      message = clip(step, 200);
      send();
    },
    stop: () => clearInterval(heartbeat),
  };
}
