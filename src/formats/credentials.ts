import type { Mark } from "./mark.js";

/** Finds the private keys and tokens in a file's text. */
export type CredentialScanner = (path: string, text: string) => Mark[];

/**
 * The part of a secretlint rule that is needed to run it. secretlint's own runner is not used, because it keeps timings
 * of every file for the life of the process, and prints its input if `DEBUG` is set.
 */
interface Rule {
  meta: { id: string };
  create(
    context: {
      createTranslator(): (id: string) => string;
      report(finding: { message: string; range: [number, number] }): void;
    },
    options: object,
  ): { file(source: { content: string; filePath: string }): void };
}

export const HIDDEN = "(hidden: it holds a credential)";

/**
 * The rules that are not run. `filter-comments` would let a comment in the work switch the others off. `privateKeys`
 * replaces the other two, which miss EC, Ed25519, PGP and encrypted keys.
 */
const LEFT_OUT = ["filter-comments", "privatekey", "gcp"];
const ADDRESS_RULES = ["basicauth", "database-connection-string"];
const PROVIDERS: Record<string, string> = {
  "1password": "1Password",
  aws: "AWS",
  github: "GitHub",
  gitlab: "GitLab",
  "hashicorp-vault": "Vault",
  huggingface: "Hugging Face",
  npm: "npm",
  openai: "OpenAI",
  sendgrid: "SendGrid",
};
/** Common tokens that the preset lacks. */
const MORE_TOKENS: [provider: string, pattern: RegExp][] = [
  ["AWS", /\bAKIA[A-Z0-9]{16}\b/g],
  ["Google", /\bAIza[\w-]{35}(?![\w-])/g],
  ["Stripe", /\b[rs]k_live_[A-Za-z0-9]{24,}/g],
];

/** The last two patterns match a variable or nothing after `_authToken=`, and a Slack token that is only words. */
const PLACEHOLDER = /x{8}|0{8}|\*{4}|example|placeholder|your[-_]|^["']?[\s$<{]|^x(ox.|app)-\D+$/i;
const KEY_BLOCK = /-----BEGIN [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----((?:(?!-----)[^]){0,20000})/g;
const KEY_LINE = /[A-Za-z0-9+/]{40,}/g;
/** Room for headers such as `DEK-Info`, and for the quotes of a string in code. */
const MOST_BEFORE_KEY = 200;
const ADDRESS = /^[^/]+\/\/[^:]+:(?<password>[^@]+)@(?<host>[\w.-]+)/;
const UNREAL_HOST = /^[^.]+$|^(127|0)\.|(^|\.)(example(\.\w+)?|test|invalid|local|localhost|docker\.internal)$/i;

/** Loads secretlint's recommended rules. */
export async function loadCredentialScanner(): Promise<CredentialScanner> {
  const preset: { rules: Rule[] } = await import("@secretlint/secretlint-rule-preset-recommend");
  const rules = preset.rules.filter((rule) => !LEFT_OUT.includes(nameOf(rule)));
  return (path, text) => [
    ...privateKeys(text),
    ...rules.flatMap((rule) => runRule(rule, path, text)),
    ...MORE_TOKENS.flatMap(([provider, pattern]) =>
      [...text.matchAll(pattern)].flatMap((match) => token(provider, match[0], match.index)),
    ),
  ];
}

/** Gives a text to show or log, or a placeholder if the text holds a credential. */
export async function unlessSecret(text: string): Promise<string> {
  return (await loadCredentialScanner())("", text).length > 0 ? HIDDEN : text;
}

function nameOf(rule: Rule): string {
  return rule.meta.id.replace("@secretlint/secretlint-rule-", "");
}

function runRule(rule: Rule, filePath: string, content: string): Mark[] {
  const name = nameOf(rule);
  const provider = PROVIDERS[name] ?? name.charAt(0).toUpperCase() + name.slice(1);
  const marks: Mark[] = [];
  const context = {
    // Some rules report a range that starts at the setting's name, so take the exact value from their message.
    createTranslator:
      () =>
      (_id: string, facts: Record<string, string> = {}) =>
        Object.values(facts)[0] ?? "",
    report({ message: value, range: [start] }: { message: string; range: [number, number] }): void {
      const offset = Math.max(content.indexOf(value, start), start);
      marks.push(...(ADDRESS_RULES.includes(name) ? address(value, offset) : token(provider, value, offset)));
    },
  };
  rule.create(context, {}).file({ content, filePath });
  return marks;
}

function token(provider: string, value: string, offset: number): Mark[] {
  const name = `a token for ${provider}`;
  return PLACEHOLDER.test(value) ? [] : [{ kind: "credential", name, value, offset }];
}

/** Tests and compose files are full of `postgres://app:app@db`, so only a strong password for a real host counts. */
function address(url: string, offset: number): Mark[] {
  const { 0: value, groups: { password = "", host = "" } = {} } = ADDRESS.exec(url) ?? {};
  const isStrong = password.length >= 8 && /\d/.test(password) && /[a-z]/i.test(password);
  if (value === undefined || !isStrong || PLACEHOLDER.test(password) || UNREAL_HOST.test(host)) return [];
  return [{ kind: "credential", name: "a password in a URL", value, offset }];
}

/** A key's value is its base64 lines alone, so it stays the same key if only its indentation or quoting changes. */
function privateKeys(text: string): Mark[] {
  return [...text.matchAll(KEY_BLOCK)].flatMap(({ 1: block = "", index: offset }): Mark[] => {
    const body = block.replace(/\\[nr]/g, "\n").replaceAll("\\/", "/");
    const lines = body.match(KEY_LINE);
    if (!lines || body.search(KEY_LINE) > MOST_BEFORE_KEY || /^x+$/i.test(lines[0])) return [];
    return [{ kind: "credential", name: "a private key", value: lines.join(""), offset }];
  });
}
