import type { NativeApi } from "nodegit";
import { messageOf, MfcError } from "../../model/errors/errors.js";
import type { GitRepository } from "../repository.js";
import type { GitSettings } from "../settings.js";
import { howToGetNodegit, loadNodegit } from "./nodegit-binary.js";
import { openNodegitWriter } from "./nodegit-writer.js";
import { openPlumbingWriter } from "./plumbing-writer.js";
import type { ObjectWriter } from "./writer.js";

export interface WriterChoice {
  writer: ObjectWriter;
  /** Why git writes the objects, when it does. */
  reason?: string;
  /** How to get nodegit, if it is wanted and does not load. */
  hint?: string;
}

/** nodegit wherever it works, unless the git setting `mfc.objectWriter` says otherwise. */
export async function chooseWriter(repository: GitRepository, settings: GitSettings): Promise<WriterChoice> {
  const plumbing = (reason: string): WriterChoice => ({ writer: openPlumbingWriter(repository.git), reason });
  const wanted = settings.get("mfc.objectwriter") ?? "nodegit";
  if (wanted === "git") return plumbing("the git setting mfc.objectWriter asks for it");
  if (wanted !== "nodegit") {
    const hint = "Set it to nodegit or git, or remove it.";
    throw new MfcError("INVALID_CONFIG", `The git setting mfc.objectWriter cannot be "${wanted}".`, { hint });
  }
  if (repository.objectFormat !== "sha1") return plumbing(`nodegit cannot write ${repository.objectFormat} objects`);
  if (settings.isOn("core.sharedrepository")) return plumbing("nodegit ignores core.sharedRepository");
  if (settings.isPartialClone) return plumbing("nodegit cannot name an object that a partial clone lacks");
  let nodegit: NativeApi | undefined;
  try {
    return { writer: await openNodegitWriter((nodegit = loadNodegit()), repository.commonDir) };
  } catch (error) {
    const [cause = ""] = messageOf(error).split("\n");
    const reason = cause.startsWith("Cannot find module") ? "nodegit is not installed" : `nodegit says: ${cause}`;
    return { ...plumbing(reason), hint: nodegit ? undefined : howToGetNodegit() };
  }
}
