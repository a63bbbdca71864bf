import fs from "node:fs";
import path from "node:path";
import { CONFIG_FILE, parseConfigDocument } from "../formats/settings/config-document.js";
import type { FoundCheckout } from "../git/find-checkout.js";
import { messageOf, MfcError } from "../model/errors/errors.js";
import { membersOf } from "../base/json-object.js";
import type { StaleFile } from "../model/stale.js";
import { appendToLedger, defaultLedgerPath, ledgerPath } from "../store/ledger.js";
import type { ToolUse } from "./event.js";

/** If the configured ledger cannot be written, uses the default one silently: a denial's format has no warnings. */
export function logDenial(checkout: FoundCheckout, { agent, tool }: ToolUse, stale: StaleFile): void {
  const append = (ledger: string): void =>
    appendToLedger(ledger, [stale], { session_id: agent.session, agent_id: agent.subagent, tool_name: tool });
  try {
    append(ledgerPath({ ...checkout, configured: configuredLedger(checkout.root) }));
  } catch {
    try {
      append(defaultLedgerPath(checkout.stateDir));
    } catch (cause) {
      const message = `${stale.file_path} changed after it was read, and the ledger cannot be written: ${messageOf(cause)}`;
      throw new MfcError("IO_ERROR", message, { hint: "Read the file again, and make the ledger writable.", cause });
    }
  }
}

/** A missing or broken `.mfcrc` is not an error here, since the agent may be about to fix that very file. */
function configuredLedger(root: string): string | undefined {
  try {
    const { ledger } = membersOf(parseConfigDocument(fs.readFileSync(path.join(root, CONFIG_FILE))).value);
    return typeof ledger === "string" && ledger.trim() !== "" ? ledger : undefined;
  } catch {
    return undefined;
  }
}
