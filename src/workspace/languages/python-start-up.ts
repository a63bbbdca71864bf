import path from "node:path";
import { unique } from "../../base/collections.js";
import { removeTree, writeNew } from "../../system/plain-files.js";
import type { SuppliedFolder } from "./language.js";
import { pathsIn, textOf } from "./project-files.js";

/** What a Python that ran the project's code has noted as it ended. All paths are absolute. */
export interface PythonRun {
  /** The environment, as in `sys.prefix`. */
  prefix: string;
  /** The folders whose code it ran. For a module that is directly in site-packages, this has the file instead. */
  places: string[];
}

/** The runs since `startUpSettings`. Those in an environment that a command has made, as tox does, are left out. */
export function pythonRuns(own: string): PythonRun[] {
  const notes = pathsIn(path.join(own, "python")).filter((file) => file.endsWith(".run"));
  return unique(notes.map((file) => textOf(file))).map((text) => {
    const [prefix = "", ...places] = text.split("\0");
    return { prefix, places };
  });
}

/**
 * Makes Python load a module at start-up that redirects imports from the checkout to the folder. Interpreters that are
 * not copied, such as conda's, need this, because their editable installs name the checkout. The module also notes
 * what was imported, for `pythonRuns`.
 */
export function startUpSettings({
  root,
  own,
  top,
  env: { PYTHONPATH },
  redirects,
  hasFileEndingIn,
}: SuppliedFolder): NodeJS.ProcessEnv {
  const folder = path.join(own, "python");
  removeTree(folder);
  if (!hasFileEndingIn(".py")) return {};
  // Setting the variable would override the Makefile's default, which puts the folder's own code first anyway.
  if (!PYTHONPATH && /\bPYTHONPATH\s*\?=/.test(textOf(root, "Makefile"))) return {};
  const facts = Object.entries({ PAIRS: redirects.pairs, OWN: `${top}/`, ROOT: `${root}/` });
  const constants = facts.map(([name, value]) => `${name} = ${JSON.stringify(value)}\n`).join("");
  writeNew(path.join(folder, "sitecustomize.py"), `# coding: utf-8\n${constants}${START_UP}`);
  return { PYTHONPATH: [folder, ...(PYTHONPATH ? [PYTHONPATH] : [])].join(path.delimiter) };
}

const START_UP = `
import atexit, os, sys

HERE = os.path.dirname(os.path.abspath(__file__))
LIBRARY = os.path.dirname(os.path.dirname(os.path.realpath(os.__file__)))
try:
    SCRIPT = os.path.abspath(sys.argv[0])
except (AttributeError, IndexError, OSError):
    SCRIPT = ""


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


def is_new_environment():
    settings = os.path.join(sys.prefix, "pyvenv.cfg")
    return os.path.exists(settings) and os.path.getmtime(settings) > os.path.getmtime(__file__)


def note_imports():
    files = [SCRIPT] if os.path.isfile(SCRIPT) else []
    for module in list(sys.modules.values()):
        # Any other way to read the name would make a lazy module load itself.
        if issubclass(type(module), type(sys)):
            files.append(object.__getattribute__(module, "__dict__").get("__file__"))
    files = [file for file in files if isinstance(file, str)]
    places = {file if os.path.dirname(file).endswith("-packages") else os.path.dirname(file) for file in files}
    ran_project = any(file.startswith(ROOT) and not file.startswith(sys.prefix + "/") for file in files)
    if ran_project and not is_new_environment():
        with open(os.path.join(HERE, "%d.run" % os.getpid()), "wb") as note:
            note.write(os.fsencode(chr(0).join([sys.prefix] + sorted(places))))


# The project's tests may have replaced any function by now, and their output must not change.
@atexit.register
def note_imports_quietly():
    try:
        note_imports()
    except Exception:
        pass


def guard_users_environment():
    options = [word.split("=")[0] if word[:2] == "--" else word[:2] for word in sys.argv]
    is_editable = "-e" in options or "--editable" in options
    goes_elsewhere = set(options) & {"-t", "--target", "--prefix", "--root", "--dry-run"}
    if is_editable and not (is_new_environment() or goes_elsewhere or os.path.realpath(sys.prefix).startswith(OWN)):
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
