import type { Language } from "./language.js";

export const ruby: Language = {
  manifests: /(?:^|\/)(Gemfile(\.lock)?|\.ruby-version)$/,
  lockfiles: /(?:^|\/)Gemfile\.lock$/,
  plainInstall: /^bundle( install)?( -\S+)*$/,
};
