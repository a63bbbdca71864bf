import type { Language } from "./language.js";

export const php: Language = {
  manifests: /(?:^|\/)composer\.(json|lock)$/,
  lockfiles: /(?:^|\/)composer\.lock$/,
  plainInstall: /^composer( install| i)?( -\S+)*$/,
};
