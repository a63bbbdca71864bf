import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { visible } from "../text.js";

/** A command for a terminal. A browser offers the clipboard only to a page on loopback or behind TLS. */
export function Command({ text }: { text: string }): VNode {
  const [isCopied, setCopied] = useState(false);
  const copy = (): void => void navigator.clipboard.writeText(text).then(() => setCopied(true));
  return (
    <span class="command">
      <code>{visible(text)}</code>{" "}
      {isSecureContext && (
        <button class="link" aria-label={`Copy ${text}`} onClick={copy}>
          {isCopied ? "Copied" : "Copy"}
        </button>
      )}
    </span>
  );
}
