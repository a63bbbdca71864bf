// Where a remote's repository is on the web.

import { isIP } from "node:net";
import type { GitSession } from "../../../git/session.js";
import { runProcess } from "../../../system/process.js";

export interface Address {
  /** It includes the port if the address is http or https. */
  host: string;
  /** Such as `team/shop`. */
  path: string;
  /** The repository's page. It never has the remote's user name or password. */
  page: string;
  isSsh: boolean;
}

/** The hosts that take ssh on port 443, for networks that block port 22. */
const SSH_DOORS = /^(ssh(?=\.github\.com$)|altssh(?=\.gitlab\.com$))\./;

/** Returns `undefined` for a folder, or anything else that no forge serves. */
function parseAddress(url: string): Address | undefined {
  const [, scpHost, scpPath] = /^(?:[^@/]+@)?([^:/]+):(?!\/\/|:)\/?(.+)$/.exec(url) ?? [];
  const full = scpHost === undefined ? url : `ssh://${scpHost}/${scpPath}`;
  if (!/^(https?|ssh|git|git\+ssh):\/\//.test(full) || !URL.canParse(full)) return undefined;
  const { protocol, host: withPort, hostname, pathname } = new URL(full);
  const isWeb = protocol.startsWith("http");
  const host = isWeb ? withPort : hostname.toLowerCase().replace(SSH_DOORS, "");
  const path = pathname.replace(/^\/+|(\.git)?\/*$/g, "");
  if (!path.includes("/") || host.startsWith("-")) return undefined;
  return { host, path, page: `${isWeb ? protocol : "https:"}//${host}/${path}`, isSsh: protocol.includes("ssh") };
}

export async function addressOf({ repository, settings }: GitSession, remote: string): Promise<Address | undefined> {
  const { git, commonDir: cwd } = repository;
  // Try the address with and without `url.*.insteadOf`, which may expand an abbreviation, but may also lead to a mirror
  // on the disk.
  const address =
    parseAddress(await git.text(["remote", "get-url", "--", remote])) ??
    parseAddress(settings.get(`remote.${remote}.url`) ?? "");
  if (!address?.isSsh) return address;
  // The host may be an alias in ~/.ssh/config. `ssh -G` only reads that file.
  const said = await runProcess("ssh", ["-G", address.host], { cwd, env: git.env }).catch(() => undefined);
  const host = /^hostname (\S+)$/m.exec(said?.stdout.toString() ?? "")?.[1];
  return (host && !isIP(host) && parseAddress(`ssh://${host}/${address.path}`)) || address;
}
