import { planLogSchema, type PlanLog } from "../model/results.js";
import { RecordStore } from "./record-store.js";

export class PlanStore extends RecordStore<PlanLog> {
  constructor(stateDir: string, warn: (message: string) => void) {
    super(stateDir, { folder: "plans", format: 1, schema: planLogSchema, noun: "plan" }, warn);
  }

  override async load(id: string): Promise<PlanLog | undefined> {
    const record = await super.load(id);
    // Earlier releases recorded a cancellation only with this message.
    if (record?.error?.message === "Cancelled with `git mfc cancel`.") record.error.wasCancelled = true;
    return record;
  }
}
