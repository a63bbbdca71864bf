import { decodeText } from "../base/text.js";
import { matchingIgnoreRules, readCommitted, type ConfiguredContext } from "../engine/index.js";
import { pathFault } from "../plan/path-rules.js";

const CREDENTIALS_FILE =
  /(?:^|\/)(?:\.env\.(?!example|sample|template)[^/]*|(?!example|sample|template)[^/]*\.env|\.(?:envrc|npmrc|netrc|pypirc|git-credentials)|id_(?:rsa|ecdsa|ed25519)|[^/]*\.(?:pem|key|p12|ppk))$/i;
/** A key's file can have any name. The header begins a line, or a value in a service account's JSON. */
const PRIVATE_KEY = /(?:^|"private_key":\s*")-----BEGIN [A-Z ]*PRIVATE KEY/m;

/** Those of `files` whose text in `commit` no generator may see: ignored files, credentials and private keys. */
export async function hiddenAmong(
  context: ConfiguredContext,
  commit: string | null,
  files: string[],
): Promise<Set<string>> {
  const valid = files.filter((file) => pathFault(file) === undefined);
  const ignored = await matchingIgnoreRules(context, valid);
  const hidden = new Set(files.filter((file) => ignored.has(file) || CREDENTIALS_FILE.test(file)));
  for (const file of valid) {
    const bytes = await readCommitted(context, commit, file);
    if (bytes && PRIVATE_KEY.test(decodeText(bytes).text)) hidden.add(file);
  }
  return hidden;
}
