import { setOf } from "../../base/collections.js";
import { splitPath } from "../../base/paths.js";

/** Decides how a file's text is read. `text` is everything that is not source code. */
export type Syntax = "script" | "python" | "rust" | "code" | "package" | "tsconfig" | "attributes" | "text";

const SCRIPTS = setOf("ts tsx mts cts js jsx mjs cjs vue svelte astro");
const OTHER_CODE = setOf(`go java kt kts scala groovy cs fs vb swift m mm c h cc cpp cxx hh hpp cu rb erb rake php dart
  ex exs erl hrl hs ml mli clj cljs elm lua pl pm r jl zig nim sol sql prisma graphql gql proto tf`);
const AUXILIARY = setOf("css scss sass less sh bash zsh ps1 nu");
const BINARY = setOf(`png jpg jpeg gif webp avif ico icns bmp tiff svg psd pdf woff woff2 ttf otf eot mp3 mp4 mov webm
  wav ogg zip gz tgz bz2 xz zst 7z tar jar war class wasm exe dll so dylib a o bin pyc db sqlite parquet lockb`);
const MACHINE_MADE = [
  /(^|\/)(node_modules|vendor|third_party|dist|\.yarn|__snapshots__|__generated__)\//,
  /(^|\/)(package-lock\.json|npm-shrinkwrap\.json|pnpm-lock\.yaml|go\.sum)$/,
  /\.(lock|map|snap|min\.js|min\.css|pb\.go)$|_pb2\.py$/,
];
const TEST_FOLDER = /(^|\/)(tests?|__tests__|specs?|e2e|testdata|[\w.]+[-_]tests?)\//;
const TEST_AFFIX = /^test_|[._-](tests?|specs?|e2e|test-d)$|(?<=[a-z0-9])(Tests?|Spec)$/;
const FOLDER_ENTRIES = setOf("index mod __init__ lib main route page +page +server");

export function extensionOf(path: string): string {
  return /\.([^./]+)$/.exec(path)?.[1]?.toLowerCase() ?? "";
}

export function withoutExtension(path: string): string {
  return path.replace(/(?<=[^/])(\.d)?\.[^./]+$/, "");
}

/** Whether the path shows that a file is binary, vendored or generated. */
export function isSkippedPath(path: string): boolean {
  return BINARY.has(extensionOf(path)) || MACHINE_MADE.some((pattern) => pattern.test(path));
}

export function syntaxOf(path: string): Syntax {
  const extension = extensionOf(path);
  if (SCRIPTS.has(extension)) return "script";
  if (extension === "py" || extension === "pyi") return "python";
  if (extension === "rs") return "rust";
  if (OTHER_CODE.has(extension) || AUXILIARY.has(extension)) return "code";
  const [, name] = splitPath(path);
  if (name === "package.json") return "package";
  if (name === ".gitattributes") return "attributes";
  return /^[tj]sconfig.*\.json$/.test(name) ? "tsconfig" : "text";
}

export function isSource(syntax: Syntax): boolean {
  return syntax === "script" || syntax === "python" || syntax === "rust" || syntax === "code";
}

/** Style sheets and shell scripts. */
export function isAuxiliary(extension: string): boolean {
  return AUXILIARY.has(extension);
}

/** Whether the file is a database migration. A migration is added once, and seldom changed. */
export function isMigrationPath(path: string): boolean {
  return /(^|\/)([\w-]*migrations?|migrate|drizzle|alembic\/versions)\/(.*\/)?[A-Za-z]{0,7}\d\d/i.test(path);
}

export function isTestPath(path: string): boolean {
  return TEST_FOLDER.test(path) || TEST_AFFIX.test(withoutExtension(splitPath(path)[1]));
}

/** What a file is about: `cart` for cart.ts, cart.test.ts, test_cart.py and cart/index.ts. */
export function subjectOf(path: string): string {
  const [folder, name] = splitPath(path);
  const own = withoutExtension(name)
    .replace(TEST_AFFIX, "")
    .replace(/\.(module|stories)$/, "");
  if (!FOLDER_ENTRIES.has(own)) return own;
  return folder.split("/").findLast((part) => !/^(src|tests?|__tests__|\[.*\]|)$/.test(part)) ?? own;
}
