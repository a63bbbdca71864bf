// The scripts know no command or option: they ask the program at each Tab, so a saved one never goes out of date.
// The answer's lines are: what the shell should list itself, the repository's folder, the text to complete, and then
// the candidates, each with a tab and a description. Saved scripts depend on that, so it cannot change.

/**
 * Works in bash 3.2. Git's completion calls `_git_mfc` with `-o nospace -o default`, so `mfc` gets those options too.
 */
const bash = `# Completion for mfc, git-mfc and git mfc. In ~/.bashrc: eval "$(git mfc completion bash)"
_git_mfc() {
  local answer listing folder typed word
  COMPREPLY=()
  answer=$(git-mfc completion --for-line -- "\${COMP_LINE:0:COMP_POINT}" 2>/dev/null) || return 0
  {
    IFS= read -r listing
    IFS= read -r folder
    IFS= read -r typed
    while IFS= read -r word; do _git_mfc_offer "\${word%%$'\\t'*}"; done
  } <<<"$answer"
  case $listing in
    branches) answer=$(git -C "$folder" for-each-ref --format='%(refname:lstrip=2)' refs/heads 2>/dev/null) ;;
    remotes) answer=$(git -C "$folder" remote 2>/dev/null) ;;
    folders) compopt +o default -o dirnames 2>/dev/null; return 0 ;;
    # With no other candidate, readline lists the files itself.
    files) [ \${#COMPREPLY[@]} -gt 0 ] || return 0; answer=$(compgen -f -- "$typed") ;;
    *) return 0 ;;
  esac
  while IFS= read -r word; do
    [[ -n $word && $word == "$typed"* ]] || continue
    if [[ $listing == files && -d $word ]]; then _git_mfc_offer "$word" /; else _git_mfc_offer "$word"; fi
  done <<<"$answer"
}
_git_mfc_offer() {
  local quoted=$1
  # readline replaces only what follows a colon.
  [[ $typed == *:* && $COMP_WORDBREAKS == *:* ]] && quoted=\${quoted#"\${typed%:*}:"}
  printf -v quoted %q "$quoted"
  COMPREPLY[\${#COMPREPLY[@]}]=$quoted\${2- }
}
complete -o bashdefault -o default -o nospace -F _git_mfc mfc git-mfc`;

/** zsh's own completion of git calls `_git-mfc`. The one that comes with git calls `_git_mfc`, emulating ksh. */
const zsh = `# Completion for mfc, git-mfc and git mfc. In ~/.zshrc, after compinit: eval "$(git mfc completion zsh)"
_mfc_complete() {
  local -a answer candidates
  local line expl ret=1
  answer=("\${(@f)$(git-mfc completion --for-words -- "\${(@Q)argv}" 2>/dev/null)}")
  [[ $PREFIX == --*=* ]] && compset -P 1 '*='
  for line in \${answer[4,-1]}; do
    candidates+=("\${\${\${\${line//\\\\/\\\\\\\\}//:/\\\\:}%$'\\t'}/$'\\t'/:}")
  done
  _describe -V -t mfc mfc candidates && ret=0
  case $answer[1] in
    (files) _files && ret=0 ;;
    (folders) _files -/ && ret=0 ;;
    (branches) _wanted branches expl branch compadd -- \\
      \${(f)"$(git -C "$answer[2]" for-each-ref --format='%(refname:lstrip=2)' refs/heads 2>/dev/null)"} && ret=0 ;;
    (remotes) _wanted remotes expl remote compadd -- \${(f)"$(git -C "$answer[2]" remote 2>/dev/null)"} && ret=0 ;;
  esac
  return ret
}
_mfc() {
  _mfc_complete mfc "\${(@)words[2,CURRENT-1]}" "$PREFIX"
}
_git-mfc() {
  _mfc_complete git -C "\${(Q)opt_args[-C]:-.}" mfc "\${(@)words[2,CURRENT-1]}" "$PREFIX"
}
_git_mfc() {
  emulate -L zsh
  setopt $_comp_options
  _mfc_complete "\${(@)words[1,cword]}" "$PREFIX"
  _ret=0
}
compdef _mfc mfc git-mfc`;

const fish = `# Completion for mfc, git-mfc and git mfc. In config.fish: git mfc completion fish | source
function __mfc_complete
    set -l token (commandline -ct)
    set -l answer (git-mfc completion --for-words -- (commandline -opc) "$token" 2>/dev/null)
    set -l option (string match -r -- '^--[^=]+=' "$token")
    set -l candidates $answer[4..-1]
    switch "$answer[1]"
        case files
            # A command with no completions of its own gets fish's list of files.
            set -a candidates (complete -C "__mfc_files $answer[3]")
        case folders
            set -a candidates (__fish_complete_directories "$answer[3]")
        case branches
            set -a candidates (git -C "$answer[2]" for-each-ref --format='%(refname:lstrip=2)' refs/heads 2>/dev/null)
        case remotes
            set -a candidates (git -C "$answer[2]" remote 2>/dev/null)
    end
    string join -- \\n "$option"$candidates
end
complete -c mfc -f -k -a '(__mfc_complete)'
complete -c git-mfc -f -k -a '(__mfc_complete)'
complete -c git -n '__fish_git_using_command mfc' -f -k -a '(__mfc_complete)'`;

export const SCRIPTS = new Map(Object.entries({ bash, zsh, fish }));
