import fs from "node:fs";
import path from "node:path";
import type { ForgeName, LandConfig } from "../../../model/team/pull-requests.js";
import { bestEffort } from "../../../system/plain-files.js";
import type { Context } from "../../repo/context.js";
import { addressOf } from "./address.js";
import type { Forge, ForgeKind } from "./forge.js";
import { gitea } from "./gitea.js";
import { github } from "./github.js";
import { gitlab } from "./gitlab.js";
import { ForgeTool } from "./tool.js";

const KINDS: ForgeKind[] = [gitea, github, gitlab];

/** What mfc can do for a remote, beyond pushing to it. */
export interface FoundForge {
  name?: ForgeName;
  /** Absent if no tool can reach the forge. `lacks` then says why. */
  forge?: Forge;
  lacks?: string;
  newRequestPage?: (branch: string, base: string) => string;
}

/**
 * Uses the kind of forge that is `wanted`. By default the host's name decides, or else which tool is logged in to the
 * host.
 */
export async function findForge(context: Context, remote: string, wanted: LandConfig["forge"]): Promise<FoundForge> {
  if (wanted === "none") return {};
  const address = await addressOf(context.session, remote);
  if (!address) return { lacks: `The address of ${remote} is not that of a forge.` };
  let kind = KINDS.find(({ name, hosts }) => (wanted === undefined ? hosts.test(address.host) : name === wanted));
  for (const one of KINDS) {
    if (kind || !isInstalled(context, one)) continue;
    // A tool that does not work must not keep the user from another forge's.
    if (await one.knowsHost(new ForgeTool(context, one, address)).catch(() => false)) kind = one;
    context.signal?.throwIfAborted();
  }
  if (!kind) {
    const lacks = `None of gh, glab and tea is logged in to ${address.host}.`;
    return { lacks, newRequestPage: () => address.page };
  }
  const { name, program } = kind;
  const newRequestPage = kind.newRequestPage.bind(kind, address);
  if (!isInstalled(context, kind)) return { name, lacks: `${program} is not installed.`, newRequestPage };
  return { name, forge: kind.connect(new ForgeTool(context, kind, address)), newRequestPage };
}

function isInstalled({ env }: Context, { program }: ForgeKind): boolean {
  return (env["PATH"] ?? "")
    .split(path.delimiter)
    .some((folder) => bestEffort(() => (fs.accessSync(path.join(folder, program), fs.constants.X_OK), true)));
}
