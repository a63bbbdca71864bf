import { isWithin } from "../base/paths.js";
import type { Context } from "../engine/repo/context.js";
import type { Checkout } from "../git/repository.js";
import { MfcError } from "../model/errors/errors.js";

export function requireCheckout({ repository }: Context): Checkout {
  if (repository.checkout) return repository.checkout;
  throw new MfcError("USAGE", "This command does not work in a bare repository.", { hint: "Run it in a checkout." });
}

/** Whether the repository was opened from one of the workspaces that checks run in. */
export function isInWorkspace({ repository }: Context): boolean {
  return isWithin(repository.gitDir, repository.stateDir);
}
