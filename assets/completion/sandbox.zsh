#compdef sandbox
# Zsh completion for sandbox. Load it after compinit with: source <(sandbox completion zsh)
_sandbox() {
  local -a lines candidates
  lines=(${(f)"$(sandbox __complete -- "${(@)words[2,CURRENT]}")"})
  if [[ $lines[1] == :files ]]; then
    compset -P '--*='
    _files
  else
    candidates=("${(@)lines/$'\t'/:}")
    _describe sandbox candidates
  fi
}
if [[ $funcstack[1] == _sandbox ]]; then _sandbox "$@"; else compdef _sandbox sandbox; fi
