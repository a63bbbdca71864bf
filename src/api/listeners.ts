import { messageOf } from "../model/errors/errors.js";
import type { Emit, EventType } from "../model/events.js";

export class Listeners {
  private readonly all = new Set<{ type: EventType | "*"; listener: (event: never) => void }>();

  add(type: EventType | "*", listener: (event: never) => void): () => void {
    const registration = { type, listener };
    this.all.add(registration);
    return () => void this.all.delete(registration);
  }

  /** A listener that throws must not stop a landing half way, so its error becomes a warning. */
  emit(body: Parameters<Emit>[0]): void {
    const event = { ...body, at: new Date().toISOString() };
    for (const { type, listener } of this.all) {
      if (type !== "*" && type !== event.type) continue;
      try {
        listener(event as never);
      } catch (error) {
        if (event.type === "warning") continue;
        this.emit({ type: "warning", message: `A listener for ${event.type} threw: ${messageOf(error)}` });
      }
    }
  }
}
