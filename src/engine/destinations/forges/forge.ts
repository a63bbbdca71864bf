// What mfc asks of a forge. Each is reached through its own command-line tool, which keeps the login.

import * as z from "zod";
import type { ForgeCheck, ForgeName } from "../../../model/team/pull-requests.js";
import type { Address } from "./address.js";
import type { ForgeTool, ToolFacts } from "./tool.js";

/** The address is shown as a link, so it must be http or https. */
export const pageSchema = z.url({ protocol: /^https?$/ });

/** A pull request, as its forge has it. */
export interface ForgeRequest {
  number: number;
  url: string;
  state: "open" | "merged" | "closed";
  base: string;
  body: string;
  /** Its latest commit. Absent if the forge's answer cannot be trusted, and the commit must be read from `headRef`. */
  head: string | undefined;
  /** The commit that merged it into its base. */
  mergeCommit: string | undefined;
  checks: ForgeCheck[];
  /** Absent if the forge does not tell. */
  autoMerge?: boolean;
}

interface NewRequest {
  branch: string;
  base: string;
  title: string;
  body: string;
}

/** One repository on a forge. */
export interface Forge {
  /** The number of the open request from this branch of the repository itself. */
  findOpen(branch: string): Promise<number | undefined>;
  read(number: number): Promise<ForgeRequest>;
  /** Opens a request, and returns its number. */
  open(request: NewRequest): Promise<number>;
  edit(number: number, changes: Partial<Pick<NewRequest, "base" | "body">>): Promise<unknown>;
  /** Has the forge merge `commit` once its rules are met, as a squash where the repository allows that. */
  mergeWhenReady(number: number, commit: string): Promise<void>;
  /** The ref under which the forge keeps a request's commits. */
  headRef(number: number): string;
}

export interface ForgeKind extends ToolFacts {
  name: ForgeName;
  /** The host names that identify this kind of forge. */
  hosts: RegExp;
  /** The page on which a person opens a request. */
  newRequestPage(address: Address, branch: string, base: string): string;
  /** Whether the tool has been set up for the host. */
  knowsHost(tool: ForgeTool): Promise<boolean>;
  connect(tool: ForgeTool): Forge;
}

/** The page on which GitHub and Gitea compare two branches. */
export function comparePage({ page }: Address, branch: string, base: string): string {
  return `${page}/compare/${[base, branch].map((name) => encodeURIComponent(name).replaceAll("%2F", "/")).join("...")}`;
}

/** gh and glab have the same command to say whether they are logged in to a host. */
export async function passesAuthStatus(tool: ForgeTool): Promise<boolean> {
  return (await tool.attempt(["auth", "status", "--hostname", tool.address.host])).status === 0;
}
