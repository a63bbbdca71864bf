import path from "node:path";
import { removeTree, writeNew } from "../../system/plain-files.js";
import type { SuppliedFolder } from "./language.js";
import { textOf } from "./project-files.js";

/**
 * Makes Python load a module at start-up that redirects imports from the checkout to the folder. Interpreters that are
 * not copied, such as conda's, need this, because their editable installs name the checkout.
 */
export function startUpSettings({ root, own, top, env: { PYTHONPATH }, redirects }: SuppliedFolder): NodeJS.ProcessEnv {
  // Setting the variable would override the Makefile's default, which puts the folder's own code first anyway.
  if (!PYTHONPATH && /\bPYTHONPATH\s*\?=/.test(textOf(root, "Makefile"))) return {};
  const folder = path.join(own, "python");
  removeTree(folder);
  const facts = `PAIRS = ${JSON.stringify(redirects.pairs)}\nOWN = ${JSON.stringify(`${top}/`)}`;
  writeNew(path.join(folder, "sitecustomize.py"), `# coding: utf-8\n${facts}\n${START_UP}`);
  return { PYTHONPATH: [folder, ...(PYTHONPATH ? [PYTHONPATH] : [])].join(path.delimiter) };
}

const START_UP = `
import os, sys

HERE = os.path.dirname(os.path.abspath(__file__))
LIBRARY = os.path.dirname(os.path.dirname(os.path.realpath(os.__file__)))


def moved(place):
    if not os.path.isabs(place):
        return place
    real = os.path.realpath(place)
    if real.startswith(LIBRARY + "/") or "/site-packages/" in real + "/":
        return place
    for old, new in PAIRS:
        if (real + "/").startswith(old + "/"):
            return place if old == new else new + real[len(old):]
    return place


def guard_users_environment():
    settings = os.path.join(sys.prefix, "pyvenv.cfg")
    is_new = os.path.exists(settings) and os.path.getmtime(settings) >= os.path.getmtime(__file__)
    options = [word.split("=")[0] if word[:2] == "--" else word[:2] for word in sys.argv]
    is_editable = "-e" in options or "--editable" in options
    goes_elsewhere = set(options) & {"-t", "--target", "--prefix", "--root", "--dry-run"}
    if is_editable and not (is_new or goes_elsewhere or os.path.realpath(sys.prefix).startswith(OWN)):
        sys.exit("mfc: this editable install would point your own Python, %s, at mfc's workspace. "
                 "Leave it out, or use a virtual environment that is active or in the checkout." % sys.prefix)


class Finder:
    @staticmethod
    def find_spec(name, path=None, target=None):
        if name == "pip._internal.commands.install":
            guard_users_environment()
        for finder in sys.meta_path[sys.meta_path.index(Finder) + 1:]:
            spec = finder.find_spec(name, path, target) if hasattr(finder, "find_spec") else None
            if spec is None:
                continue
            if spec.has_location and moved(spec.origin) != spec.origin:
                if not os.path.exists(moved(spec.origin)):
                    raise ModuleNotFoundError("No module named %r" % name, name=name)
                from importlib.util import spec_from_file_location
                return spec_from_file_location(name, moved(spec.origin))
            folders = list(spec.submodule_search_locations or [])
            if folders != list(map(moved, folders)):
                spec.submodule_search_locations = list(map(moved, folders))
            return spec


sys.path[:] = [moved(place) for place in sys.path if place != HERE]
if sys.version_info[0] > 2:
    sys.meta_path.insert(0, Finder)

# This module hides any other sitecustomize, so load that one too.
this = sys.modules.pop("sitecustomize")
try:
    import sitecustomize
except ImportError as error:
    sys.modules["sitecustomize"] = this
    if getattr(error, "name", "sitecustomize") != "sitecustomize":
        raise
Finder.module = this
`;
