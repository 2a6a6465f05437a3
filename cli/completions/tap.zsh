#compdef tap
# Add to ~/.zshrc, after compinit: source <(tap completions zsh)
_tap() {
  local -a found
  found=(${(f)"$(tap completions --after -- "${(@)words[2,CURRENT]}" 2>/dev/null)"})
  if (( $#found )); then compadd -- $found; else _files; fi
}
# From a folder in $fpath, this file is the function itself.
if [[ $funcstack[1] == _tap ]]; then _tap "$@"; else compdef _tap tap; fi
