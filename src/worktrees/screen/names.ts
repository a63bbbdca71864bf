// What a path alone tells about a file.
import { splitPath } from "../../base/paths.js";

const ENV_FILE = /^\.env(\.|$)/i;
const TEMPLATE = /[._-](example|sample|template|tmpl|tpl|dist|defaults?|schema)s?([._-]|$)/i;

const LEFT_OVERS: [name: RegExp, what: string][] = [
  [/\.(orig|rej)$/, "what a merge or a patch leaves behind"],
  [/\.log$/, "a log"],
  [/^\..+\.sw[a-p]$|\.sw[op]$|\.kate-swp$|.~$|^#.+#$|^\.#/, "an editor's swap or backup file"],
  [/^\.DS_Store$/, "the Finder's notes on a folder"],
];

/** What npm, pnpm, Yarn and Python write into a folder that they install to. */
const INSTALLED =
  /^(?:((?:.*\/)?node_modules)\/\.(?:package-lock\.json|modules\.yaml|yarn-integrity|yarn-state\.yml)|(.+)\/pyvenv\.cfg)$/s;
/** Bun writes none of those files, but every installer links the packages' programs. */
const LINKED_PROGRAM = /^((?:.*\/)?node_modules)\/\.bin\/[^/]+$/s;

export function isEnvFile(path: string): boolean {
  const [, name] = splitPath(path);
  return ENV_FILE.test(name) && !TEMPLATE.test(name);
}

/** What kind of left-over a file is, if it is named like one. */
export function leftOverKind(path: string): string | undefined {
  const [, name] = splitPath(path);
  return LEFT_OVERS.find(([pattern]) => pattern.test(name))?.[1];
}

/** If this file shows that a folder holds installed dependencies, gives that folder. */
export function installedFolder(path: string, isLink: boolean): string | undefined {
  const [, packages, environment] = (isLink ? LINKED_PROGRAM : INSTALLED).exec(path) ?? [];
  return packages ?? environment;
}
