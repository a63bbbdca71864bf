import { matchingIgnoreRules, type ConfiguredContext } from "../engine/index.js";
import { pathFault } from "../plan/path-rules.js";

const SECRET =
  /(?:^|\/)(?:\.env(?:\.(?!example|sample|template)[^/]*)?|\.npmrc|\.netrc|id_(?:rsa|ecdsa|ed25519)|[^/]*\.(?:pem|key|p12))$/;

/** Those of `files` whose text no generator may see. */
export async function hiddenAmong(context: ConfiguredContext, files: string[]): Promise<Set<string>> {
  const ignored = await matchingIgnoreRules(
    context,
    files.filter((file) => pathFault(file) === undefined),
  );
  return new Set(files.filter((file) => ignored.has(file) || SECRET.test(file)));
}
