/** Something in a file's text that should not land. */
export interface Mark {
  kind: "credential" | "conflict";
  /** What it is, such as "a private key". This never reveals the value. */
  name: string;
  /** Tells this mark from others. It may be a secret, so it is compared but never shown. */
  value: string;
  /** Where it starts in the text. */
  offset: number;
}
