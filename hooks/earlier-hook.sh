# >>> mfc earlier hook: runs the hook that was here before.
# A hook may use its own name, or find files relative to itself. So it was moved to a folder beside this one,
# under the same name, and that folder has a link to each of the other files here.
here=$(CDPATH='' cd -- "$(dirname -- "$0")" && pwd -P) || exit
for file in "$here"/* "$here"/.[!.]*; do
  link=$here.before-mfc/${file##*/}
  if [ -e "$link" ] || [ -L "$link" ] || [ ! -e "$file" ]; then continue; fi
  if [ "$file" -ef "$0" ]; then target=HOOK_NAME; else target=../${here##*/}/${file##*/}; fi
  ln -s "$target" "$link" 2>/dev/null || :
done
hook=$here.before-mfc/${0##*/}
if [ -x "$hook" ]; then "$hook" "$@" || exit; fi
# <<< mfc
