import path from "node:path";
import type { Context } from "../../engine/repo/context.js";
import { ObjectStore } from "../../git/objects/object-store.js";
import { seenFrom, type Checkout } from "../../git/repository.js";

/** A checkout and its context, in which git writes new objects to `folder`. Close `context.session.objects` afterwards. */
export function writingTo(folder: string, bare: Context, given: Checkout): { context: Context; checkout: Checkout } {
  const env = {
    GIT_OBJECT_DIRECTORY: folder,
    GIT_ALTERNATE_OBJECT_DIRECTORIES: JSON.stringify(path.join(bare.repository.commonDir, "objects")),
  };
  const checkout = { ...given, git: given.git.with({ env }) };
  const repository = seenFrom(bare.repository, checkout);
  const session = { ...bare.session, repository, objects: new ObjectStore(repository, bare.session.settings) };
  return { context: { ...bare, repository, session }, checkout };
}
